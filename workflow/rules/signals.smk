rule mix:
    """Choose each test clip's stretch of noise, and its gain at each SNR."""
    input:
        earlier_jobs,
    output:
        JOBS + "/mix/{scenes}.{key}.json",
    log:
        LOGS + "/mix/{scenes}.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(30),
    shell:
        RUN_JOB


rule enhance:
    """Run an enhancer over clips and mixtures."""
    input:
        earlier_jobs,
    output:
        JOBS + "/enhance/{enhancer}/{scenes}.{key}.json",
    log:
        LOGS + "/enhance/{enhancer}/{scenes}.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(60),
    shell:
        RUN_JOB


rule features:
    """Extract one feature, for all recipes that use it."""
    input:
        earlier_jobs,
    output:
        JOBS + "/features/{feature}/{scenes}.{key}.json",
    log:
        LOGS + "/features/{feature}/{scenes}.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(120),
    shell:
        RUN_JOB

rule mix:
    """Choose each test clip's stretch of noise, and its gain at each SNR."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/mix/{scenes}.{key}.json",
    log:
        ".barkwave/logs/{study}/mix/{scenes}.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(30),
    params:
        python=sys.executable,
    shell:
        RUN_JOB


rule enhance:
    """Run an enhancer over clips and mixtures."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/enhance/{enhancer}/{scenes}.{key}.json",
    log:
        ".barkwave/logs/{study}/enhance/{enhancer}/{scenes}.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(60),
    params:
        python=sys.executable,
    shell:
        RUN_JOB


rule features:
    """Extract one feature, for all recipes that use it."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/features/{feature}/{scenes}.{key}.json",
    log:
        ".barkwave/logs/{study}/features/{feature}/{scenes}.{key}.log",
    # Work that had to be divided is slow, and should not be left until last.
    priority: lambda wildcards: int(wildcards.scenes != "all-scenes")
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(120),
    params:
        python=sys.executable,
    shell:
        RUN_JOB

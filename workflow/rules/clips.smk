rule resample:
    """Bring the test noise, or the training noise, to the study's rate."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/resample/{noise}.{key}.json",
    log:
        ".barkwave/logs/{study}/resample/{noise}.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(30),
    params:
        python=sys.executable,
    shell:
        RUN_JOB


rule frame:
    """Decode and resample some shards of the recordings, and cut their clips."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/frame/{shards}.{key}.json",
    log:
        ".barkwave/logs/{study}/frame/{shards}.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(60),
    params:
        python=sys.executable,
    shell:
        RUN_JOB


rule split:
    """List the clips, and deal them to folds."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/split/folds.{key}.json",
    log:
        ".barkwave/logs/{study}/split/folds.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(2000),
        runtime=more_each_try(30),
    params:
        python=sys.executable,
    shell:
        RUN_JOB

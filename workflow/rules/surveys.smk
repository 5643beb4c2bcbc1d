rule scan_recordings:
    """Score each window of one part of a survey's recordings, and keep its features."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/scan_recordings/part.{key}.json",
    log:
        ".barkwave/logs/{study}/scan_recordings/part.{key}.log",
    threads: share_of_cores
    resources:
        mem_mb=more_each_try(4000),
        runtime=more_each_try(240),
    params:
        python=sys.executable,
    shell:
        RUN_JOB


rule sum_up_survey:
    """Set a survey's thresholds from its verdicts, and make its tables and its report."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/sum_up_survey/all.{key}.json",
    log:
        ".barkwave/logs/{study}/sum_up_survey/all.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(4000),
        runtime=more_each_try(60),
    params:
        python=sys.executable,
    shell:
        RUN_JOB

rule classify:
    """Fit a recipe's classifier, and score its test clips under each condition."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/classify/{recipe}/{fits}.{key}.json",
    log:
        ".barkwave/logs/{study}/classify/{recipe}/{fits}.{key}.log",
    # A fit that has a job to itself is a slow one, and should not be left until last.
    priority: lambda wildcards: int("-" not in wildcards.fits)
    threads: 1
    resources:
        mem_mb=more_each_try(4000),
        runtime=more_each_try(240),
    params:
        python=sys.executable,
    shell:
        RUN_JOB


rule report:
    """Make one of a study's files, or `all` of its tables, figures and pages."""
    input:
        earlier_jobs,
    output:
        ".barkwave/jobs/{study,[^/]+}/report/{file}.{key}.json",
    log:
        ".barkwave/logs/{study}/report/{file}.{key}.log",
    threads: 1
    resources:
        mem_mb=more_each_try(4000),
        runtime=more_each_try(60),
    params:
        python=sys.executable,
    shell:
        RUN_JOB


rule publish:
    """Copy a file from the store to its place under `results/`, whenever the two differ."""
    input:
        planned(lambda plan, wildcards: plan.publish_inputs(wildcards.path)),
    output:
        report(
            "results/{path}",
            caption="../report/result.rst",
            category=listed(listing.category),
            subcategory=listed(listing.subcategory),
            labels=listed(listing.labels),
        ),
    log:
        ".barkwave/logs/publish/{path}.log",
    wildcard_constraints:
        path=f"(?:{plan.pattern})" if plan else "(?!)",
    localrule: True
    threads: 1
    resources:
        mem_mb=100,
        runtime=5,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m barkwave.runner.published {output:q} {input:q} 2>&1 | tee {log:q} >&2"

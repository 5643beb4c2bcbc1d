import atexit
import functools
import os
import sys

from snakemake.settings.enums import Quietness

from barkwave.core.collector import without_collecting
from barkwave.errors import BarkwaveError
from barkwave.runner import listing
from barkwave.runner.config import load_config
from barkwave.runner.plan import Plan

# A job's output lists the artifacts that it stored. The key in its path covers the parameters,
# recordings and code behind them, so the job is due exactly when that file is missing.
# Without these variables, Linux would take back each batch's memory and hand it out again.
RUN_JOB = (
    "MALLOC_TOP_PAD_=64000000 MALLOC_MMAP_THRESHOLD_=32000000 "
    "{params.python:q} -m barkwave.runner.worker {output:q} {log:q} {threads}"
)


def plainly(question):
    """Bad input ends the run with its message, which Snakemake would bury in a traceback."""

    def ask(*arguments):
        try:
            with without_collecting():
                return question(*arguments)
        except (BarkwaveError, OSError) as error:
            print(f"barkwave: {error}", file=sys.stderr, flush=True)
            os._exit(1)

    return ask


@functools.cache
def started_plan():
    """What kind of run this is becomes known only after these rules have been read."""
    dag, output = workflow.dag_settings, workflow.output_settings
    executing = workflow.execution_settings is not None and not output.dryrun
    # The profile hides Snakemake's lines behind the jobs' own, which these runs do not show.
    if output.dryrun or output.printshellcmds or (executing and workflow.non_local_exec):
        if Quietness.HOST in (output.quiet or ()):
            output.quiet.difference_update({Quietness.RULES, Quietness.PROGRESS})
    if Quietness.PROGRESS in (output.quiet or ()):
        logger.addFilter(lambda record: not str(record.msg).startswith(("Select jobs", "Execute ")))
    forced = [each.name for each in workflow.rules] if dag.forceall else dag.forcerun
    plan.start(executing, forced)
    return plan


def planned(question):
    """An input function. A cluster job reads these rules too, but plans nothing."""
    return lambda wildcards: plainly(lambda: question(started_plan(), wildcards))() if plan else []


earlier_jobs = planned(lambda plan, wildcards: plan.job_inputs(wildcards.study, wildcards.key))


def listed(question):
    """Only `snakemake --report` calls these."""
    return lambda wildcards: plainly(question)(plan, wildcards.path)


def share_of_cores(wildcards):
    """A cluster gives each job one, unless --set-threads asks for more."""
    if not plan or (workflow.execution_settings and workflow.non_local_exec):
        return 1
    cores = workflow.resource_settings.cores or 1
    return plainly(lambda: started_plan().threads(wildcards.study, wildcards.key, cores))()


def more_each_try(amount):
    return lambda wildcards, attempt: amount * attempt


def finish():
    plan.finish()
    # Snakemake only says that it cannot make a misspelt file. The plan says what there is.
    for target in map(str, workflow.dag_settings.targets if workflow.dag_settings else ()):
        if target.startswith("results/") and not os.path.exists(target):
            if not any(each.is_producer(target) for each in workflow.rules):
                plan.publish_inputs(target.removeprefix("results/"))


plan = None
if workflow.is_main_process:
    plainly(load_config)(workflow.config_settings.configfiles)
    plan = plainly(Plan)(config)
    atexit.register(plainly(finish))

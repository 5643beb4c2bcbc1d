"""The jobs that make a study's published files, and through them all its other jobs."""

import re
from urllib.parse import quote

from barkwave.report.about import about
from barkwave.report.outputs import output, usual_outputs
from barkwave.report.page_view import shown_parameters, shown_versions
from barkwave.report.paths import ALL, companions
from barkwave.study.code import digest, sources
from barkwave.study.jobs import Extra, Job, Jobs, Needs
from barkwave.study.params import Study


def files_of(study: Study, subject: str) -> list[str]:
    """What one report job makes: all the usual files, or one file and those that go with it."""
    return list(usual_outputs(study)) if subject == ALL else [subject, *companions(subject)]


def report_job(jobs: Jobs, subject: str) -> Job:
    graph, usual = jobs.graph, usual_outputs(jobs.graph.study)
    outputs = [
        usual.get(name) or output(graph.study, name) for name in files_of(graph.study, subject)
    ]
    inputs = [job for each in outputs for needs in each.needs for job in jobs.needed(needs)]
    # Other keys decide only what is run. This one vouches for published files, so it covers all.
    settings = [
        subject,
        digest(sources()),
        shown_parameters(graph),
        shown_versions(graph),
        about(graph, graph.recipes, graph.conditions),
        [member.methods for recipe in graph.recipes.values() for member, _ in recipe.members],
        graph.sources.for_detectors,
        graph.sources.facts,
        graph.skipped,
    ]
    goals = lambda: [each.view(graph) for each in outputs]  # noqa: E731
    title = "all tables and figures" if subject == ALL else subject
    # Snakemake would take the braces of a scene's name for a wildcard.
    name = re.sub("[{}%]", lambda found: quote(found[0]), subject)
    return jobs.add("report", name, title, [*inputs, jobs.bands], goals, settings)


def extra_called(study: Study, name: str) -> Needs | Extra:
    """The sweep or saved model of this name. Any other name is that of the study's own work."""
    if name.endswith(".barkwave"):
        return output(study, f"models/{name}").needs[-1]
    needs = (needs for each in usual_outputs(study).values() for needs in each.needs)
    return next((each for each in needs if getattr(each, "name", "") == name), Needs())

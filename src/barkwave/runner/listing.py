"""How `snakemake --report` lists a published file. Nothing here is called in any other run."""

from barkwave.errors import BarkwaveError
from barkwave.runner.plan import Plan


def category(plan: Plan, path: str) -> str:
    if not plan.is_current(path):
        raise BarkwaveError(f"results/{path} is out of date. Build it, then ask for the report.")
    return plan.studies.locate(path)[0]


def subcategory(plan: Plan, path: str) -> str:
    """The kind of file, and the caveats. They go here, as a lone category's name is not shown."""
    from barkwave.report.about import about

    if (study := plan.studies.locate(path)[0]) in plan.studies.surveys:
        return "Survey"
    graph = plan.studies.graph(study)
    facts = about(graph, graph.recipes, graph.conditions)
    kind = "The paper" if _caption(plan, path) else "Notes" if path.endswith(".json") else "Results"
    return f"{kind} ({'synthetic demo data, ' * facts['synthetic']}split by {facts['split']})"


def labels(plan: Plan, path: str) -> dict[str, str]:
    caption = _caption(plan, path)
    return {"file": plan.studies.locate(path)[1]} | ({"shows": caption} if caption else {})


def _caption(plan: Plan, path: str) -> str:
    from barkwave.report.papers.exhibits import captions

    study, name = plan.studies.locate(path)
    found = plan.studies.params.studies.get(study)
    return captions(found).get(name, "") if found else ""

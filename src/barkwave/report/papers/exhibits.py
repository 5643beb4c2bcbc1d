"""Which tables and figures a study's `paper` adds."""

from functools import partial

from barkwave.report.papers import paper_a, paper_b, paper_c, paper_d
from barkwave.report.views import View
from barkwave.study.params import Study

PAPERS = {"a": paper_a, "b": paper_b, "c": paper_c, "d": paper_d}

#: By paper and file name.
CAPTIONS: dict[tuple[str, str], str] = {
    (name, file): caption
    for name, paper in PAPERS.items()
    for file, caption in paper.CAPTIONS.items()
}


def paper_views(study: Study) -> dict[str, View]:
    """Each file's name and how it is made, less those whose recipes or conditions are missing."""
    if study.paper is None:
        return {}
    paper = PAPERS[study.paper.name]
    offered = dict(paper.offered(study, study.paper))
    return {
        file: partial(offered[file], paper=study.paper)
        for file in paper.CAPTIONS
        if file in offered
    }

"""Which tables and figures a study's `paper` adds."""

from functools import partial

from barkwave.report.papers import paper_a, paper_b, paper_c, paper_d
from barkwave.report.views import Output
from barkwave.study.params import Study

PAPERS = {"a": paper_a, "b": paper_b, "c": paper_c, "d": paper_d}


def captions(study: Study) -> dict[str, str]:
    """Those of all the paper's files, by name and in the order of the page."""
    return PAPERS[study.paper.name].CAPTIONS if study.paper else {}


def exhibits(study: Study) -> dict[str, Output]:
    """The paper's files, less those whose recipes or conditions the study lacks."""
    offers = PAPERS[study.paper.name].offered(study, study.paper) if study.paper else ()
    offered = {
        file: Output(partial(view, paper=study.paper), [needs], captions(study)[file])
        for needs, files in offers
        for file, view in files.items()
    }
    return {file: offered[file] for file in captions(study) if file in offered}

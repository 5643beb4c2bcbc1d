"""No command loses a saved model.

Snakemake removes a file before it makes it again, and `dvc checkout` removes those that another
commit lacks. So each model has a second copy, which neither of them sees.
"""

import filecmp
import sys

from barkwave.report.paths import is_model
from barkwave.runner.published import ours
from barkwave.study.places import LOCAL, RESULTS, copy, files_in
from barkwave.study.stored import checksum_of

KEPT = LOCAL / "models"


def copy_new_models() -> None:
    for path in filter(is_model, ours() - files_in(KEPT)):
        copy(RESULTS / path, KEPT / path)


def keep_models() -> None:
    """Put back a model that is gone, and move one that was replaced to `models/earlier/`."""
    copy_new_models()
    for path in sorted(filter(is_model, files_in(KEPT))):
        model, kept = RESULTS / path, KEPT / path
        if not model.exists():
            copy(kept, model)
            print(f"Put back {model}. To be rid of it, delete {kept} too.", file=sys.stderr)
        elif model.parent.name != "earlier" and not filecmp.cmp(model, kept, shallow=False):
            earlier = f"earlier/{model.stem}.{checksum_of(kept)[:8]}{model.suffix}"
            for folder in (model.parent, kept.parent):
                copy(kept, folder / earlier)
            copy(model, kept)
            print(
                f"The model that was at {model} is now {model.parent / earlier}.", file=sys.stderr
            )

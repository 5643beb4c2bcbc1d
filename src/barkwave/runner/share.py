"""Making `results/` ready for DVC to record: nothing stale, and all that a teammate needs."""

import json
from pathlib import Path

import pandas as pd

from barkwave.core.files import atomically
from barkwave.errors import BarkwaveError
from barkwave.report.paths import study_of
from barkwave.runner.catalogue import Catalogue
from barkwave.runner.lock import share_store
from barkwave.runner.published import OURS_SHARED, published, withdraw
from barkwave.study.artifact import closure
from barkwave.study.places import RESULTS, SHARED, STORE, files_in, is_stored, link

#: Small enough for git, so that `dvc metrics diff` reaches any commit without a pull.
METRICS = Path("metrics")


def share(catalogue: Catalogue) -> int:
    """Returns the number of artifacts that are shared."""
    with share_store():
        for study in catalogue.run:
            if not all(map(catalogue.matches, catalogue.targets[study])):
                raise BarkwaveError(f"results/{study} is out of date. Run `snakemake` first.")
        current = {path: _is_current(catalogue, path) for path in published()}
        withdraw(path for path in current if not current[path])
        goals = [catalogue.artifact(path) for path in current if current[path]]
        goals += [
            catalogue.graph(study).clips for study in {*map(study_of, filter(current.get, current))}
        ]
        needed = {each.file for each in closure(goals) if each.suffix and is_stored(each.file)}
        SHARED.mkdir(parents=True, exist_ok=True)
        present = set(files_in(SHARED)) - {OURS_SHARED.name}
        for file in present - needed:
            is_stored(file)  # the local store keeps it
            (SHARED / file).unlink()
        for file in needed - present:
            link(STORE / file, SHARED / file)
        with atomically(OURS_SHARED) as ledger:
            ledger.writelines(f"{path}\n".encode() for path in current if current[path])
        _write_metrics(catalogue.run)
    return len(needed)


def _is_current(catalogue: Catalogue, path: str) -> bool:
    try:
        return catalogue.offers(path) and catalogue.matches(path)
    except BarkwaveError:  # a study that is not under `run`, and cannot run here
        return False


def _write_metrics(studies: list[str]) -> None:
    metrics = {name: json.loads((RESULTS / name / "metrics.json").read_bytes()) for name in studies}
    with atomically(METRICS / "accuracy.json") as file:
        file.write(json.dumps(metrics, indent=2).encode() + b"\n")
    rows = []
    for name in studies:
        table = pd.read_csv(RESULTS / name / "accuracy.csv", dtype={"recipe": str})
        means = table.groupby(["recipe", "snr_db"], sort=False)["accuracy"].mean().round(2)
        rows += [(f"{name}/{recipe}", snr, mean) for (recipe, snr), mean in means.items()]
    with atomically(METRICS / "curves.csv") as file:
        pd.DataFrame(rows, columns=["recipe", "snr_db", "accuracy"]).to_csv(file, index=False)

"""The files that make a folder a barkwave project."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from barkwave.errors import BarkwaveError

if TYPE_CHECKING:
    from barkwave.corpus.tuning import Measured, Tuning

#: In the checkout its entries are links to the files at the root, so each is written once.
TEMPLATE = Path(__file__).parent / "template"
WORKFLOW = (TEMPLATE / "workflow" / "Snakefile").resolve()

#: Name in the template → name in a project. The rules stay in the package.
COPIED = {
    "Snakefile": "Snakefile",
    "params.yaml": "params.yaml",
    "dvc-stages.yaml": "dvc.yaml",
    "profiles": "profiles",
    "studies": "studies",
    "data-readme.md": "data/README.md",
    "dvc-config": ".dvc/config",
    "dvc-gitignore": ".dvc/.gitignore",
    "dvc-plots": ".dvc/plots",
}
IGNORED = "/.barkwave/\n/.snakemake/\n/.venv/\n/data/demo/\n/results\n__pycache__/\n"
STUDIES_FOR_OWN_DATA = ("animals", "field")


def create_project(
    folder: Path,
    *,
    corpus: Path | Sequence[Path] | None = None,
    noise: Path | None = None,
    train_noise: Path | None = None,
    label_column: str | None = None,
    pretrained: str | None = None,
) -> "Measured | None":
    """Copy the template into `folder`, which may hold other files, and make it a git repository.

    The study `field` is fitted to the calls of `corpus`. The result says what was found.
    """
    # Every run imports this module, so it imports little.
    from barkwave.corpus.open import as_paths
    from barkwave.corpus.tuning import measure_corpus
    from barkwave.pretrained.published import PUBLISHED, model_file

    sources = as_paths(corpus or [])
    for path in filter(None, (*sources, noise, train_noise)):
        if not path.exists():
            raise BarkwaveError(f"There is no {path}. Check the path; nothing was made.")
    for name in COPIED.values():
        if (folder / name).exists():
            raise BarkwaveError(f"{folder / name} exists already. Choose a new folder.")
    is_named = not pretrained or pretrained.lower() in PUBLISHED
    model = pretrained if is_named else model_file(str(pretrained))
    measured = measure_corpus(sources, label_column) if sources else None
    for source, name in COPIED.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (TEMPLATE / source).is_dir() else shutil.copyfile
        copy(TEMPLATE / source, folder / name)
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n" * bool(ignored.tell()) + IGNORED)
    noises = {"test": noise, "train": train_noise}
    _point_at(folder, sources, label_column, noises, measured.tuning if measured else None, model)
    if shutil.which("git"):  # only DVC needs it
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    return measured


def _point_at(
    folder: Path,
    sources: list[Path],
    label_column: str | None,
    noise: dict[str, Path | None],
    tuning: "Tuning | None",
    model: str | Path | None,
) -> None:
    from ruamel.yaml import YAML  # it keeps the comments

    def place(path: Path) -> str:
        """Relative where it lies inside the project, so that a clone finds it too."""
        path, root = path.resolve(), folder.resolve()
        return f"./{path.relative_to(root)}" if path.is_relative_to(root) else str(path)

    yaml = YAML()
    yaml.width = 1000
    params = yaml.load(folder / "params.yaml")
    for study in filter(None, map(params["studies"].get, STUDIES_FOR_OWN_DATA)):
        if places := list(map(place, sources)):
            study["corpus"] = places if len(places) > 1 else places[0]
        if label_column:
            study.insert(1, "label_column", label_column)
        study["noise"].update({use: place(path) for use, path in noise.items() if path})
    if model:
        params["studies"]["field"]["embedding_model"] = (
            place(model) if isinstance(model, Path) else model
        )
    if tuning:
        _tune(params["studies"]["field"], tuning)
    yaml.dump(params, folder / "params.yaml")


def _tune(study: Any, tuning: "Tuning") -> None:
    """Make every recipe of a study listen in the band of the calls."""
    from ruamel.yaml import CommentedMap

    from barkwave.study.recipe import Recipe

    study["sample_rate"] = tuning.sample_rate
    study["clips"].update(
        seconds=tuning.clip_seconds, per_recording=tuning.per_recording, rumble_hz=tuning.low_hz
    )
    for recipe in (each for each in study["recipes"].values() if "blend" not in each):
        recipe.pop("sample_rate", None)
        if "more_clips" in recipe:  # windows that overlap by half, so two for each call
            recipe["more_clips"].update(per_recording=2 * tuning.calls, hop=tuning.clip_seconds / 2)
        parsed = Recipe.model_validate(recipe)
        for part, method in {"enhancer": parsed.enhancer, "feature": parsed.feature}.items():
            for key in ("low_hz", "high_hz", "frame_ms", "hop_ms", "speed"):
                if method and key in method.settings:
                    if isinstance(recipe[part], str):
                        recipe[part] = CommentedMap(name=recipe[part])
                        recipe[part].fa.set_flow_style()
                    recipe[part][key] = getattr(tuning, key)

"""Letting `dvc pull` and `dvc checkout` follow a plain Snakemake run.

They refuse to replace a file that DVC's cache does not hold, and they remove one that it holds but
that the commit does not list. So the cache gets a copy of all that a run wrote. Models and the
outputs of users' rules are also hidden from DVC, until `dvc repro` records them.
"""

import filecmp
import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from barkwave.report.paths import is_model
from barkwave.runner.published import ours
from barkwave.study.places import LOCAL, RESULTS, SHARED, files_in
from barkwave.survey.names import is_table

#: It stays if a run is killed, so that the next run also sees what that one wrote.
WRITING_SINCE = LOCAL / "writing-since"
IGNORE = Path(".dvcignore")
HEADING = "# Kept from `dvc pull` until `dvc repro` records them and removes these lines.\n"
ENDING = "# End of barkwave's lines.\n"


def begin_writing() -> None:
    WRITING_SINCE.open("a").close()


def end_writing() -> None:
    if Path(".dvc").is_dir():
        since, paths = WRITING_SINCE.stat().st_mtime_ns, files_in(RESULTS, but=SHARED)
        written = {path for path in paths if (RESULTS / path).lstat().st_mtime_ns >= since}
        give_copies([RESULTS / path for path in written])
        _hide(
            written - {path for path in ours() if not is_model(path)} - {*filter(is_table, written)}
        )
    WRITING_SINCE.unlink()


def give_copies(files: Collection[Path], mend_only: bool = False) -> None:
    """DVC trusts its cache, so a damaged copy there would replace the file at the next checkout."""
    if not files or not Path(".dvc").is_dir():
        return
    from dvc.fs import localfs  # It is slow to import.
    from dvc.repo import Repo

    with Repo(".", uninitialized=True) as repo:  # A download may lack git's history.
        for file in filter(Path.is_file, files):
            with file.open("rb") as content:
                md5 = hashlib.file_digest(content, "md5").hexdigest()
            cached = Path(repo.cache.local.oid_to_path(md5))
            if cached.exists() and not filecmp.cmp(file, cached, shallow=False):
                cached.unlink()
            if not mend_only:
                repo.cache.local.add(str(file), localfs, md5)


def unhide() -> None:
    own, hidden = _ignored()
    if hidden and own:
        IGNORE.write_text(own, encoding="utf-8")
    elif hidden:
        IGNORE.unlink()


def _hide(paths: Iterable[str]) -> None:
    own, hidden = _ignored()
    lines = {re.sub(r"[^\w./-]", r"\\\g<0>", f"/{RESULTS}/{path}") + "\n" for path in paths}
    if lines - hidden:
        IGNORE.write_text(
            "".join([HEADING, *sorted(lines | hidden), ENDING, own]), encoding="utf-8"
        )


def _ignored() -> tuple[str, set[str]]:
    """The user's own text in `.dvcignore`, and barkwave's lines."""
    text = IGNORE.read_text(encoding="utf-8") if IGNORE.exists() else ""
    before, _, rest = text.partition(HEADING)
    hidden, _, after = rest.partition(ENDING)
    return before + after, set(hidden.splitlines(keepends=True))

"""`barkwave fetch`: download a corpus from a public archive."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from barkwave.corpus.fetch.download import Report

app = typer.Typer(
    help="Download a corpus, with licence and credit. Run it again to resume or to add more.",
    no_args_is_help=True,
)

Out = Annotated[Path, typer.Option(file_okay=False, help="The corpus folder to make or add to.")]
Limit = Annotated[int, typer.Option(min=1, max=10_000, help="Most recordings from each search.")]
BaseUrl = Annotated[str | None, typer.Option(help="A mirror to use. It is sent your key, if any.")]


@app.command()
def esc50(
    out: Out,
    category: Annotated[
        list[str] | None, typer.Option(help="Such as dog or sea_waves; repeatable. Default: all.")
    ] = None,
    esc10: Annotated[bool, typer.Option("--esc10", help="Only the CC BY subset, ESC-10.")] = False,
    base_url: BaseUrl = None,
) -> None:
    """ESC-50: five-second clips of 50 animal and everyday sounds."""
    from barkwave.corpus.fetch.esc50 import BASE_URL, fetch

    _run(fetch, out, categories=category or (), esc10=esc10, base_url=base_url or BASE_URL)


@app.command("xeno-canto")
def xeno_canto(
    out: Out,
    species: Annotated[
        list[str] | None, typer.Option(help='A scientific name, as in "Strix aluco"; repeatable.')
    ] = None,
    number: Annotated[
        list[str] | None, typer.Option(help="Recording numbers, as in XC101371,113082; repeatable.")
    ] = None,
    set_name: Annotated[
        str | None, typer.Option("--set", help="A set that ships with barkwave: birds40.")
    ] = None,
    tags: Annotated[str, typer.Option(help="Search tags for --species: 'q:A type:song'.")] = "",
    limit: Limit = 20,
    base_url: BaseUrl = None,
) -> None:
    """Xeno-canto: wildlife recordings. Needs a key in XENO_CANTO_API_KEY."""
    from barkwave.corpus.fetch.xeno_canto import BASE_URL, fetch

    _run(
        fetch,
        out,
        species=species or (),
        numbers=" ".join(number or ()).replace(",", " ").split(),
        set_name=set_name,
        tags=tags,
        limit=limit,
        base_url=base_url or BASE_URL,
    )


@app.command()
def freesound(
    searches: Annotated[
        list[str], typer.Argument(help="One class each: `rain`, or `traffic=busy road`.")
    ],
    out: Out,
    where: Annotated[
        str, typer.Option("--filter", help="A Freesound filter, such as tag:field-recording.")
    ] = "",
    limit: Limit = 20,
    base_url: BaseUrl = None,
) -> None:
    """Freesound: previews of any kind of sound. Needs a key in FREESOUND_API_KEY."""
    from barkwave.corpus.fetch.freesound import BASE_URL, fetch

    _run(fetch, out, searches=searches, where=where, limit=limit, base_url=base_url or BASE_URL)


def _run(fetch: Callable[..., "Report"], out: Path, **options: Any) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Searching", total=None)

        def show(done: int, total: int) -> None:
            bar.update(task, description="Fetching", completed=done, total=total)

        report = fetch(out, progress=show, **options)
    _summarise(report, out)
    if report.failures:
        raise typer.Exit(1)


def _summarise(report: "Report", out: Path) -> None:
    from barkwave.corpus.spelling import some

    names_by_reason = defaultdict(list)
    for name, reason in report.failures:
        names_by_reason[reason].append(name)
    for reason, names in names_by_reason.items():
        typer.echo(f"Failed: {some(names, 10)}: {reason}", err=True)
    if report.left_out:
        why = "on disk but not in manifest.csv; delete a file to fetch it anew"
        typer.echo(f"Left out: {some(report.left_out, 10)}: {why}", err=True)
    typer.echo(
        f"{out}: {len(report.fetched)} fetched, {len(report.present)} already there,"
        f" {len(report.failures)} failed."
        + (" The same command tries those again." if report.failures else "")
    )

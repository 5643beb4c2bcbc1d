"""The `barkwave` command."""

import io
import sys

import typer

from barkwave.commands import fetch
from barkwave.commands.cache import prune, share
from barkwave.commands.check import check
from barkwave.commands.evaluate import evaluate
from barkwave.commands.init import init
from barkwave.commands.model import model
from barkwave.commands.predict import predict
from barkwave.commands.review import review
from barkwave.commands.scan import scan
from barkwave.commands.search import search
from barkwave.commands.show import show
from barkwave.errors import BarkwaveError

app = typer.Typer(
    help="Recognise animal sounds in noise. Studies run with `snakemake` or `dvc repro`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts several times faster
)
app.command()(init)
app.command()(check)
app.command()(model)
app.command()(predict)
app.command()(scan)
app.command()(review)
app.command()(search)
app.command()(evaluate)
app.command()(show)
app.command()(prune)
app.command()(share)
app.add_typer(fetch.app, name="fetch")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a label that the terminal cannot show
    try:
        app()
    except (BarkwaveError, OSError) as error:
        sys.exit(f"barkwave: {error}")

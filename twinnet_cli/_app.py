"""The list of commands. Each imports what is slow to load only when it runs."""

from collections.abc import Callable
from typing import Annotated

import typer

COMMANDS: list[Callable[..., None]] = []

# Help and errors are plain text, so that brackets, as in Y[X=1], are never taken for markup.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"twinnet {version('twinnet')}")
        raise typer.Exit


@app.callback()
def _twinnet(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Exact counterfactuals, scores of causes, and fits to participants' data, from structural equations."""


for command in COMMANDS:
    app.command()(command)

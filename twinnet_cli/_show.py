"""`twinnet show`: a model's graph as a picture, or its equations."""

from pathlib import Path
from typing import Annotated

import typer

import twinnet
from twinnet_cli._model_options import MechanismOption, ModelArgument
from twinnet_cli._options import check_picture
from twinnet_cli._print_rows import print_text


def _is_picture(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() != ".toml"


def _check_name(path: Path | None) -> Path | None:
    return check_picture(path) if _is_picture(path) else path


def show(
    model: ModelArgument,
    twin: Annotated[bool, typer.Option("--twin", help="Draw both worlds and their links.")] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            "--plot",
            metavar="FILE",
            callback=_check_name,
            help=".pdf, .svg or .png; or .toml, for the model.",
        ),
    ] = None,
    mechanism: MechanismOption = None,
) -> None:
    """Draw a model's graph, or print the model.

    Without -o, the model is printed as a file to start your own from.

    \b
    twinnet show firing-squad --twin -o twin.svg
    """
    loaded = twinnet.load(model, mechanism=mechanism)
    if output is not None and _is_picture(output):
        twinnet.save_figure(twinnet.draw(loaded, twin=twin), output)
    elif twin:
        raise twinnet.TwinnetError("--twin draws a picture. Say where to save it, as in -o twin.svg.")
    else:
        print_text(loaded.to_toml(), output)

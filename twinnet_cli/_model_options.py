"""The options of the commands that put a question to a model."""

import re
from typing import Annotated

import typer

import twinnet

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def _bytes(text: str) -> int:
    match = re.fullmatch(r"(\d{1,18}(?:\.\d*)?) *([kmg]i?|)b?", text.strip().lower())
    if not match:
        raise twinnet.TwinnetError(f'--max-memory: "{text}" is not a size. Write one such as 500MB or 8GiB.')
    return int(float(match[1]) * _UNITS[match[2]])


def joined(conditions: list[str] | None) -> str | None:
    """Return the conditions of a repeated option as one that needs them all."""
    return ", ".join(conditions) if conditions else None


ModelArgument = Annotated[
    str, typer.Argument(metavar="MODEL", help="A file (.toml, .bif, .bif.gz), or the name of a ready model.")
]
GivenOption = Annotated[
    list[str] | None,
    typer.Option("--given", metavar="CONDITION", help="What is known of the actual world: 'A & !B'."),
]
SupposeOption = Annotated[
    list[str] | None, typer.Option("--suppose", metavar="CONDITION", help="The counterfactual premise: '!A'.")
]
TheoryOption = Annotated[
    str, typer.Option("--theory", metavar="NAME", help=f"{twinnet.listing(twinnet.THEORIES, 'or')}.")
]
StabilityOption = Annotated[
    str | None,
    typer.Option(
        "-s", "--stability", metavar="S", help="The stability, or a sweep of it: short for --set s=S."
    ),
]
SamplesOption = Annotated[
    int | None, typer.Option("--samples", metavar="N", help="How many worlds the sample engine draws.")
]
SampleSeedOption = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="The seed of the sample engine.")
]
MechanismOption = Annotated[
    str | None,
    typer.Option(
        "--mechanism",
        metavar="NAME",
        help="What lies behind a BIF network's tables: independent or monotone.",
    ),
]
MaxMemoryOption = Annotated[
    int | None,
    typer.Option("--max-memory", metavar="SIZE", parser=_bytes, help="Memory allowed, in place of 2GiB."),
]

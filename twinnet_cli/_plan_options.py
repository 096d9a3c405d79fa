"""The options of the commands that plan a study or repeat fits, and how their results are saved."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import twinnet
from twinnet_cli._settings import read_settings

if TYPE_CHECKING:
    from fitting import Designs, GroupFits, Recovery, Simulation, Study

AssumeOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Assume this value; HYPOTHESIS.NAME=VALUE, for one hypothesis only. Repeat it for others. "
        "With none, the hypotheses are first fitted to the study's data.",
    ),
]
NoDataOption = Annotated[
    bool, typer.Option("--no-data", help="Read no data: the conditions are all combinations of the levels.")
]
CriterionOption = Annotated[
    str | None,
    typer.Option("--criterion", metavar="NAME", help="What picks the winner: bic (default), aic or nll."),
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster.")
]
ResumeOption = Annotated[
    Path | None,
    typer.Option("--resume", metavar="FILE", help="Keep finished fits in this file, and go on from them."),
]


def assumed_values(settings: list[str] | None) -> dict[str, float]:
    """Return what the `--set` options say, which can't be sweeps."""
    chosen = read_settings(settings)
    for name in chosen.swept:
        raise twinnet.TwinnetError(f"--set {name}: give one value. This command sweeps nothing.")
    for name in chosen.fixed.keys() & {"participants", "seed"}:
        raise twinnet.TwinnetError(f"--set {name}: that is no parameter. Write --{name}.")
    return chosen.fixed


def load_study(study: str, data: Path | None, no_data: bool) -> "Study":
    """Return the study with its own data, with other data, or with none."""
    import fitting

    if data and no_data:
        raise twinnet.TwinnetError("give --data or --no-data, not both")
    return fitting.load(study, False if no_data else data)


def save_plan(
    result: "Simulation | Recovery | GroupFits | Designs",
    plot: Path | None,
    report: Path | None,
    study: "Study | None",
    seed: int,
    models: Sequence[twinnet.Model] = (),
) -> None:
    """Write the figure and the report, if they are asked for."""
    import fitting

    if plot:
        twinnet.save_figure(result.plot(), plot)
    if report:
        fitting.write_report(report, study, sections=[result.section()], seed=seed, models=models)

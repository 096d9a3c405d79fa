"""`twinnet fit`: fit a study's hypotheses to its data, and compare them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import twinnet
from twinnet_cli._options import (
    Format,
    FormatOption,
    OutputOption,
    PlotOption,
    ReportOption,
    SeedOption,
    SetOption,
)
from twinnet_cli._print_rows import note, print_rows, print_text
from twinnet_cli._settings import read_settings

if TYPE_CHECKING:
    from fitting import Comparison, Study

MOST_TESTS_SHOWN = 20


class Table(StrEnum):
    comparison = "comparison"
    parameters = "parameters"
    folds = "folds"
    tests = "tests"
    chance = "chance"
    predictions = "predictions"
    patterns = "patterns"


StudyArgument = Annotated[
    str, typer.Argument(metavar="STUDY", help="A study file, or the name of a ready study.")
]
DataOption = Annotated[
    Path | None, typer.Option("--data", metavar="FILE", help="Use these data, not the study's own.")
]
HypothesesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--hypothesis", metavar="NAME", help="Take only this hypothesis, with its variants. Repeat for more."
    ),
]


def fit(
    study: StudyArgument,
    data: DataOption = None,
    hypotheses: HypothesesOption = None,
    cv: Annotated[
        bool, typer.Option("--cv", help="Also leave out each condition in turn, and score it.")
    ] = False,
    table: Annotated[Table | None, typer.Option("--table", help="Print only this table.")] = None,
    settings: SetOption = None,
    starts: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Random starts for each fit; by default, until three agree."),
    ] = None,
    seed: SeedOption = 0,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs", "-j", metavar="N", help="Processes; -1 for one a core. By default, as needed."
        ),
    ] = None,
    format: FormatOption = Format.table,
    output: OutputOption = None,
    plot: PlotOption = None,
    report: ReportOption = None,
) -> None:
    """Fit a study's hypotheses to its data, and compare them."""
    import fitting

    chosen = read_settings(settings)
    if chosen.swept and (len(chosen.swept) > 1 or cv or table):
        raise twinnet.TwinnetError("fit sweeps one parameter at a time, and without --cv or --table")
    loaded = fitting.load(study, data, parameters=chosen.fixed)
    names = loaded.select(hypotheses)
    for part in loaded.parts:
        note(str(part.account))
    search: dict[str, Any] = {"seed": seed, "starts": starts, "jobs": jobs}

    for parameter, values in chosen.swept.items():
        using = [name for name in names if parameter in loaded.parameters(name)] or names
        if skipped := [name for name in names if name not in using]:
            note(f"note: {parameter} is no parameter of {twinnet.listing(skipped, 'or')}")
        sweeps = {name: loaded.sweep(name, parameter, values, **search) for name in using}
        print_rows(fitting.stacked(sweeps), format, output)
        if plot:
            twinnet.save_figure(fitting.plot_sweeps({loaded.name: sweeps}), plot)
        if report:
            blocks = fitting.plot_sweeps({loaded.name: sweeps}), fitting.stacked(sweeps)
            fitting.write_report(
                report, loaded, None, [fitting.Section(f"Fit against {parameter}", blocks)], seed
            )
        return

    comparison = loaded.comparison(cv or table == Table.folds, names, **search)
    if table is None and format == Format.table and output is None:
        _print_summary(comparison)
    else:
        print_rows(_table(loaded, comparison, table or Table.comparison), format, output)
    for name in names:
        for sentence in comparison.notes(name):
            note(f"note: {name}: {sentence}")
    if plot:
        twinnet.save_figure(fitting.plot_predictions(loaded, list(comparison.fits.values())), plot)
    if report:
        fitting.write_report(report, loaded, comparison)


def _table(study: "Study", comparison: "Comparison", table: Table) -> Any:
    import fitting

    match table:
        case Table.comparison:
            return comparison.table
        case Table.parameters:
            return comparison.parameters
        case Table.tests:
            return comparison.tests
        case Table.chance:
            return study.chance()
        case Table.folds if not comparison.folds:
            raise twinnet.TwinnetError('the objective "correlation" is not cross-validated')
        case Table.folds:
            return fitting.stacked(comparison.folds)
    rows = study.predictions if table == Table.predictions else study.patterns
    return fitting.stacked({name: rows(fit) for name, fit in comparison.fits.items()})


def _print_summary(comparison: "Comparison") -> None:
    print_rows(comparison.summary, Format.table)
    if len(comparison.parameters):
        print_text("\n")
        print_rows(comparison.parameters, Format.table)
    if len(tests := comparison.tests) > MOST_TESTS_SHOWN:
        note(f"note: {len(tests)} pairs of hypotheses are nested. For their tests, add --table tests.")
    elif len(tests):
        print_text("\n")
        print_rows(tests, Format.table)

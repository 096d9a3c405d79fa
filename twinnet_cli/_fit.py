"""`twinnet fit`: fit a study's hypotheses to its data, and compare them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import twinnet
from twinnet_cli._options import (
    Format,
    FormatOption,
    JobsOption,
    OutputOption,
    PlotOption,
    ReportOption,
    SeedOption,
    SetOption,
)
from twinnet_cli._plan_options import CriterionOption, ResumeOption, SchedulerOption, save_plan
from twinnet_cli._print_rows import note, print_rows, print_text
from twinnet_cli._repeated_fits import print_groups, print_intervals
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
StartsOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Random starts for each fit; by default, until three agree."),
]


def fit(
    study: StudyArgument,
    data: DataOption = None,
    hypotheses: HypothesesOption = None,
    cv: Annotated[
        bool, typer.Option("--cv", help="Also leave out each condition in turn, and score it.")
    ] = False,
    table: Annotated[Table | None, typer.Option("--table", help="Print only this table.")] = None,
    bootstrap: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Give intervals, from N resamples of participants.")
    ] = None,
    level: Annotated[float, typer.Option(metavar="P", help="The coverage of those intervals.")] = 0.95,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Fit each participant or group, and count winners.")
    ] = None,
    criterion: CriterionOption = None,
    settings: SetOption = None,
    starts: StartsOption = None,
    seed: SeedOption = 0,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    resume: ResumeOption = None,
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
    if sum(map(bool, (bootstrap, by, table or chosen.swept))) > 1:
        raise twinnet.TwinnetError("give only one of --bootstrap, --by, --table and a sweep")
    if cv if by else criterion:
        raise twinnet.TwinnetError(
            "--by picks its winners by --criterion, not --cv; nothing else takes --criterion"
        )
    loaded = fitting.load(study, data, parameters=chosen.fixed)
    names = loaded.select(hypotheses)
    for part in loaded.parts:
        note(str(part.account))
    running: dict[str, Any] = {"seed": seed, "jobs": jobs, "scheduler": scheduler, "resume": resume}
    search: dict[str, Any] = running | {"starts": starts}

    if by:
        groups = loaded.fit_by(by, names, criterion, **search)
        print_groups(groups, format, output)
        save_plan(groups, plot, report, loaded, seed)
        return

    for parameter, values in chosen.swept.items():
        sweeps = _sweeps(loaded, names, parameter, values, search)
        rows = fitting.stacked(sweeps)
        print_rows(rows, format, output)
        if plot:
            twinnet.save_figure(fitting.plot_sweeps({loaded.name: sweeps}), plot)
        if report:
            section = fitting.Section(
                f"Fit against {parameter}", [fitting.plot_sweeps({loaded.name: sweeps}), rows]
            )
            fitting.write_report(report, loaded, None, [section], seed)
        return

    comparison = loaded.comparison(cv or table == Table.folds, names, **search)
    fits = list(comparison.fits.values())
    free = [each for each in fits if each.k] or fits
    bootstraps = [loaded.bootstrap(each, bootstrap, level, **running) for each in free] if bootstrap else []
    if table is None and format == Format.table and output is None:
        _print_summary(comparison)
    elif not bootstraps:
        print_rows(_table(loaded, comparison, table or Table.comparison), format, output)
    if bootstraps:
        print_intervals(bootstraps, format, output)
    for name in names:
        for sentence in comparison.notes(name):
            note(f"note: {name}: {sentence}")
    if plot:
        figure = fitting.plot_bootstraps(bootstraps) if bootstraps else fitting.plot_predictions(loaded, fits)
        twinnet.save_figure(figure, plot)
    if report:
        fitting.write_report(report, loaded, comparison, [each.section() for each in bootstraps])


def _sweeps(study: "Study", names: list[str], parameter: str, values: Any, search: dict[str, Any]) -> Any:
    """Return the sweep of each hypothesis that has the parameter."""
    using = [name for name in names if parameter in study.parameters(name)] or names
    if skipped := [name for name in names if name not in using]:
        note(f"note: {parameter} is no parameter of {twinnet.listing(skipped, 'or')}")
    return {name: study.sweep(name, parameter, values, **search) for name in using}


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

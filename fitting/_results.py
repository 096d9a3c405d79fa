"""Each kind of section in a file of printed figures, computed and laid out."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

import twinnet
from fitting._compare import Comparison
from fitting._plot_fits import plot_sweeps
from fitting._plot_predictions import plot_predictions, predictions_table
from fitting._printed import Figures, Predictions, agrees, split_printed
from fitting._recompute import recompute
from fitting._study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Result:
    """One table or figure of a paper, computed again.

    `table` is laid out for reading, with `notes` below it. `rows` has the same numbers, one to a row.
    """

    table: pd.DataFrame
    rows: pd.DataFrame
    notes: tuple[str, ...] = ()
    plot: "Callable[[], Figure] | None" = None


def figures_result(section: Figures, study: Study | None, compare: Callable[[], Comparison]) -> Result:
    """Return the printed figures beside ours. Each distinct reason is a note, given once."""
    rows, shown = [], []
    marks: dict[str, str] = {}
    for row, figures in section.printed.items():
        values = recompute(section, row, study, compare) if study else dict.fromkeys(figures, math.nan)
        for column, printed in figures.items():
            relation, number = split_printed(printed)
            published, computed = math.nan if number is None else float(number), values[column]
            verdict = agrees(printed, computed)
            why = "" if verdict else section.reason(row, column, lower=computed < published)
            if not why and (verdict is False or math.isnan(computed)):
                why = "No reason is known."
            claim = f" {printed}" if relation else ""
            rows.append((f"{section.title}: {row}, {column}{claim}", published, computed, verdict, why))
            mark = why and marks.setdefault(why, f"[{len(marks) + 1}]")
            shown.append((f"{row}, {column}", printed or None, computed, verdict, mark))
    return Result(_frame(shown), _frame(rows), tuple(f"{mark} {why}" for why, mark in marks.items()))


def predictions_result(section: Predictions, study: Study, compare: Callable[[], Comparison]) -> Result:
    """Return the predictions by condition, at the best fit of whatever is free."""
    names = study.select(section.hypotheses)
    hypotheses = [compare().fits[name] if study.compile(name).names else name for name in names]
    table = predictions_table(study, hypotheses)
    rows = _unprinted(section.title, table.drop(columns=["n", "error"], errors="ignore"))
    notes = tuple(f"Undefined in {cell}: {why}." for cell, why in table.attrs["reasons"].items())
    return Result(table, rows, notes, partial(plot_predictions, study, hypotheses))


def sweep_result(title: str, sweeps: Mapping[str, Mapping[str, pd.DataFrame]]) -> Result:
    """Return each study's sweeps in a figure, and every twentieth value of them in the table."""
    table = pd.DataFrame(
        {"study": study, "hypothesis": name}
        | {f"{sweep.columns[0]} = {value:g}": fit for value, fit, *_ in sweep.to_numpy()[::20]}
        for study, by_hypothesis in sweeps.items()
        for name, sweep in by_hypothesis.items()
    )
    gaps = "The fit is undefined where a prediction is, or where all conditions get the same one."
    notes = (gaps,) if table.isna().to_numpy().any() else ()
    return Result(table, _unprinted(title, table), notes, partial(plot_sweeps, sweeps))


def _unprinted(title: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each number in a table, named by the text in its row and by its column."""
    rows = []
    for row in twinnet.as_rows(table):
        labels = [value for value in row.values() if isinstance(value, str)]
        for column, value in row.items():
            if not isinstance(value, str):
                note = "Undefined." if value is None else "There is no printed figure to check this against."
                rows.append((f"{title}: {', '.join([*labels, column])}", math.nan, value, None, note))
    return _frame(rows)


def _frame(rows: Iterable[tuple[object, ...]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=["quantity", "published", "computed", "agrees", "note"])
    return frame.astype({"computed": float, "agrees": "boolean"})

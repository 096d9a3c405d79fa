"""Compute a paper's printed figures again from its study files, and say which agree."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

import twinnet
from fitting._compare import Comparison
from fitting._keys import at
from fitting._load import load
from fitting._page import Block, Section, write_page
from fitting._plot_fits import plot_sweeps
from fitting._plot_predictions import plot_predictions, predictions_table
from fitting._printed import Paper, Predictions, Sweep, Table, agrees, find_paper, read_paper, split_printed
from fitting._recompute import recompute
from fitting._repeat import Running
from fitting._report import credits, provenance
from fitting._study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEYS = ["quantity", "published", "computed", "agrees", "note"]
_SWEPT = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Result:
    """One table or figure of a paper, computed again.

    `table` is laid out for reading, and `rows` holds the same numbers one to a row, at full precision.
    """

    title: str
    table: pd.DataFrame
    rows: pd.DataFrame
    notes: tuple[str, ...] = ()
    plot: "Callable[[], Figure] | None" = None


@dataclass(frozen=True)
class Reproduction:
    """A paper's figures beside ours."""

    name: str
    source: str
    results: dict[str, Result]
    studies: tuple[Study, ...]
    seed: int

    @property
    def table(self) -> pd.DataFrame:
        """A row per number: quantity, published, computed, agrees and note."""
        return pd.concat([result.rows for result in self.results.values()], ignore_index=True)

    @property
    def summary(self) -> str:
        """How many of the printed figures agree, differ and can't be computed."""
        verdicts = self.table.dropna(subset="published")["agrees"]
        return (
            f"Of {len(verdicts)} printed figures, {verdicts.sum()} agree to the printed digits, "
            f"{(~verdicts).sum()} differ and {verdicts.isna().sum()} can't be computed."
        )

    @property
    def credits(self) -> list[str]:
        """Whose data sets were read."""
        return credits(self.studies)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write every table and figure, with what it takes to repeat them, as one self-contained page."""
        sections = []
        for result in self.results.values():
            figures: list[Block] = [result.plot()] if result.plot else []
            sections.append(Section(result.title, [*figures, result.table, *result.notes]))
        sections.append(provenance(self.studies, self.seed))
        write_page(path, self.name, f"{self.source} {self.summary}", sections)

    def _repr_html_(self) -> str:
        return self.table.dropna(subset="published").to_html(index=False)


def reproduce(
    name: str | os.PathLike[str], only: str = "", seed: int = 0, **running: Unpack[Running]
) -> Reproduction:
    """Return a ready reproduction, or that of a file of printed figures. `only` picks titles that contain it."""
    path = find_paper(name)
    paper = _only(read_paper(path), only)
    names = [item.study for item in [*paper.predictions, *paper.tables] if item.study]
    names += [study for sweep in paper.sweeps for study in sweep.studies]
    studies = {study: _load_beside(path, study) for study in dict.fromkeys(names)}

    @cache
    def compare(study: str) -> Comparison:
        """Return the study's fits, made once, and cross-validated only if a table prints that."""
        rows = [row for table in paper.tables if table.study == study for row in table.figures.values()]
        cv = any(column.startswith("cv_") for row in rows for column in row)
        return studies[study].comparison(cv=cv, seed=seed, **running)

    results = [
        _predictions(item, studies[item.study], partial(compare, item.study)) for item in paper.predictions
    ]
    results += [_sweep(sweep, studies) for sweep in paper.sweeps]
    results += [
        _check(table, studies.get(table.study or ""), partial(compare, table.study)) for table in paper.tables
    ]
    titled = {result.title: result for result in results}
    if len(titled) < len(results):
        raise twinnet.TwinnetError(f"{path.name}: two tables or figures have the same title.")
    return Reproduction(path.stem, paper.source, titled, tuple(studies.values()), seed)


def _only(paper: Paper, words: str) -> Paper:
    """Return the paper with just the tables and figures whose titles hold these words."""
    groups = paper.predictions, paper.sweeps, paper.tables
    kept = [[item for item in group if words.casefold() in item.title.casefold()] for group in groups]
    if not any(kept):
        raise twinnet.unknown("title", words, [item.title for group in groups for item in group])
    return Paper(paper.description, paper.source, *kept)


def _load_beside(path: Path, name: str) -> Study:
    """Return a ready study, or a study file beside the printed figures; stop now if its data set is absent."""
    study = load(path.parent / name if name.endswith(".toml") else name)
    if any(part.data.dataset or part.data.file for part in study.parts):
        _ = study.responses
    return study


def _check(table: Table, study: Study | None, compare: Callable[[], Comparison]) -> Result:
    """Return the printed figures beside ours. Each distinct reason is given once, below the table."""
    rows, shown, reasons = [], [], {}
    for row, figures in table.figures.items():
        with at(f"{table.title}, {row}"):
            values = recompute(table, row, study, compare) if study else dict.fromkeys(figures, math.nan)
        for column, printed in figures.items():
            relation, number = split_printed(printed)
            computed = values[column]
            verdict = agrees(printed, computed)
            note = "" if verdict else table.reason(row, column)
            if verdict is False and not note:
                lower = number is not None and computed < number
                note = table.why_lower if lower and table.why_lower else "No reason is known."
            quantity = f"{table.title}: {row}, {column}{f' {printed}' if relation else ''}"
            rows.append((quantity, math.nan if number is None else float(number), computed, verdict, note))
            mark = f"[{reasons.setdefault(note, len(reasons) + 1)}]" if note else ""
            shown.append((f"{row}, {column}", printed or None, computed, verdict, mark))
    notes = tuple(f"[{number}] {reason}" for reason, number in reasons.items())
    return Result(table.title, _frame(shown), _frame(rows), notes)


def _predictions(item: Predictions, study: Study, compare: Callable[[], Comparison]) -> Result:
    hypotheses = [
        compare().fits[name] if study.compile(name).names else name for name in study.select(item.hypotheses)
    ]
    table = predictions_table(study, hypotheses)
    labels = [name for name in ("condition", "outcome") if name in table]
    reasons = tuple(f"{cell}: {why}" for cell, why in table.attrs["reasons"].items())
    numbers = table.drop(columns=["n", "error"], errors="ignore")
    return Result(
        item.title,
        table,
        _unprinted(item.title, numbers, labels),
        reasons,
        partial(plot_predictions, study, hypotheses),
    )


def _sweep(sweep: Sweep, studies: dict[str, Study]) -> Result:
    """Return the fit at every hundredth in the figure, and at every tenth in the table."""
    panels = {
        studies[study].name: {
            name: studies[study].sweep(name, sweep.parameter, _SWEPT) for name in sweep.hypotheses
        }
        for study in sweep.studies
    }
    table = pd.DataFrame(
        {"study": study, "hypothesis": name}
        | {f"{sweep.parameter} = {value:g}": fit for value, fit, *_ in curve[::10].itertuples(index=False)}
        for study, curves in panels.items()
        for name, curve in curves.items()
    )
    rows = _unprinted(sweep.title, table, ["study", "hypothesis"])
    return Result(sweep.title, table, rows, (), partial(plot_sweeps, panels))


def _unprinted(title: str, table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Return a row for each number of a table that has no printed figures."""
    return _frame(
        [
            (
                f"{title}: {', '.join([*(row[label] for label in labels), column])}",
                math.nan,
                row[column],
                None,
                "Undefined." if row[column] is None else "There is no printed figure to check this against.",
            )
            for row in twinnet.as_rows(table)
            for column in row
            if column not in labels
        ]
    )


def _frame(rows: list[tuple[object, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=_KEYS).astype({"computed": float, "agrees": "boolean"})

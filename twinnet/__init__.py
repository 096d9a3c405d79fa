"""Exact counterfactual reasoning from structural equations."""

from twinnet._cells import cell_key, cell_number, is_missing
from twinnet._circuit import Circuit
from twinnet._data_column import Column
from twinnet._data_table import Table
from twinnet._draw import draw
from twinnet._engines._choice import ENGINES, Engine
from twinnet._errors import LimitError, TwinnetError, listing, suggestion, unknown
from twinnet._events import mentioned, observed
from twinnet._figures import bar_style, figure_bytes, figure_format, new_figure, save_figure, series_style
from twinnet._infer import fewest, joint, nearest, settled
from twinnet._language._conditions import Condition, condition_text, one_or_many
from twinnet._language._formula import formula_names
from twinnet._language._parse import parse, quote
from twinnet._limits import MAX_QUESTIONS
from twinnet._load import from_pgmpy, load, read_toml, ready_models
from twinnet._model import RESERVED, Model
from twinnet._plot_sweep import plot_results, plot_sweep
from twinnet._program import Program
from twinnet._quantity import Operand, Quantity
from twinnet._query import Query
from twinnet._read_table import read_table
from twinnet._save_csv import as_rows, csv_text, readable, save_csv
from twinnet._sequence import choose_yes
from twinnet._theories import THEORIES
from twinnet._twin import Twin
from twinnet._wide import Wide
from twinnet._worlds import Evidence, Link, Setting, Target, World, Worlds, stability_complement
from twinnet._write_whole import write_whole

__all__ = [
    "ENGINES",
    "MAX_QUESTIONS",
    "RESERVED",
    "THEORIES",
    "Circuit",
    "Column",
    "Condition",
    "Engine",
    "Evidence",
    "LimitError",
    "Link",
    "Model",
    "Operand",
    "Program",
    "Quantity",
    "Query",
    "Setting",
    "Table",
    "Target",
    "Twin",
    "TwinnetError",
    "Wide",
    "World",
    "Worlds",
    "as_rows",
    "bar_style",
    "cell_key",
    "cell_number",
    "choose_yes",
    "condition_text",
    "csv_text",
    "draw",
    "fewest",
    "figure_bytes",
    "figure_format",
    "formula_names",
    "from_pgmpy",
    "is_missing",
    "joint",
    "listing",
    "load",
    "mentioned",
    "nearest",
    "new_figure",
    "observed",
    "one_or_many",
    "parse",
    "plot_results",
    "plot_sweep",
    "quote",
    "read_table",
    "read_toml",
    "readable",
    "ready_models",
    "save_csv",
    "save_figure",
    "series_style",
    "settled",
    "stability_complement",
    "suggestion",
    "unknown",
    "write_whole",
]

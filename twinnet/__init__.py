"""Exact counterfactual reasoning from structural equations."""

from twinnet._cells import cell_key, cell_number, is_missing
from twinnet._circuit import Circuit
from twinnet._data_column import Column
from twinnet._data_table import Table
from twinnet._draw import draw
from twinnet._errors import LimitError, TwinnetError, listing, suggestion, unknown
from twinnet._figures import bar_style, figure_bytes, figure_format, new_figure, save_figure, series_style
from twinnet._language._formula import formula_names
from twinnet._language._parse import parse, quote
from twinnet._plot_sweep import plot_results, plot_sweep
from twinnet._program import Program
from twinnet._quantity import Quantity
from twinnet._read_table import read_table
from twinnet._save_csv import as_rows, csv_text, readable, save_csv
from twinnet._write_whole import write_whole

__all__ = [
    "Circuit",
    "Column",
    "LimitError",
    "Program",
    "Quantity",
    "Table",
    "TwinnetError",
    "as_rows",
    "bar_style",
    "cell_key",
    "cell_number",
    "csv_text",
    "draw",
    "figure_bytes",
    "figure_format",
    "formula_names",
    "is_missing",
    "listing",
    "new_figure",
    "parse",
    "plot_results",
    "plot_sweep",
    "quote",
    "read_table",
    "readable",
    "save_csv",
    "save_figure",
    "series_style",
    "suggestion",
    "unknown",
    "write_whole",
]

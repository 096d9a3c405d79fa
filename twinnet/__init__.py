"""Exact counterfactual reasoning from structural equations."""

from twinnet._cells import cell_key, cell_number, is_missing
from twinnet._data_column import Column
from twinnet._data_table import Table
from twinnet._errors import LimitError, TwinnetError, listing, suggestion, unknown
from twinnet._figures import bar_style, figure_bytes, figure_format, new_figure, save_figure, series_style
from twinnet._read_table import read_table
from twinnet._save_csv import as_rows, csv_text, readable, save_csv
from twinnet._write_whole import write_whole

__all__ = [
    "Column",
    "LimitError",
    "Table",
    "TwinnetError",
    "as_rows",
    "bar_style",
    "cell_key",
    "cell_number",
    "csv_text",
    "figure_bytes",
    "figure_format",
    "is_missing",
    "listing",
    "new_figure",
    "read_table",
    "readable",
    "save_csv",
    "save_figure",
    "series_style",
    "suggestion",
    "unknown",
    "write_whole",
]

"""What `twinnet fit` prints for --bootstrap and for --by."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from twinnet_cli._options import Format
from twinnet_cli._print_rows import note, print_rows, print_text

if TYPE_CHECKING:
    from fitting import Bootstrap, GroupFits


def print_intervals(bootstraps: Sequence["Bootstrap"], format: Format, output: Path | None) -> None:
    """Print a table of intervals for each hypothesis; in a file, or as CSV or JSON, all as one."""
    import fitting

    if format == Format.table and output is None:
        for each in bootstraps:
            print_text("\n")
            print_rows(each.table, format, title=each.heading)
    else:
        print_rows(fitting.stacked({each.fit.hypothesis: each.table for each in bootstraps}), format, output)
    for each in bootstraps:
        for sentence in each.notes:
            note(f"note: {each.fit.hypothesis}: {sentence}")


def print_groups(groups: "GroupFits", format: Format, output: Path | None) -> None:
    """Print each group's fits; on the screen, without their notes and then the counts of winners."""
    if format == Format.table and output is None:
        print_rows(groups.fits.drop(columns="notes"), format)
        print_text("\n")
        print_rows(groups.counts, format, title=groups.heading)
    else:
        print_rows(groups.fits, format, output)
    for sentence in groups.notes:
        note(f"note: {sentence}")

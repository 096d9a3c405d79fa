"""What was read from a data file, what was kept, and why the rest was left out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Account:
    """Counts for one table. Those of participants are None if the study names no such column.

    `left_out` counts responses by reason, and `rows_left_out` the rows that lost their last one to it.
    `absent` is what the study names and the data lack.
    """

    name: str
    rows: int
    participants: int | None
    participants_kept: int | None
    responses: int
    unsure: int
    left_out: dict[str, int]
    rows_left_out: dict[str, int]
    skipped: tuple[str, ...]
    absent: tuple[str, ...]

    @property
    def rows_kept(self) -> int:
        return self.rows - sum(self.rows_left_out.values())

    def lines(self) -> list[str]:
        """Return the account in words."""
        read, kept = _count(self.rows, "row"), _count(self.rows_kept, "row")
        if self.participants is not None and self.participants_kept is not None:
            read += f" of {_count(self.participants, 'participant')}"
            kept += f" of {_count(self.participants_kept, 'participant')}"
        unsure = f" ({self.unsure:,} unsure)" if self.unsure else ""
        summary = f"{self.name}: read {read}; kept {kept}, with {_count(self.responses, 'response')}{unsure}"
        reasons = [
            f"{self.name}: left out {_count(count, 'response')} "
            f"({_count(self.rows_left_out[reason], 'whole row')}): {reason}"
            for reason, count in self.left_out.items()
        ]
        return [*self.skipped, summary, *reasons, *(f"{self.name}: {remark}" for remark in self.absent)]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

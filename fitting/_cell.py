"""A cell of the design: a condition, with how its responses are counted."""

from dataclasses import dataclass

from fitting._kind import Kind
from fitting._responses import Condition, Floats


@dataclass(frozen=True, eq=False)
class Cell:
    """`study` is the included study's name, or "" if there is only one."""

    condition: Condition
    kind: Kind
    counted: Floats
    study: str

    def own(self, name: str) -> str:
        """Return the name of something that each included study has for itself: "slope[study-2]"."""
        return f"{name}[{self.study}]" if self.study else name

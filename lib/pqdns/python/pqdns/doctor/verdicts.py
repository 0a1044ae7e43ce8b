"""How a check ends. One that finds nothing wrong returns what it found; NoAnswer is `unknown`."""

from collections.abc import Sequence

SHOWN = 4


class Wrong(Exception):
    def __init__(self, *faults: str) -> None:
        more = len(faults) - SHOWN
        super().__init__("; ".join(faults[:SHOWN]) + f"; and {more} more" * (more > 0))


class Skipped(Exception):
    """It does not apply to this test bed."""


def expect_none(faults: Sequence[str | None]) -> None:
    if found := [fault for fault in faults if fault]:
        raise Wrong(*found)

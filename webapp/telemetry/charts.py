"""Lays counts out as bars. The templates draw them as SVG."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

# A narrower part has no room for its figure.
LABELLED_PERCENT = 12


@dataclass
class Part:
    name: str
    tone: str
    count: int
    start: float
    length: float

    @property
    def middle(self) -> float:
        return self.start + self.length / 2

    @property
    def has_room(self) -> bool:
        return self.length >= LABELLED_PERCENT


@dataclass
class Bar:
    label: str
    parts: list[Part]
    note: str

    @property
    def description(self) -> str:
        return ", ".join(f"{part.name}: {part.count:,}" for part in self.parts) or "none"


@dataclass
class Chart:
    # The name of each part, and its class in the style sheet.
    tones: Mapping[str, str]
    bars: list[Bar]
    scale: int = 0


def shares(tones: Mapping[str, str], rows: Iterable[tuple[str, Sequence[int], str]]) -> Chart:
    """Each bar fills the width. A row is a label, a count for each tone, and a note."""
    bars = [_bar(tones, *row, scale=sum(row[1])) for row in rows if any(row[1])]
    return Chart(tones, bars)


def amounts(tones: Mapping[str, str], rows: Sequence[tuple[str, Sequence[int]]]) -> Chart:
    """The largest bar fills the width."""
    scale = max((sum(counts) for _, counts in rows), default=0)
    bars = [_bar(tones, label, counts, f"{sum(counts):,}", scale=scale) for label, counts in rows]
    return Chart(tones, bars if scale else [], scale)


def _bar(
    tones: Mapping[str, str], label: str, counts: Sequence[int], note: str, *, scale: int
) -> Bar:
    parts, start = [], 0.0
    for (name, tone), count in zip(tones.items(), counts, strict=True):
        if count:
            parts.append(Part(name, tone, count, start, 100 * count / scale))
            start += parts[-1].length
    return Bar(label, parts, note)

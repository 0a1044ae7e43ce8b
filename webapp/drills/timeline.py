"""A drill's keys, signatures and DS records as bars over time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from django.utils import timezone

from pqdns.drills.stages import Content, Keys, algorithm_of, role_of

from .models import Drill

ASPECTS: dict[str, Callable[[Content], Keys]] = {
    "DNSKEY": lambda content: content.keys,
    "signs the keys": lambda content: content.key_signers,
    "signs the data": lambda content: content.data_signers,
    "DS at the parent": lambda content: content.ds,
}


@dataclass
class Span:
    x: str
    width: str
    label: str


@dataclass
class Row:
    key: str
    aspect: str
    is_new: bool
    spans: list[Span]


@dataclass
class Timeline:
    phases: list[Span]
    mistakes: list[Span]
    rows: list[Row]
    start: datetime
    end: datetime


def timeline(drill: Drill) -> Timeline:
    roll, phases = drill.roll, list(drill.phases.all())
    times = [*(phase.began_at for phase in phases), drill.ended_at or timezone.now()]
    shares = [(at - times[0]) / (times[-1] - times[0]) for at in times]
    stages = [roll.stages[phase.position] for phase in phases]

    def span(first: int, last: int) -> Span:
        x, width = shares[first], shares[last + 1] - shares[first]
        label = f"{first + 1}" if first == last else f"{first + 1} to {last + 1}"
        return Span(f"{x:.2%}", f"{width:.2%}", label)

    rows, old = [], roll.stages[0].content.labels
    labels = {label for stage in roll.stages for label in stage.content.labels}
    for label in sorted(labels, key=lambda label: (label not in old, label)):
        key = f"{algorithm_of(label)} {role_of(label).upper()} {drill.tags.get(label, '')}".strip()
        for aspect, keys_of in ASPECTS.items():
            if any(label in keys_of(stage.content) for stage in roll.stages):
                holds = [label in keys_of(stage.content) for stage in stages]
                runs = [
                    list(run)
                    for is_in, run in groupby(range(len(holds)), holds.__getitem__)
                    if is_in
                ]
                rows.append(Row(key, aspect, label not in old, [span(r[0], r[-1]) for r in runs]))
    each = [span(number, number) for number in range(len(phases))]
    mistakes = [one for one, stage in zip(each, stages, strict=True) if stage.detour == "mistake"]
    return Timeline(each, mistakes, rows, times[0], times[-1])

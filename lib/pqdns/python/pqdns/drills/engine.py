"""Decides what a rollover does next. It reads no clock and changes nothing.

The caller stores the new state, and then carries out the actions. They follow from the difference
between what is wanted and what was observed, so each is safe to repeat, and none can be lost.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from .._native import InputError
from .choices import UNDER_WAY
from .stages import Content, Keys, Stage

# RFC 7583's propagation delay. It also covers caches that round a TTL up.
PROPAGATION_SECONDS = 2
MISTAKE_TTLS = 3
Status = Literal["running", "paused", "done", "rolled-back", "failed"]
Action = Literal["publish", "update-parent"]


class Ttls(NamedTuple):
    keys: int = 0
    # The longest of all else in the zone, denials included.
    data: int = 0
    ds: int = 0


@dataclass(frozen=True)
class Observed:
    """What the zone's server and its parent's serve."""

    content: Content | None
    ds: Keys
    ttls: Ttls


@dataclass(frozen=True)
class Roll:
    stages: tuple[Stage, ...]
    status: Status = "running"
    position: int = 0
    # The stage before, which caches may still hold.
    origin: int = 0
    # How many times the position has changed.
    moves: int = 0
    is_backward: bool = False
    # While it is paused, one move has been granted.
    may_move: bool = False
    zone_seen_at: float | None = None
    ds_seen_at: float | None = None
    # The longest that were ever seen: a lower TTL does not shorten what is cached already.
    ttls: Ttls = Ttls()  # noqa: RUF009

    @property
    def stage(self) -> Stage:
        return self.stages[self.position]

    def title_of(self, position: int) -> str:
        stage = self.stages[position]
        return f"Go back to phase {stage.name}" if self.is_backward else stage.title

    @property
    def ahead(self) -> list[int]:
        if not self.is_backward:
            return list(range(self.position + 1, len(self.stages)))
        return [n for n in reversed(range(self.position)) if not self.stages[n].detour]


class Wait(NamedTuple):
    # None while that has not been seen which the wait runs from.
    until: float | None
    reason: str


def step(roll: Roll, now: float, observed: Observed) -> tuple[Roll, list[Action]]:
    if roll.status not in UNDER_WAY:
        return roll, []
    wanted = roll.stage.content
    roll = replace(roll, ttls=Ttls(*map(max, roll.ttls, observed.ttls)))
    if observed.content != wanted:
        return replace(roll, zone_seen_at=None, ds_seen_at=None), ["publish"]
    roll = replace(roll, zone_seen_at=_since(roll.zone_seen_at, now))
    if observed.ds != wanted.ds:
        return replace(roll, ds_seen_at=None), ["update-parent"]
    roll = replace(roll, ds_seen_at=_since(roll.ds_seen_at, now))

    until = wait(roll).until
    if until is None or now < until or (roll.status == "paused" and not roll.may_move):
        return roll, []
    if not roll.ahead:
        return replace(roll, status="rolled-back" if roll.is_backward else "done"), []
    return _moved(roll, roll.ahead[0]), ["publish"]


def wait(roll: Roll) -> Wait:
    """RFC 7583 §3: each record set that changed may be cached as it was, for its TTL."""
    if roll.zone_seen_at is None:
        return Wait(None, "the zone to be signed and served")
    if roll.ds_seen_at is None:
        return Wait(None, "the DS to be seen at the parent")
    zone, parent, ttls = roll.zone_seen_at, roll.ds_seen_at, roll.ttls
    before, now = roll.stages[roll.origin].content, roll.stage.content
    if roll.stage.detour == "mistake":
        return Wait(parent + MISTAKE_TTLS * max(ttls), "three TTLs, for the mistake to show")
    changes = {
        "DNSKEY set": (
            (before.keys, before.key_signers) != (now.keys, now.key_signers),
            zone + ttls.keys,
        ),
        "signatures": (
            (before.data_signers, before.flaw) != (now.data_signers, now.flaw),
            zone + ttls.data,
        ),
        "DS": (before.ds != now.ds, parent + ttls.ds),
    }
    ends = {what: end for what, (has_changed, end) in changes.items() if has_changed}
    if not ends:
        return Wait(parent + max(ttls) + PROPAGATION_SECONDS, "one TTL, for caches to fill")
    reason = f"caches to let go of the former {' and '.join(ends)}"
    return Wait(max(ends.values()) + PROPAGATION_SECONDS, reason)


def obey(roll: Roll, order: str) -> Roll:
    """No order skips a wait. `step` grants the next move, and pauses after it."""
    if roll.status in ("done", "rolled-back"):
        raise InputError(f"this drill is over: it is {roll.status}")
    match order:
        case "pause":
            return replace(roll, status="paused", may_move=False)
        case "resume":
            return replace(roll, status="running", may_move=False)
        case "step":
            return replace(roll, status="paused", may_move=True)
        case "rollback" if roll.is_backward:
            return replace(roll, status="running")
        case "rollback":
            roll = replace(roll, status="running", is_backward=True)
            # Caches hold at most this stage and the one before, so a step back needs no wait.
            return _moved(roll, roll.ahead[0]) if roll.ahead else roll
    raise InputError(f"{order[:40]!r} is not an order")


def _moved(roll: Roll, position: int) -> Roll:
    return replace(
        roll,
        position=position,
        origin=roll.position,
        moves=roll.moves + 1,
        may_move=False,
        zone_seen_at=None,
        ds_seen_at=None,
    )


def _since(seen_at: float | None, now: float) -> float:
    # A sighting in the future means that the clock was set back.
    return now if seen_at is None else min(seen_at, now)

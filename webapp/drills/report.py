"""A drill in figures and in plain words, for the API, the command and the page."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from django.conf import settings
from django.urls import reverse
from ninja import Field, Schema

from pqdns.drills import engine
from pqdns.drills.choices import MISTAKES, OUTCOMES, UNDER_WAY

from .models import Drill, Phase, Sighting

TURNS = {
    "secure": "Protection began in phase {}.",
    "insecure": "Protection was lost in phase {}, which is right if it lacks the algorithm.",
}


class Counts(Schema):
    secure: int
    insecure: int
    bogus: int
    failed: int = Field(description="No answer, or a failure with no DNSSEC cause.")


class Witness(Counts):
    name: str
    phases: list[Counts] = Field(description="In the order of the drill's phases.")
    first_bogus_at: datetime | None
    last_bogus_at: datetime | None
    protection_lost_in: str | None = Field(description="The phase in which it turned insecure.")
    story: str


class PhaseOut(Schema):
    name: str
    title: str
    began_at: datetime
    served_at: datetime | None
    answer_bytes: int | None
    denial_bytes: int | None
    keys_bytes: int | None
    tcp_percent: int | None = Field(description="Of the answers that resolvers fetched.")
    bogus: int


class Next(Schema):
    step: str
    waits_for: str
    until: datetime | None


class Heading(Schema):
    id: str
    url: str
    zone: str
    title: str
    state: engine.Status
    phase: str
    started_at: datetime
    ended_at: datetime | None


class Report(Heading):
    kind: str
    method: str
    from_algorithm: str
    to_algorithm: str
    ttl: int
    mistake: str | None
    rule_ignored: str | None
    summary: str
    next: Next | None
    phases: list[PhaseOut]
    witnesses: list[Witness]


def heading(drill: Drill) -> Heading:
    source, to = drill.from_algorithm, drill.to_algorithm
    title = {
        "algorithm": f"{source} to {to}",
        "dual": f"{source}, joined by {to}",
        "finish": f"{source} and {to} to {to} alone",
        "undo": f"{to} and {source} back to {to} alone",
    }.get(drill.kind, f"a new {drill.kind.upper()} for {to}")
    roll = drill.roll
    return Heading(
        id=drill.id,
        url=settings.URL + reverse("drill", args=[drill.id]),
        zone=drill.zone,
        title=title + (f", with {drill.mistake}" if drill.mistake else ""),
        state=roll.status,
        phase=roll.stage.name,
        started_at=drill.started_at,
        ended_at=drill.ended_at,
    )


def report(drill: Drill) -> Report:
    phases = list(drill.phases.prefetch_related("sightings"))
    seen: dict[str, dict[Phase, Sighting]] = defaultdict(dict)
    for phase in phases:
        for sighting in phase.sightings.all():
            seen[sighting.witness][phase] = sighting
    order = sorted(seen, key=lambda name: (not name.startswith("pqdns"), name.lower()))
    witnesses = [_witness(name, phases, seen[name]) for name in order]
    is_made = any(phase.name == drill.mistake for phase in phases)
    rule = MISTAKES[drill.mistake].rule if drill.mistake and is_made else None
    coming = _next(drill.roll)
    fields = ("kind", "method", "from_algorithm", "to_algorithm", "ttl", "mistake")
    return Report(
        **dict(heading(drill)),
        **{name: getattr(drill, name) for name in fields},
        rule_ignored=rule,
        summary=_summary(drill, witnesses, rule, coming),
        next=coming,
        phases=[_phase(phase) for phase in phases],
        witnesses=witnesses,
    )


def _phase(phase: Phase) -> PhaseOut:
    # A truncated reply and its repeat over TCP are one answer.
    answers = phase.udp - phase.truncated + phase.tcp
    copied = (
        "name",
        "title",
        "began_at",
        "served_at",
        "answer_bytes",
        "denial_bytes",
        "keys_bytes",
    )
    return PhaseOut(
        **{name: getattr(phase, name) for name in copied},
        tcp_percent=round(100 * phase.tcp / answers) if answers else None,
        bogus=sum(sighting.bogus for sighting in phase.sightings.all()),
    )


def _witness(name: str, phases: list[Phase], seen: dict[Phase, Sighting]) -> Witness:
    def counts(*sightings: Sighting | None) -> dict[str, int]:
        return {each: sum(getattr(s, each) for s in sightings if s) for each in OUTCOMES}

    broken = {phase: s for phase, s in seen.items() if s.first_bogus_at and s.last_bogus_at}
    first = min((s.first_bogus_at for s in broken.values() if s.first_bogus_at), default=None)
    last = max((s.last_bogus_at for s in broken.values() if s.last_bogus_at), default=None)
    story = []
    if first and last:
        is_unhealed = last >= max(sighting.last_seen_at for sighting in seen.values())
        seconds = max(1, round((last - first).total_seconds()))
        span = f"{'at least ' * is_unhealed}{seconds:,} seconds"
        story.append(f"Bogus from {first:%X} UTC, in phase {next(iter(broken)).name}, for {span}.")
    turns = list(_turns(seen))
    story += [TURNS[outcome].format(phase) for outcome, phase in turns]
    return Witness(
        name=name,
        **counts(*seen.values()),
        phases=[Counts(**counts(seen.get(phase))) for phase in phases],
        first_bogus_at=first,
        last_bogus_at=last,
        protection_lost_in=dict(turns).get("insecure"),
        story=" ".join(story),
    )


def _turns(seen: dict[Phase, Sighting]) -> Iterator[tuple[str, str]]:
    """Each change between secure and insecure, with its phase."""
    was, just_turned = None, False
    for phase, sighting in seen.items():
        found = [outcome for outcome in TURNS if getattr(sighting, outcome)]
        if not was:
            was = next(iter(found), None)
        # Caches can spread one change over two phases.
        elif (len(found) == 1 and found != [was]) or (len(found) > 1 and not just_turned):
            was = next(outcome for outcome in found if outcome != was)
            yield was, phase.name
        just_turned = len(found) > 1


def _next(roll: engine.Roll) -> Next | None:
    if roll.status not in UNDER_WAY:
        return None
    until, reason = engine.wait(roll)
    step = roll.title_of(roll.ahead[0]) if roll.ahead else "End the drill"
    if roll.status == "paused" and not roll.may_move:
        reason = f"{reason}, and for a maintainer to go on"
    return Next(
        step=step, waits_for=reason, until=(until and datetime.fromtimestamp(until, UTC)) or None
    )


def _summary(drill: Drill, witnesses: list[Witness], rule: str | None, coming: Next | None) -> str:
    broken = [witness.name for witness in witnesses if witness.bogus]
    answers = sum(witness.secure + witness.insecure for witness in witnesses)
    if broken:
        result = f"{len(broken)} of {len(witnesses)} witnesses saw it fail: {', '.join(broken)}."
    elif answers:
        result = f"No witness saw it fail, in {answers:,} answers from {len(witnesses)} resolvers."
    else:
        result = "No witness has had an answer."
    state = {"rolled-back": "Rolled back"}.get(drill.state, drill.state.capitalize())
    parts = [f"{state}.", drill.problem, result, rule and f"The rule that was ignored: {rule}"]
    if coming:
        parts.append(
            f"Next: {coming.step[0].lower()}{coming.step[1:]}. It waits for {coming.waits_for}."
        )
    return " ".join(filter(None, parts))

"""A run from start to report. The client does all the asking: nothing here sends a DNS query."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.urls import reverse
from django.utils import timezone

from pqdns import ALGORITHMS, InputError, algorithm_named
from pqdns.probe import plan
from pqdns.probe.evidence import Attempt, Client, Evidence, Outcome
from pqdns.probe.kit import Kit, Question
from pqdns.probe.report import early_verdicts, report

from ..errors import TryAgain
from ..hosts import shown
from ..zones.models import Zone
from . import edge
from .models import PooledKit, Run

# Unbound has ten TCP connections by default, and a browser resolves six names at a time.
PACE = {"at_once": 6, "stalled_seconds": 0.5, "timeout_seconds": 9}
State = dict[str, Any]


def start(client: Client, typed: Sequence[str], *, counted: bool) -> State:
    chosen = {algorithm_named(name).name for name in typed}
    # A probe asks an algorithm's valid zone too.
    off = set(Zone.all.filter(is_off=True, case="valid").values_list("algorithm", flat=True))
    if unavailable := chosen & off:
        raise InputError(f"the maintainers have switched {', '.join(sorted(unavailable))} off")
    wanted = chosen or {row.name for row in ALGORITHMS} - off
    algorithms = [row.name for row in ALGORITHMS if row.name in wanted]
    with transaction.atomic():
        kit = PooledKit.ready().select_for_update(skip_locked=True).order_by("made_at").first()
        if not kit:
            raise TryAgain("all fresh zones are in use, and more are being signed")
        kit.claimed_at = timezone.now()
        kit.save(update_fields=["claimed_at"])
        run = Run.objects.create(
            secret=kit.secret, client=client, algorithms=algorithms, counted=counted
        )
        edge.open_run(run.secret)
    return _state(run, _evidence(run))


def advance(run_id: str, attempts: dict[str, Attempt]) -> State:
    """Safe to repeat: of each question, the first attempt stands."""
    with transaction.atomic():
        run = Run.named(run_id, for_update=True)
        if run.report:
            return _state(run, _evidence(run))
        seen = edge.seen(run.secret) if run.client == "browser" else None
        _take_in(run, attempts, seen)
        evidence = _evidence(run)
        if seen or not plan.due(evidence):
            seen = seen or edge.seen(run.secret)
            evidence = replace(evidence, exchanges=seen.exchanges, is_whole=seen.is_whole)
            if not plan.due(evidence) or not evidence.is_whole:
                _conclude(run, evidence)
        run.save()
    if run.report:
        edge.close_run(run.secret)
    return _state(run, evidence)


def report_of(run: Run) -> dict[str, Any] | None:
    link = settings.URL + reverse("report", args=[run.id])
    return {"url": link, **json.loads(run.report)} if run.report else None


def _take_in(run: Run, attempts: dict[str, Attempt], seen: edge.Seen | None) -> None:
    evidence = _evidence(run)
    due = {question.id: question for question in plan.due(evidence)}
    for name, attempt in attempts.items():
        if name in run.attempts:
            continue
        if name not in due:
            raise InputError(f"{name!r} is not a question that is due in this run")
        if seen:
            # A page cannot tell what became of a name. Only our listener can.
            outcome: Outcome = "timeout" if attempt.outcome == "timeout" else "failed"
            if evidence.kit.name(due[name]) in seen.hellos:
                outcome = "resolved"
            attempt = Attempt(outcome, attempt.started_ms, attempt.milliseconds)
        run.attempts[name] = asdict(attempt)


def _evidence(run: Run) -> Evidence:
    attempts = {Question.from_id(name): Attempt(**each) for name, each in run.attempts.items()}
    client: Client = "browser" if run.client == "browser" else "command"
    return Evidence(Kit(settings.DOMAIN, run.secret), client, run.algorithms, attempts)


def _conclude(run: Run, evidence: Evidence) -> None:
    whole = report(evidence)
    heading = {"id": run.id, "started_at": run.started_at.isoformat(timespec="seconds")}
    run.report, run.attempts = json.dumps(heading | whole), {}
    # A run that no resolver took part in says nothing of resolvers.
    if run.counted and evidence.exchanges:
        with connection.cursor() as cursor:
            cursor.executemany(
                "INSERT INTO probe_verdictcount AS old (algorithm, verdict, count) "
                "VALUES (%(algorithm)s, %(verdict)s, 1) "
                "ON CONFLICT (algorithm, verdict) DO UPDATE SET count = old.count + 1",
                whole["algorithms"],
            )


def _state(run: Run, evidence: Evidence) -> State:
    due = [] if run.report else plan.due(evidence)
    settled = {q.part.algorithm for q in evidence.attempts if q.part.role in ("broken", "padded")}
    return {
        "id": run.id,
        "pace": PACE,
        "questions": [_described(evidence.kit, question) for question in due],
        "share_done": 1 if run.report else len(settled) / (len(run.algorithms) + 1),
        "verdicts": early_verdicts(evidence) if evidence.exchanges and not run.report else [],
        # Told to the one who runs the probe, and never stored.
        "addresses": sorted({exchange.address for exchange in evidence.exchanges}),
        "report": report_of(run),
    }


def _described(kit: Kit, question: Question) -> dict[str, Any]:
    return {
        "id": question.id,
        "name": kit.name(question),
        "address": None if question.step == "denial" else shown("children").address,
        "ask_for_ad": question.part.role != "broken-for-plain-clients",
    }

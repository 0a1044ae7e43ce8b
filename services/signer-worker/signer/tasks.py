"""The Celery application: a round over all zones, and chores, at start-up and on a schedule."""

import os

import django
from celery import Celery
from celery.signals import after_task_publish, task_prerun, worker_ready
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "signer.settings")
# The modules below load Django's models.
django.setup()

from pqdns.drills.choices import UNDER_WAY
from webapp.drills.models import Drill
from webapp.liveness import show_life
from webapp.probe import history
from webapp.telemetry import retention
from webapp.zones.models import Zone

from . import publishing, secondaries, upkeep
from .catalogue import plans
from .drills import standing, stepping
from .locks import locked
from .pool import refilling

# Long enough for a service that crashed to be back.
RECHECK_SECONDS = 5
INTERVALS: dict[str, float] = {
    "round": settings.CHECK_SECONDS,
    "tidy": 600,
    "restrain": 10,
    "refill": 5,
    "watch": 20,
}
INTERVALS |= {"drills.tick": 0.5, "drills.look_after": 10, "drills.secondaries": 10}

app = Celery("signer", broker=settings.BROKER_URL)
app.conf.update(
    broker_connection_max_retries=None,
    task_ignore_result=True,
    # A worker of their own, so that no round of signing makes a drill late.
    task_routes={"signer.drills.*": {"queue": "drills"}},
    beat_schedule={
        task: {
            "task": f"signer.{task}",
            "schedule": seconds,
            "options": {"expires": max(seconds, 2)},
        }
        for task, seconds in INTERVALS.items()
    },
)


@task_prerun.connect
@after_task_publish.connect
def note_work(**_: object) -> None:
    show_life()


@worker_ready.connect
def catch_up(**_: object) -> None:
    """After a long stop, signatures may have expired already, and telemetry be overdue."""
    if "drills" in app.amqp.queues.consume_from:
        return
    make_round.delay()
    refill.delay()
    tidy.delay()


@app.task(name="signer.round")
def make_round() -> None:
    with locked("round", wait=False) as is_ours:
        if not is_ours:
            return
        publishing.sync_catalogue()
        # Nothing below them can be checked until these are right.
        for plan in plans().values():
            if plan.children:
                upkeep.publish_if_due(plan)
        fresh = []
        for zone in Zone.objects.all():
            if publishing.is_due(plans()[zone.name], zone, timezone.now()):
                publish.delay(zone.name)
            else:
                fresh.append(zone.name)
        check(fresh)


@app.task(name="signer.publish")
def publish(name: str) -> None:
    if upkeep.publish_if_due(plans()[name]):
        check([name])


@app.task(name="signer.resign")
def resign(name: str) -> None:
    upkeep.publish_if_due(plans()[name], force=True)
    check([name])


@app.task(name="signer.check")
def check(names: list[str], is_second_try: bool = False) -> None:
    failed = upkeep.check(names, record_failures=is_second_try)
    if failed and not is_second_try:
        check.apply_async((failed, True), countdown=RECHECK_SECONDS)


@app.task(name="signer.refill")
def refill() -> None:
    with locked("refill", wait=False) as is_ours:
        if is_ours:
            refilling.refill()


@app.task(name="signer.tidy")
def tidy() -> None:
    with locked("tidy", wait=False) as is_ours:
        if is_ours:
            retention.tidy()
            call_command("clearsessions")
            secondaries.renew_serials()


@app.task(name="signer.watch")
def watch() -> None:
    with locked("watch", wait=False) as is_ours:
        if is_ours:
            history.probe_those_due()


@app.task(name="signer.restrain")
def restrain() -> None:
    """See services/postgres/viewers.sql."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT viewers.restrain()")


@app.task(name="signer.drills.tick")
def tick() -> None:
    """All that is due is in the database, so a lost task or a lost queue costs only a tick."""
    due = Drill.objects.filter(state__in=UNDER_WAY, next_turn_at__lte=timezone.now())
    for drill_id in due.values_list("id", flat=True):
        take_turn.apply_async((drill_id,), expires=2)


@app.task(name="signer.drills.take_turn")
def take_turn(drill_id: str) -> None:
    stepping.take_turn(drill_id)


@app.task(name="signer.drills.look_after")
def look_after() -> None:
    with locked("look after", wait=False) as is_ours:
        if is_ours:
            standing.look_after(timezone.now())


@app.task(name="signer.drills.secondaries")
def look_after_secondaries() -> None:
    with locked("secondaries", wait=False) as is_ours:
        if is_ours:
            secondaries.look_after()

"""The Celery application: a round over all zones, and chores, at start-up and on a schedule."""

import os

import django
from celery import Celery
from celery.signals import worker_ready
from django.conf import settings
from django.db import connection
from django.utils import timezone

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "signer.settings")
# The modules below load Django's models.
django.setup()

from webapp.telemetry import retention
from webapp.zones.models import Zone

from . import publishing, upkeep
from .catalogue import plans
from .locks import locked
from .pool import refilling

# Long enough for a service that crashed to be back.
RECHECK_SECONDS = 5
INTERVALS = {"round": settings.CHECK_SECONDS, "tidy": 600, "restrain": 10, "refill": 5}

app = Celery("signer", broker=settings.BROKER_URL)
app.conf.update(
    broker_connection_max_retries=None,
    task_ignore_result=True,
    beat_schedule={
        task: {"task": f"signer.{task}", "schedule": seconds, "options": {"expires": seconds}}
        for task, seconds in INTERVALS.items()
    },
)


@worker_ready.connect
def catch_up(**_: object) -> None:
    """After a long stop, signatures may have expired already, and telemetry be overdue."""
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


@app.task(name="signer.restrain")
def restrain() -> None:
    """See services/postgres/viewers.sql."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT viewers.restrain()")

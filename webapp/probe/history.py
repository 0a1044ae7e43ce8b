"""Probes the resolvers that a maintainer has put under watch, and tells how each has fared."""

import logging
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from ninja import Field, Schema

from pqdns import InputError
from pqdns.probe.client import conduct
from pqdns.probe.evidence import Attempt
from pqdns.probe.transports import Resolver

from ..errors import TryAgain
from ..lookup.models import ListedResolver
from . import runs
from .models import Checkup

log = logging.getLogger(__name__)
CHECKUPS_READ = 2000


class Period(Schema):
    first_at: datetime
    last_at: datetime
    probes: int
    verdicts: dict[str, str] = Field(description="For each algorithm.")
    report: str = Field(description="The last probe's.")


class History(Schema):
    name: str
    server: str
    periods: list[Period] = Field(description="The newest first. Each ends when a verdict changes.")


def probe_those_due() -> None:
    since = timezone.now() - timedelta(hours=settings.WATCH_HOURS)
    done = set(Checkup.objects.filter(at__gt=since).values_list("server", flat=True))
    for server in {each.server for each in ListedResolver.objects.filter(watch=True)} - done:
        try:
            report = _probe(server)
        except (TryAgain, InputError) as error:
            log.warning("%s is probed later: %s", server, error)
            return
        verdicts = [[row["algorithm"], row["verdict"]] for row in report["algorithms"]]
        Checkup.objects.create(server=server, run_id=report["id"], verdicts=verdicts)


def histories() -> list[History]:
    return [
        History(name=each.name, server=each.server, periods=_periods(each.server))
        for each in ListedResolver.objects.filter(watch=True)
    ]


def _probe(server: str) -> dict[str, Any]:
    # The table of verdicts is for visitors' resolvers.
    state = runs.start("command", [], counted=False)

    def advance(told: list[dict[str, Any]]) -> runs.State:
        return runs.advance(state["id"], {each.pop("id"): Attempt(**each) for each in told})

    return conduct(state, advance, Resolver.from_text(server))


def _periods(server: str) -> list[Period]:
    newest_first = Checkup.objects.filter(server=server).order_by("-at")[:CHECKUPS_READ]
    alike = (list(group) for _, group in groupby(newest_first, lambda each: each.verdicts))
    return [
        Period(
            first_at=checkups[-1].at,
            last_at=checkups[0].at,
            probes=len(checkups),
            verdicts=dict(checkups[0].verdicts),
            report=settings.URL + reverse("report", args=[checkups[0].run_id]),
        )
        for checkups in alike
    ]

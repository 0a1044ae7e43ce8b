"""The steps of a round: publish what is due, check zones, and record what was found."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.utils import timezone

from pqdns import InputError
from webapp.drills.models import RolledZone
from webapp.zones.models import Zone

from . import health, publishing, spreading
from .building import Unfit
from .catalogue import Plan, plans
from .locks import locked
from .vault import CannotUnseal

log = logging.getLogger(__name__)
CHECKS_AT_ONCE = 4


def publish_if_due(plan: Plan, *, force: bool = False, for_roll_of: str | None = None) -> bool:
    """False if another worker is at it. A failure is recorded, and the old zone stays."""
    with locked(f"publish {plan.name}", wait=force) as is_ours:
        row = Zone.objects.filter(name=plan.name)
        # There is none if it has been switched off.
        zone = row.first()
        if is_ours and zone and (force or publishing.is_due(plan, zone, timezone.now())):
            try:
                publishing.publish(plan, timezone.now(), for_roll_of)
                log.info("published %s", plan.name)
            except (Unfit, CannotUnseal, InputError) as error:
                log.error("cannot publish %s: %s", plan.name, error)
                row.update(publication_problem=f"It cannot be published: {error}.")
        return is_ours


def check(names: Sequence[str], *, record_failures: bool) -> list[str]:
    """Gives the names of the zones that failed."""
    zones, failed = list(Zone.objects.filter(name__in=names)), []
    # In a rollover, the recursor's cache is part of what is tested.
    examine = partial(_examine, kept_warm=set(RolledZone.objects.values_list("name", flat=True)))
    with ThreadPoolExecutor(CHECKS_AT_ONCE) as pool:
        for zone, finding in zip(zones, pool.map(examine, zones), strict=True):
            # A result for a version that has since been replaced is dropped.
            row = Zone.objects.filter(name=zone.name, serial=zone.serial)
            if not finding.problem:
                sizes = finding.answer_bytes
                row.update(checked_at=timezone.now(), check_problem="", answer_bytes=sizes)
                continue
            failed.append(zone.name)
            if record_failures:
                log.error("%s: %s", zone.name, finding.problem)
                row.update(checked_at=timezone.now(), check_problem=finding.problem)
    return failed


def _examine(zone: Zone, kept_warm: set[str]) -> health.Finding:
    # Caches would hide a change. A sound parent's are left, or every zone below would lose its own.
    if (zone.is_test_zone or zone.check_problem) and zone.name not in kept_warm:
        spreading.flush(zone.server, zone.name)
    return health.check(plans()[zone.name])

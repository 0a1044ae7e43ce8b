"""One turn of a drill: observe, decide, store, act."""

import logging
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from pqdns import InputError
from pqdns.drills import engine
from pqdns.drills.choices import UNDER_WAY
from pqdns.lookup import NoAnswer
from webapp.drills.models import Drill, RolledZone

from ..building import Unfit
from ..locks import locked
from ..vault import CannotUnseal
from . import serving
from .observing import Observation, observe

log = logging.getLogger(__name__)
# A move takes up to four: decide, publish, update the parent, and see all that served.
ROUNDS = 4
SECONDS_BETWEEN_TURNS = (2, 60)
# Each of the domain's turns asks servers that are not ours.
REGISTRY_PAUSE = timedelta(seconds=60)


def take_turn(drill_id: str) -> None:
    """Safe to run twice, or to cut short anywhere. The lock keeps other workers off the zone."""
    name = Drill.objects.values_list("zone", flat=True).get(id=drill_id)
    under_way = Drill.objects.filter(id=drill_id, state__in=UNDER_WAY)
    with locked(f"roll {name}", wait=False) as is_ours:
        if not is_ours:
            return
        try:
            for _ in range(ROUNDS):
                if not _round(drill_id, name):
                    break
            under_way.exclude(problem="").update(problem="")
        except NoAnswer as error:
            pause = REGISTRY_PAUSE if name == settings.DOMAIN else timedelta()
            under_way.update(problem=f"It waits: {error}.", next_turn_at=timezone.now() + pause)
        except (Unfit, CannotUnseal, InputError) as error:
            log.error("drill %s fails: %s", drill_id, error)
            with transaction.atomic():
                drill = Drill.objects.select_for_update().get(id=drill_id)
                drill.problem = f"Its zone cannot be published: {error}."
                drill.keep(replace(drill.roll, status="failed"))


def _round(drill_id: str, name: str) -> bool:
    """True if it acted, and so should look again."""
    observation = observe(name)
    with transaction.atomic():
        drill = Drill.objects.select_for_update().get(id=drill_id)
        if drill.state not in UNDER_WAY:
            return False
        roll, actions = engine.step(drill.roll, time.time(), observation.observed)
        _note(drill, observation)
        drill.next_turn_at = timezone.now() if actions else _next_turn(roll)
        drill.keep(roll)
    zone = RolledZone.objects.get(name=name)
    if "publish" in actions:
        serving.publish(zone, roll.stage.content)
    elif "update-parent" in actions:
        serving.update_parent(zone, observation.cds)
    else:
        serving.keep_signed(zone)
    return bool(actions)


def _note(drill: Drill, observation: Observation) -> None:
    phase, observed, wanted = drill.phase, observation.observed, drill.roll.stage.content
    if not phase.served_at and (observed.content, observed.ds) == (wanted, wanted.ds):
        drill.phases.filter(pk=phase.pk).update(served_at=timezone.now(), **observation.sizes)
    drill.count_traffic()


def _next_turn(roll: engine.Roll) -> datetime:
    """In between, turns keep the traffic counts and the signatures fresh."""
    now, (least, most) = time.time(), SECONDS_BETWEEN_TURNS
    routine, until = now + min(max(roll.ttls.data / 5, least), most), engine.wait(roll).until
    return datetime.fromtimestamp(min(routine, until) if until and until > now else routine, UTC)

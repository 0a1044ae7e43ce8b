"""What a maintainer does to a zone by hand: switch it off or on, and replace a key."""

from dataclasses import replace

from django.conf import settings
from django.db import transaction

from pqdns import InputError
from webapp.drills.models import Drill, RolledZone
from webapp.hosts import is_public
from webapp.zones.models import Zone

from . import powerdns, publishing, spreading, upkeep, vault
from .catalogue import NURSERIES, Plan, nursery, plans
from .drills import standing
from .locks import locked
from .models import StoredKey
from .pool.refilling import key_holder

ACTOR = "a maintainer"


def switch(name: str, *, is_off: bool) -> None:
    """Its keys are kept. A crash midway is mended by the next round."""
    if name not in plans() or plans()[name].server != "children":
        raise InputError(f"{name} is not a test zone")
    if is_off:
        _end_roll(name, "its zone was switched off")
    with locked(f"publish {name}"):
        Zone.all.filter(name=name).update(is_off=is_off, published_at=None, checked_at=None)
    if not is_off:
        _publish(plans()[name])
    _publish(plans()[settings.DOMAIN])
    if is_off:
        powerdns.remove_zone("children", name)
        spreading.announce("children", name)
    else:
        upkeep.check([name], record_failures=False)


def keys_in_use(name: str) -> list[StoredKey]:
    keys = StoredKey.objects.filter(zone=name)
    if name not in {*plans(), *(nursery(label).name for label in NURSERIES), key_holder()}:
        raise InputError(f"{name} is not a zone with keys of its own")
    if rolled := RolledZone.objects.filter(name=name).first():
        return list(keys.filter(label__in=rolled.content.labels))
    return list(keys.filter(is_current=True))


def replace_key(name: str, tag: int, *, at_once: bool) -> str:
    """Says what happens next."""
    if not (key := next((key for key in keys_in_use(name) if key.tag == tag), None)):
        raise InputError(f"{name} has no key {tag} in use")
    if name == "." and key.ksk:
        raise InputError("that is the private root's trust anchor; start a new test bed instead")
    plan = plans().get(name)
    if plan and standing.can_roll(plan) and not at_once:
        if RolledZone.objects.filter(name=name).exists():
            raise InputError(f"{name} is in a rollover; let that end, or add --at-once")
        if not Zone.objects.filter(name=name).exists():
            raise InputError(f"{name} is switched off, and so cannot roll; add --at-once")
        drill = standing.start_roll(plan, key, ACTOR, is_urgent=True)
        return f"It is being rolled, with no break in validation: {settings.URL}/drills/{drill.id}"

    _end_roll(name, "a key of its zone was replaced")
    if name == key_holder():
        vault.replace(key)
        return "It is replaced. The probe's zones are being made afresh."
    if plan:
        vault.replace(key)
        _publish(plan)
    else:
        publishing.rekey_nursery(nursery(name.partition(".")[0]), key)
    if key.ksk and name == settings.DOMAIN and is_public():
        ds = "\n".join(publishing.ds_records(plans()[name]))
        return f"It is replaced. Every zone is bogus until the registrar has this DS:\n{ds}"
    if key.ksk:
        _publish(plans()["." if name == settings.DOMAIN else settings.DOMAIN])
    return "It is replaced. A resolver that has cached the old keys fails until their TTL ends."


def _end_roll(name: str, cause: str) -> None:
    """The zone keeps every key that it signs with now."""
    with locked(f"roll {name}"):
        if zone := RolledZone.objects.filter(name=name).first():
            with transaction.atomic():
                drill = Drill.objects.select_for_update().filter(zone=name).latest()
                if not drill.ended_at:
                    drill.problem = f"It was cut short: {cause}."
                    drill.keep(replace(drill.roll, status="failed"))
            standing.hand_back(zone)


def _publish(plan: Plan) -> None:
    upkeep.publish_if_due(plan, force=True)
    if (zone := Zone.objects.filter(name=plan.name).first()) and zone.publication_problem:
        raise InputError(f"{plan.name}: {zone.publication_problem}")

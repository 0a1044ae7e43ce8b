"""Publishes a stage, and plays the parent that follows a zone's CDS records.

No recursor is flushed here: their warm caches are what a drill is about.
"""

from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from pqdns import algorithm_named
from pqdns.drills.stages import Content, algorithm_of
from pqdns.lookup import NoAnswer
from webapp.drills.models import RolledZone
from webapp.hosts import is_public
from webapp.zones.models import Zone

from .. import powerdns, publishing, spreading, upkeep
from ..building import Unfit, build
from ..catalogue import Flaw, Plan, cases, nursery, plans
from ..locks import locked
from ..models import StoredKey
from .signing import signing_for

FLAWS = {
    "unsigned": Flaw(made_by="stripping", shows_as="missing-signature", only_type="A", in_all=True),
    "expired": Flaw(made_by="backdating", shows_as="expired", days_ago=2, in_all=True),
}
# Signatures outlast caches several times over (RFC 6781 §4.4.1).
LIFETIME_IN_TTLS = 4


def publish(zone: RolledZone, content: Content) -> None:
    if zone.is_ordinary:
        zone.content = content
        zone.save(update_fields=["stored_content"])
        _publish_ordinary(plans()[zone.name], changed=zone.name)
    else:
        _publish_own(zone, content)
        spreading.announce("children", zone.name, with_recursors=False)
    labelled = StoredKey.objects.filter(zone=zone.name).exclude(label="")
    RolledZone.objects.filter(pk=zone.pk).update(tags=dict(labelled.values_list("label", "tag")))


def update_parent(zone: RolledZone, cds: list[str]) -> None:
    """RFC 7344 §4.1."""
    zone.parent_ds = cds
    zone.save(update_fields=["parent_ds"])
    if zone.name == settings.DOMAIN and is_public():
        upkeep.publish_if_due(plans()[zone.name], for_roll_of=zone.name)
        raise NoAnswer(f"the registrar must publish this DS and no other: {', '.join(cds)}")
    if zone.is_standing:
        above = "." if zone.name == settings.DOMAIN else settings.DOMAIN
        _publish_ordinary(plans()[above], changed=zone.name)
        return
    parent = parent_of_drills()
    with transaction.atomic():
        powerdns.undelegate(parent, zone.name)
        powerdns.delegate(parent, [(_plan(zone, zone.content), cds)], zone.ttl)
    spreading.announce(parent.server, parent.name, at=zone.name, with_recursors=False)


def parent_of_drills() -> Plan:
    """Publishes it if it is not there yet."""
    with locked("nursery of drills"):
        if not powerdns.has_zone(parent := nursery("drill")):
            publishing.publish_nursery(parent)
    return parent


def keep_signed(zone: RolledZone) -> None:
    """An ordinary zone is kept signed with all the others."""
    now = timezone.now()
    if zone.signed_at and not zone.signed_at <= now < zone.signed_at + _lifetime(zone) / 2:
        publish(zone, zone.content)


def remove(zone: RolledZone) -> None:
    with transaction.atomic():
        powerdns.undelegate(nursery("drill"), zone.name)
        powerdns.remove_zone("children", zone.name)
        StoredKey.objects.filter(zone=zone.name).delete()
        zone.delete()
    spreading.announce("parent", nursery("drill").name, at=zone.name, with_recursors=False)
    spreading.announce("children", zone.name, with_recursors=False)


def _publish_ordinary(plan: Plan, changed: str) -> None:
    upkeep.publish_if_due(plan, force=True, for_roll_of=changed)
    if problem := Zone.objects.get(name=plan.name).publication_problem:
        raise Unfit(f"{plan.name}: {problem.rstrip('.')}")


def _publish_own(zone: RolledZone, content: Content) -> None:
    now, plan, signing = timezone.now(), _plan(zone, content), signing_for(zone.name, content)
    serial = max(int(now.timestamp()), zone.serial + 1)
    text = "\n".join([plan.records(serial, ttl=zone.ttl), *signing.records])
    # One thread, so that a slow algorithm leaves the other drills their share of the cores.
    checked = build(
        plan, text, signing.data_signers, now, _lifetime(zone), signing.key_signers, threads=1
    )
    zone.content, zone.serial, zone.signed_at, zone.file = content, serial, now, checked.file
    with transaction.atomic():
        powerdns.replace_zone(checked)
        zone.save(update_fields=["stored_content", "serial", "signed_at", "file"])


def _plan(zone: RolledZone, content: Content) -> Plan:
    changes = {"records": ("drill",), "about": zone.about, "flaw": FLAWS.get(content.flaw or "")}
    algorithm = algorithm_named(algorithm_of(min(content.keys)))
    plan = Plan(zone.name, "children", "drill", cases()["valid"], algorithm)
    return replace(plan, case=plan.case.model_copy(update=changes))


def _lifetime(zone: RolledZone) -> timedelta:
    lifetime: timedelta = settings.SIGNATURE_LIFETIME
    return max(lifetime, LIFETIME_IN_TTLS * timedelta(seconds=zone.ttl))

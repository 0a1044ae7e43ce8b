"""Keeps what is served in step with the catalogue, and its signatures fresh."""

import hashlib
import json
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from pqdns import Key
from webapp.drills.models import RolledZone
from webapp.drills.policy import rolling_zone
from webapp.zones.models import Zone, ZoneFile

from . import powerdns, vault
from .building import build
from .catalogue import Plan, plans
from .drills.signing import signing_for


def sync_catalogue() -> None:
    """Gives each planned zone its row, and withdraws the zones that are no longer planned."""
    described = [
        Zone(
            name=plan.name,
            position=position,
            server=plan.server,
            algorithm=plan.algorithm.name if plan.algorithm else None,
            number=plan.algorithm.number if plan.algorithm else None,
            case=plan.case_name,
            about=plan.case.about,
            expect=plan.case.expect,
            fragments=plan.case.fragments,
            expect_without_algorithm=plan.case.without_algorithm,
        )
        for position, plan in enumerate(plans().values())
    ]
    fields = [
        "position",
        "algorithm",
        "number",
        "about",
        "expect",
        "expect_without_algorithm",
        "fragments",
    ]
    with transaction.atomic():
        Zone.objects.bulk_create(
            described, update_conflicts=True, unique_fields=["name"], update_fields=fields
        )
        for zone in Zone.objects.exclude(name__in=plans()):
            powerdns.remove_zone(zone.server, zone.name)
            zone.delete()


def ds_records(plan: Plan) -> list[str]:
    if rolled := _rolled(plan):
        return [f"{plan.name} IN DS {data}" for data in rolled.parent_ds]
    return [key.ds for key in vault.keys_for(plan.name, plan.algorithms) if key.ksk]


def is_due(plan: Plan, zone: Zone, now: datetime) -> bool:
    if not zone.published_at or zone.publication_problem or zone.fingerprint != _fingerprint(plan):
        return True
    # At half the lifetime, which leaves the other half to notice a stopped worker.
    # A publication in the future means that the clock was set back.
    return not zone.published_at <= now < zone.published_at + settings.SIGNATURE_LIFETIME / 2


def publish(plan: Plan, now: datetime, for_roll_of: str | None = None) -> None:
    """For a zone's rollover, only that zone is flushed, and recursors keep what they have."""
    zone = Zone.objects.get(name=plan.name)
    serial = max(int(now.timestamp()), (zone.serial or 0) + 1)
    # Taken first: if a rollover changes something meanwhile, the zone is then due again.
    fingerprint, ds = _fingerprint(plan), ds_records(plan)
    text, lifetime = _zone_file(plan, serial), settings.SIGNATURE_LIFETIME
    if rolled := _rolled(plan):
        key_signers, data_signers, records = signing_for(plan.name, rolled.content)
        checked = build(plan, "\n".join([text, *records]), data_signers, now, lifetime, key_signers)
    else:
        checked = build(plan, text, _keys(plan), now, lifetime)
    with transaction.atomic():
        powerdns.replace_zone(checked)
        ZoneFile(zone=zone, content=checked.file).save()
        Zone.objects.filter(name=plan.name).update(
            serial=serial,
            ds=ds,
            fingerprint=fingerprint,
            published_at=now,
            expires_at=checked.expires_at,
            publication_problem="",
        )
    powerdns.flush(plan.server, for_roll_of or plan.name, with_recursors=not for_roll_of)


def publish_nursery(plan: Plan) -> None:
    """It comes out with no delegation."""
    now = timezone.now()
    text = plan.records(int(now.timestamp()))
    with transaction.atomic():
        powerdns.replace_zone(build(plan, text, _keys(plan), now, settings.SIGNATURE_LIFETIME))
    powerdns.flush(plan.server, plan.name)


def _keys(plan: Plan) -> list[Key]:
    return [vault.unseal(key) for key in vault.keys_for(plan.name, plan.algorithms)]


def _rolled(plan: Plan) -> RolledZone | None:
    return RolledZone.objects.filter(name=plan.name).defer("file").first()


def _zone_file(plan: Plan, serial: int) -> str:
    delegations = [
        line
        for child in plan.children
        for line in (f"{child.name} NS {child.name_server}", *ds_records(child))
    ]
    if plan.name == settings.DOMAIN:
        for zone in RolledZone.objects.filter(name=rolling_zone()).exclude(parent_ds=[]):
            records = [f"NS auth.{settings.DOMAIN}", *(f"DS {data}" for data in zone.parent_ds)]
            delegations += [f"{zone.name} {zone.ttl} {record}" for record in records]
    return "\n".join([plan.records(serial), *delegations])


def _fingerprint(plan: Plan) -> str:
    made_from = [_zone_file(plan, 0), plan.case.model_dump_json(), *ds_records(plan)]
    if rolled := _rolled(plan):
        made_from.append(json.dumps(rolled.stored_content))
    return hashlib.sha256(
        "\n".join([*made_from, str(settings.SIGNATURE_LIFETIME)]).encode()
    ).hexdigest()

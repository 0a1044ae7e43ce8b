"""Keeps what is served in step with the catalogue, and its signatures fresh."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from pqdns import Key
from webapp.drills.models import RolledZone
from webapp.drills.policy import rolling_zone
from webapp.zones.models import Zone, ZoneFile

from . import powerdns, spreading, vault
from .building import build
from .catalogue import Plan, plans
from .drills.signing import signing_for
from .models import StoredKey

# A secondary serves PowerDNS's own signatures as it fetched them, and they may have a week left.
ONLINE_RENEWAL = timedelta(days=1)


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
        for zone in Zone.all.filter(Q(is_off=True) | ~Q(name__in=plans())):
            powerdns.remove_zone(zone.server, zone.name)
        Zone.all.exclude(name__in=plans()).delete()


def ds_records(plan: Plan, in_rolls: Mapping[str, list[str]] | None = None) -> list[str]:
    if plan.name in (in_rolls := _ds_in_rolls() if in_rolls is None else in_rolls):
        return [f"{plan.name} IN DS {data}" for data in in_rolls[plan.name]]
    return [key.ds for key in vault.keys_for(plan.name, plan.algorithms) if key.ksk]


def is_due(plan: Plan, zone: Zone, now: datetime) -> bool:
    if not zone.published_at or zone.publication_problem or zone.fingerprint != _fingerprint(plan):
        return True
    # At half the lifetime, which leaves the other half to notice a stopped worker.
    # A publication in the future means that the clock was set back.
    lasts = ONLINE_RENEWAL if plan.case.online else settings.SIGNATURE_LIFETIME / 2
    return not zone.published_at <= now < zone.published_at + lasts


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
    spreading.announce(plan.server, plan.name, at=for_roll_of, with_recursors=not for_roll_of)


def publish_nursery(plan: Plan) -> None:
    """It comes out with no delegation."""
    now = timezone.now()
    text = plan.records(int(now.timestamp()))
    with transaction.atomic():
        powerdns.replace_zone(build(plan, text, _keys(plan), now, settings.SIGNATURE_LIFETIME))
    spreading.flush(plan.server, plan.name)


def rekey_nursery(plan: Plan, old: StoredKey) -> None:
    with transaction.atomic():
        vault.replace(old)
        powerdns.replace_keys(plan, _keys(plan))
        powerdns.raise_serial(plan.server, plan.name)
    spreading.announce(plan.server, plan.name)


def _ds_in_rolls() -> dict[str, list[str]]:
    return dict(RolledZone.objects.filter(is_ordinary=True).values_list("name", "parent_ds"))


def _keys(plan: Plan) -> list[Key]:
    return [vault.unseal(key) for key in vault.keys_for(plan.name, plan.algorithms)]


def _rolled(plan: Plan) -> RolledZone | None:
    return RolledZone.objects.filter(name=plan.name).defer("file").first()


def _zone_file(plan: Plan, serial: int) -> str:
    delegations = plan.server_records
    if children := plan.children:
        in_rolls, off = _ds_in_rolls(), {zone.name for zone in Zone.all.filter(is_off=True)}
        for child in (child for child in children if child.name not in off):
            # The domain's NS records have come with their glue.
            delegations += [f"{child.name} NS {child.name_server}"] * (plan.name != ".")
            delegations += ds_records(child, in_rolls)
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

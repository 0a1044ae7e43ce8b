"""Keeps the pool full, and clears away the kits that have been used."""

import base64
import hashlib
import os
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache

import dns.name
import dns.rdatatype
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from pqdns import ALGORITHMS, Key
from pqdns.lookup import NoAnswer, Question, ask
from pqdns.probe.kit import FRESH, PARTS, SECRET_LENGTH, STANDING, Kit, Part
from pqdns.servers import Server
from webapp.probe.models import PooledKit, Run

from .. import powerdns, publishing, vault
from ..catalogue import nursery
from ..models import StandingZones
from . import making

# Raise it when making.py changes what it makes.
REVISION = 1
# The edge forgets a run after two minutes.
KEPT_AFTER_USE = timedelta(minutes=3)
DELEGATION_TTL = 60
SAFETY = timedelta(hours=1)
# PowerDNS reads its list of zones every five seconds.
SERVED_WITHIN_SECONDS = 12


def refill() -> None:
    standing_until = _keep_standing_zones(timezone.now())
    _clear_away(timezone.now())
    # Bounded, so that a run on the pool cannot put off the steps above.
    for _ in range(settings.PROBE_POOL):
        if PooledKit.objects.filter(claimed_at=None).count() >= settings.PROBE_POOL:
            break
        _add_kit(standing_until)
        _release_served()
    deadline = time.monotonic() + SERVED_WITHIN_SECONDS
    while not _release_served() and time.monotonic() < deadline:
        time.sleep(0.5)


def _keep_standing_zones(now: datetime) -> datetime:
    """Gives when their signatures end."""
    parent, lifetime = nursery("probe"), settings.SIGNATURE_LIFETIME
    last = StandingZones.objects.filter(fingerprint=_fingerprint()).first()
    if last and last.signed_at <= now < last.signed_at + lifetime / 2:
        return last.signed_at + lifetime
    made = _made(Kit(settings.DOMAIN, ""), STANDING, now)
    with transaction.atomic():
        if not last:
            publishing.publish_nursery(parent)
            powerdns.remove_delegated(parent, "")
            PooledKit.objects.all().delete()
        _publish(made, are_new=not last)
        StandingZones.objects.all().delete()
        StandingZones.objects.create(fingerprint=_fingerprint(), signed_at=now)
    for server in (parent.server, "children"):
        powerdns.flush(server, parent.name)
    return now + lifetime


def _add_kit(standing_until: datetime) -> None:
    secret = base64.b32encode(os.urandom(SECRET_LENGTH)).decode().lower()[:SECRET_LENGTH]
    now = timezone.now()
    made = _made(Kit(settings.DOMAIN, secret), FRESH, now)
    usable_until = min(standing_until, now + settings.SIGNATURE_LIFETIME) - SAFETY
    with transaction.atomic():
        _publish(made, are_new=True)
        PooledKit.objects.create(secret=secret, made_at=now, usable_until=usable_until)


def _made(kit: Kit, parts: Iterable[Part], now: datetime) -> list[making.Delegated]:
    return [making.make(kit, part, _keys(), now, settings.SIGNATURE_LIFETIME) for part in parts]


def _publish(made: list[making.Delegated], *, are_new: bool) -> None:
    for zone, _ in made:
        powerdns.replace_zone(zone)
    if are_new:
        powerdns.delegate(nursery("probe"), [(zone.plan, ds) for zone, ds in made], DELEGATION_TTL)


def _release_served() -> bool:
    """Lets the webapp hand out the kits that the server has taken up. True if none is left."""
    server = Server(settings.SERVERS["children"], source=settings.CHECK_SOURCE)
    for pooled in PooledKit.objects.filter(is_served=False).order_by("made_at"):
        zone = dns.name.from_text(Kit(settings.DOMAIN, pooled.secret).zone(Part("unsigned")))
        try:
            if not ask(server, Question(zone, dns.rdatatype.SOA, recurse=False)).message.answer:
                return False
        except NoAnswer:
            return False
        pooled.is_served = True
        pooled.save(update_fields=["is_served"])
    return True


def _clear_away(now: datetime) -> None:
    is_old = Q(usable_until__lt=now + settings.SIGNATURE_LIFETIME / 4) | Q(made_at__gt=now)
    PooledKit.objects.filter(is_old, claimed_at=None).update(claimed_at=now)
    for pooled in PooledKit.objects.filter(claimed_at__lt=now - KEPT_AFTER_USE):
        with transaction.atomic():
            powerdns.remove_delegated(nursery("probe"), pooled.secret)
            pooled.delete()
    Run.objects.filter(report=None, started_at__lt=now - KEPT_AFTER_USE).delete()


@cache
def _keys() -> dict[str, list[Key]]:
    stored = vault.keys_for(f"kits.{nursery('probe').name}", [row.name for row in ALGORITHMS])
    return {
        row.name: [vault.unseal(key) for key in stored if key.algorithm == row.name]
        for row in ALGORITHMS
    }


@cache
def _fingerprint() -> str:
    texts = [path.read_text() for path in sorted(settings.ZONE_DATA.glob("records/probe-*"))]
    keys = [key.dnskey for keys in _keys().values() for key in keys]
    made_from = [REVISION, PARTS, texts, keys, settings.SERVERS, settings.SIGNATURE_LIFETIME]
    return hashlib.sha256(repr(made_from).encode()).hexdigest()

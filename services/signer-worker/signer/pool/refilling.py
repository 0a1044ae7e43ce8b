"""Keeps the pool full, and clears away the kits that have been used."""

import base64
import hashlib
import os
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import takewhile

import dns.name
import dns.rdatatype
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from pqdns import ALGORITHMS, Key
from pqdns.lookup import NoAnswer, Question, ask
from pqdns.probe.kit import FRESH, PARTS, SECRET_LENGTH, STANDING, Kit, Part
from webapp.hosts import ours, shown
from webapp.probe.models import PooledKit, Run

from .. import powerdns, publishing, secondaries, spreading, vault
from ..catalogue import nursery
from ..models import StandingZones, StoredKey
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
    fingerprint = _fingerprint()
    last = StandingZones.objects.filter(fingerprint=fingerprint).first()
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
        StandingZones.objects.create(fingerprint=fingerprint, signed_at=now)
    for server in (parent.server, "children"):
        spreading.flush(server, parent.name)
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
    keys = _keys()
    return [making.make(kit, part, keys, now, settings.SIGNATURE_LIFETIME) for part in parts]


def _publish(made: list[making.Delegated], *, are_new: bool) -> None:
    for zone, _ in made:
        powerdns.replace_zone(zone)
    if are_new:
        powerdns.delegate(nursery("probe"), [(zone.plan, ds) for zone, ds in made], DELEGATION_TTL)


def _release_served() -> bool:
    """Lets the webapp hand out the kits that every server has taken up. True if none is left."""
    waiting = list(PooledKit.objects.filter(is_served=False).order_by("made_at"))
    try:
        if served := list(takewhile(_is_served, waiting)):
            for server in secondaries.SERVERS:
                secondaries.confirm(server, flush=nursery("probe").name)
    except NoAnswer:
        return False
    PooledKit.objects.filter(pk__in=[pooled.pk for pooled in served]).update(is_served=True)
    return served == waiting


def _is_served(pooled: PooledKit) -> bool:
    zone = dns.name.from_text(Kit(settings.DOMAIN, pooled.secret).zone(Part("unsigned")))
    question = Question(zone, dns.rdatatype.SOA, recurse=False)
    return bool(ask(ours("children"), question).message.answer)


def _clear_away(now: datetime) -> None:
    is_old = Q(usable_until__lt=now + settings.SIGNATURE_LIFETIME / 4) | Q(made_at__gt=now)
    PooledKit.objects.filter(is_old, claimed_at=None).update(claimed_at=now)
    for pooled in PooledKit.objects.filter(claimed_at__lt=now - KEPT_AFTER_USE):
        with transaction.atomic():
            powerdns.remove_delegated(nursery("probe"), pooled.secret)
            pooled.delete()
    Run.objects.filter(report=None, started_at__lt=now - KEPT_AFTER_USE).delete()


def key_holder() -> str:
    """The name that the keys of all kits are stored under."""
    return f"kits.{nursery('probe').name}"


def _keys() -> dict[str, list[Key]]:
    return _opened(tuple(vault.keys_for(key_holder(), [row.name for row in ALGORITHMS])))


@lru_cache(maxsize=1)
def _opened(stored: tuple[StoredKey, ...]) -> dict[str, list[Key]]:
    return {
        row.name: [vault.unseal(key) for key in stored if key.algorithm == row.name]
        for row in ALGORITHMS
    }


def _fingerprint() -> str:
    texts = [path.read_text() for path in sorted(settings.ZONE_DATA.glob("records/probe-*"))]
    keys = [key.dnskey for keys in _keys().values() for key in keys]
    made_from = [REVISION, PARTS, texts, keys, shown("children"), settings.SIGNATURE_LIFETIME]
    return hashlib.sha256(repr(made_from).encode()).hexdigest()

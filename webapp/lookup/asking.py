"""A visitor's lookup. It goes only to our own servers, or to a resolver that is listed."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import dns.name
import dns.rdata
import dns.rdatatype
from django.conf import settings
from dns.rdtypes.ANY.DS import DS
from ninja import Field, Schema

from pqdns import InputError
from pqdns.keys import data_of_ds
from pqdns.lookup import Lookup, Question, lookup
from pqdns.lookup.report import Verdict
from pqdns.servers import Server
from pqdns.sizes import SAFE_UDP_BYTES

from .. import hosts
from ..limits import Limit
from ..settings import setting
from ..zones.models import Zone
from .models import OUR_RESOLVER, OURS, ListedResolver

# Each lookup costs a dozen DNS queries.
LIMIT = Limit("lookups", settings.LOOKUPS_PER_MINUTE, "minute")


class Options(Schema):
    name: str = Field(description="A domain name, or a URL that holds one.")
    type: str = Field(default="A", description="A record type.")
    do: bool = Field(default=True, description="Ask for signatures.")
    cd: bool = Field(default=False, description="Turn the resolver's checking off.")
    bufsize: int = Field(default=SAFE_UDP_BYTES, description="The EDNS buffer size, 512 to 65535.")
    tcp: bool = Field(default=False, description="Ask over TCP from the start.")
    authoritative: bool = Field(
        default=False, description="Ask the zone's own server, not a resolver."
    )
    compare: bool = Field(default=False, description="Ask the same of every algorithm too.")
    resolver: str = Field(default=OUR_RESOLVER, description="The name of a listed resolver.")


@dataclass
class Compared:
    algorithm: str | None
    name: str
    rcode: str
    ad: bool
    size: int
    transport: str
    truncated: bool
    verdict: Verdict


@dataclass
class Result(Lookup):
    comparison: list[Compared]


def resolvers() -> dict[str, str]:
    own = {name: str(hosts.shown(front)) for name, front in OURS.items()}
    return own | dict(ListedResolver.objects.exclude(name__in=OURS).values_list("name", "server"))


def answer(options: Options) -> Result:
    controls = options.model_dump(include={"do", "cd", "bufsize", "tcp"})
    recurse = not options.authoritative
    question = Question.from_text(options.name, options.type, recurse=recurse, **controls)
    resolver, shown = _listed(options.resolver)
    server = resolver
    zones = _zones_around(question.name)
    if options.authoritative:
        # A zone's DS is its parent's to give.
        holders = [
            z
            for z in zones
            if question.rdtype != dns.rdatatype.DS or z.name != str(question.name).lower()
        ]
        if not holders and hosts.is_public():
            raise InputError(f"our servers hold only what is in {settings.DOMAIN}")
        front = holders[0].server if holders else "root"
        server, shown = hosts.ours(front), hosts.shown(front)

    if options.compare and not (zones and zones[0].is_test_zone and zones[0].algorithm):
        raise InputError(
            "to compare algorithms, give a name in one of their zones, "
            f"like www.mldsa44.{settings.DOMAIN}"
        )
    found = lookup(server, question, resolver, _anchors())
    comparison = _compare(server, question, zones[0]) if options.compare else []
    found = replace(found, server=str(shown), dig=question.to_dig(shown))
    return Result(**vars(found), comparison=comparison)


def _listed(wanted: str) -> tuple[Server, Server]:
    """As we ask it, and as a visitor would."""
    listed = resolvers()
    for name, text in listed.items():
        if (wanted.strip().lower() or OUR_RESOLVER) in (name.lower(), text):
            shown = Server.from_text(text)
            return hosts.ours(OURS[name]) if name in OURS else shown, shown
    raise InputError(f"{wanted[:80]!r} is not a listed resolver; choose from {', '.join(listed)}")


def _zones_around(name: dns.name.Name) -> list[Zone]:
    """The closest first."""
    ancestors = [str(name.split(depth)[1]).lower() for depth in range(1, len(name) + 1)]
    return sorted(Zone.objects.filter(name__in=ancestors), key=lambda zone: -len(zone.name))


@cache
def _anchors() -> list[DS]:
    lines = Path(setting("TRUST_ANCHOR")).read_text().splitlines()
    records = [dns.rdata.from_text("IN", "DS", data_of_ds(line)) for line in lines]
    return [record for record in records if isinstance(record, DS)]


def _compare(server: Server, question: Question, zone: Zone) -> list[Compared]:
    inner = question.name.relativize(dns.name.from_text(zone.name))
    rows = []
    for twin in Zone.objects.filter(server="children", case=zone.case):
        try:
            name = inner.derelativize(dns.name.from_text(twin.name))
        except dns.name.NameTooLong:
            raise InputError(f"the name would be too long in {twin.name}") from None
        found = lookup(server, replace(question, name=name), chain_from=None)
        figures = (found.rcode, found.ad, found.size, found.transport, found.truncated)
        rows.append(Compared(twin.algorithm, found.name, *figures, found.verdict))
    return rows

"""Learns over DNS what a zone and its parent serve, as a resolver would."""

import time
from collections.abc import Mapping
from typing import NamedTuple

import dns.dnssec
import dns.name
import dns.rcode
import dns.rdatatype
from django.conf import settings
from dns.rrset import RRset

from pqdns.delegation import ask_registry
from pqdns.drills.engine import Observed, Ttls
from pqdns.drills.stages import Content, Keys
from pqdns.lookup import NoAnswer, Question, ask
from pqdns.lookup.chain import is_digest_of
from pqdns.servers import Server
from webapp.hosts import is_public, ours

from .. import secondaries
from ..models import StoredKey


class Found(NamedTuple):
    records: RRset
    signatures: RRset
    ttl: int
    size: int


class Observation(NamedTuple):
    observed: Observed
    sizes: dict[str, int]
    # The data of the CDS records.
    cds: list[str]


def observe(zone: str) -> Observation:
    """Raises NoAnswer if a server cannot say, or a secondary does not serve the same yet."""
    labels = dict(StoredKey.objects.filter(zone=zone).values_list("tag", "label"))
    is_domain = zone == settings.DOMAIN
    server = "parent" if is_domain else "children"
    keys, cds, soa, text = (_ask(server, zone, t) for t in ("DNSKEY", "CDS", "SOA", "TXT"))
    address, denial = (_ask(server, f"{name}.{zone}", "A") for name in ("www", "x"))
    ds = _at_the_registry(keys.records) if is_domain else _ask("parent", zone, "DS").records
    secondaries.confirm(server, zone, flush=zone)
    if not is_domain:
        secondaries.confirm("parent", zone.partition(".")[2], flush=zone)

    def named(records: RRset) -> Keys:
        return _named(records, labels)

    content = None
    if soa.signatures:
        has_ended = any(each.expiration < time.time() for each in soa.signatures)
        content = Content(
            named(keys.records),
            named(keys.signatures),
            named(soa.signatures),
            named(cds.records),
            "expired" if has_ended else None if address.signatures else "unsigned",
        )
    data_ttl = max(each.ttl for each in (soa, text, address, denial))
    observed = Observed(content, named(ds), Ttls(keys.records.ttl, data_ttl, ds.ttl))
    sizes = {"answer_bytes": address.size, "denial_bytes": denial.size, "keys_bytes": keys.size}
    return Observation(
        observed, sizes, sorted(record.to_text(chunksize=0) for record in cds.records)
    )


def _at_the_registry(keys: RRset) -> RRset:
    # In public, our own recursor may not look up the registry's servers.
    resolver = Server.of_the_system() if is_public() else ours("resolver")
    first, *others = (each.ds for each in ask_registry(resolver, settings.DOMAIN).values())
    if any(other != first for other in others):
        raise NoAnswer("the registry's servers do not all have the same DS yet")
    tags = {dns.dnssec.key_id(key) for key in keys}
    for ds in (ds for ds in first if ds.key_tag in tags):
        # A person has typed it, so the right tag is not enough.
        if not any(is_digest_of(ds, keys.name, key) for key in keys):
            raise NoAnswer(f"the registry's DS for key {ds.key_tag} does not match that key")
    return first


def _ask(server: str, name: str, rdtype: str) -> Found:
    question = Question(
        dns.name.from_text(name), dns.rdatatype.from_text(rdtype), recurse=False, tcp=True
    )
    reply = ask(ours(server), question)
    message = reply.message
    if message.rcode() == dns.rcode.SERVFAIL:
        raise NoAnswer(f"the server fails on {name} {rdtype}")
    place = (message.answer, question.name, message.question[0].rdclass)
    return Found(
        message.find_rrset(*place, question.rdtype, create=True),
        message.find_rrset(*place, dns.rdatatype.RRSIG, question.rdtype, create=True),
        max((rrset.ttl for rrset in (*message.answer, *message.authority)), default=0),
        reply.size,
    )


def _named(records: RRset, labels: Mapping[int, str]) -> Keys:
    """No two keys of a zone share a tag."""
    is_key = records.rdtype == dns.rdatatype.DNSKEY
    tags = (dns.dnssec.key_id(record) if is_key else record.key_tag for record in records)
    return frozenset(labels.get(tag) or f"unknown/{tag}" for tag in tags)

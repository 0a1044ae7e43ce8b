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

from pqdns.drills.engine import Observed, Ttls
from pqdns.drills.stages import Content, Keys
from pqdns.lookup import NoAnswer, Question, ask
from pqdns.servers import Server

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
    """Raises NoAnswer if a server cannot say."""
    labels = dict(StoredKey.objects.filter(zone=zone).values_list("tag", "label"))
    keys, cds, soa, text = (_ask("children", zone, t) for t in ("DNSKEY", "CDS", "SOA", "TXT"))
    address, denial = (_ask("children", f"{name}.{zone}", "A") for name in ("www", "x"))
    ds = _ask("parent", zone, "DS")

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
    observed = Observed(
        content, named(ds.records), Ttls(keys.records.ttl, data_ttl, ds.records.ttl)
    )
    sizes = {"answer_bytes": address.size, "denial_bytes": denial.size, "keys_bytes": keys.size}
    return Observation(
        observed, sizes, sorted(record.to_text(chunksize=0) for record in cds.records)
    )


def _ask(server: str, name: str, rdtype: str) -> Found:
    question = Question(
        dns.name.from_text(name), dns.rdatatype.from_text(rdtype), recurse=False, tcp=True
    )
    reply = ask(Server(settings.SERVERS[server], source=settings.CHECK_SOURCE), question)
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

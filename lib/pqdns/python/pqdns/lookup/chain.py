"""The chain of trust from the root to an answer, fetched with checking off and checked here.

It explains a resolver's verdict and does not replace it: of a denial, only the signatures are
checked, not what its NSEC records cover.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import dns.name
import dns.rcode
import dns.rdataclass
import dns.rdatatype
from dns.message import Message
from dns.rdata import Rdata
from dns.rdatatype import DNSKEY, DS, RRSIG, SOA, RdataType
from dns.rdtypes.ANY.DNSKEY import DNSKEY as Dnskey
from dns.rdtypes.ANY.DS import DS as Ds
from dns.rdtypes.ANY.RRSIG import RRSIG as Rrsig
from dns.rrset import RRset

from .._native import check_signature, ds_data, key_tag
from ..algorithms import algorithm_label
from ..errors import NoAnswer
from ..servers import Server
from .exchange import Question, ask

State = Literal["secure", "insecure", "bogus", "unknown"]
SEP_FLAG = 1
# More than any honest RRset has; bounds the work that one answer can cause.
MAX_SIGNATURES, MAX_KEYS_PER_TAG = 16, 4
CAUSES = {
    "expired": "its signature has expired",
    "not-yet-valid": "its signature is not valid yet",
    "bad": "its signature does not verify",
    "no-key": "no published key made its signature",
}


@dataclass
class KeySummary:
    zone: str
    key_tag: int
    role: str
    algorithm: str
    number: int
    bytes: int
    has_ds: bool


@dataclass
class SignatureSummary:
    name: str
    covers: str
    key_tag: int
    algorithm: str
    number: int
    bytes: int
    result: str


@dataclass
class Link:
    """A zone's keys under its parent's DS, or, as the last link, the answer under those keys."""

    name: str
    kind: Literal["zone", "answer"]
    state: State = "secure"
    detail: str = ""
    keys: list[KeySummary] = field(default_factory=list)
    signatures: list[SignatureSummary] = field(default_factory=list)


def chain_of_trust(resolver: Server, question: Question, anchors: Sequence[Ds]) -> list[Link]:
    """With no anchors, the root's own keys are taken on trust."""

    def fetch(name: dns.name.Name, rdtype: RdataType) -> Message:
        return ask(resolver, Question(name, rdtype, cd=True, tcp=True)).message

    def zone_of(name: dns.name.Name, message: Message) -> dns.name.Name:
        zone = _named_zone(name, message)
        while not zone and name != dns.name.root:
            zone, name = _named_zone(name, fetch(name, SOA)), name.parent()
        return zone or dns.name.root

    walk = _Walk()
    try:
        answer = fetch(question.name, question.rdtype)
        # A DS lives in the parent's zone.
        is_in_parent = question.rdtype == DS and question.name != dns.name.root
        zone = zone_of(question.name.parent() if is_in_parent else question.name, answer)
        cuts = []
        while zone != dns.name.root:
            cuts.append((zone, delegation := _usable(fetch(zone, DS))))
            zone = zone_of(zone.parent(), delegation)

        walk.enter(zone, None, anchors, _usable(fetch(zone, DNSKEY)))
        for zone, delegation in reversed(cuts):
            digests = list(_rrset(delegation, zone, DS) or ())
            walk.enter(zone, delegation, digests, _usable(fetch(zone, DNSKEY)))

        walk.finish(question.name, _usable(answer))
    except NoAnswer as error:
        walk.links.append(Link(str(question.name), "answer", "unknown", f"Unknown: {error}."))
    return walk.links


def is_digest_of(ds: Ds, zone: dns.name.Name, key: Dnskey) -> bool:
    return ds_data(str(zone), _wire(key), ds.digest_type) == _wire(ds)


def _usable(message: Message) -> Message:
    if message.rcode() in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN):
        return message
    rcode, asked = dns.rcode.to_text(message.rcode()), " ".join(map(str, message.question))
    raise NoAnswer(f"even with checking off, the resolver gives {rcode} for {asked}".strip())


class _Walk:
    """Goes down from the root, holding the keys of the zone that it is in."""

    def __init__(self) -> None:
        self.links: list[Link] = []
        self.zone = dns.name.root
        self.keys: dict[Dnskey, int] = {}

    def enter(
        self, zone: dns.name.Name, delegation: Message | None, digests: Sequence[Ds], reply: Message
    ) -> None:
        link = Link(str(zone), "zone")
        parent_fault = self._check_message(delegation, link) if delegation else None

        key_set = _rrset(reply, zone, DNSKEY)
        self.zone, self.keys = zone, {key: key_tag(_wire(key)) for key in key_set or ()}
        vouched = [key for key in self.keys if any(self._matches(key, ds) for ds in digests)]
        link.keys = [self._summary(key, key in vouched) for key in self.keys]
        is_unanchored = not delegation and not digests
        signers = list(self.keys) if is_unanchored else vouched
        own_fault = self._check(key_set, reply, signers, link) if key_set else None

        voucher = "The parent's DS" if delegation else "The trust anchor"
        if parent_fault:
            self._add(link, *parent_fault)
        elif delegation and not digests:
            self._add(link, "insecure", "The parent has no DS for this zone, so trust ends here.")
        elif not signers:
            self._add(link, "bogus", f"{voucher} matches no key of this zone.")
        elif own_fault:
            self._add(link, *own_fault)
        elif is_unanchored:
            self._add(link, "secure", "The root signs its own keys. No trust anchor was compared.")
        else:
            self._add(link, "secure", f"{voucher} matches a key that signs this zone's keys.")

    def finish(self, name: dns.name.Name, answer: Message) -> None:
        link = Link(str(name), "answer")
        fault = self._check_message(answer, link)
        self._add(link, *(fault or ("secure", "Each set of records has a good signature.")))

    def _add(self, link: Link, state: State, detail: str) -> None:
        if self.links and (above := self.links[-1].state) != "secure":
            state, detail = above, "Trust does not reach this far."
        link.state, link.detail = state, detail
        self.links.append(link)

    def _check_message(self, message: Message, link: Link) -> tuple[State, str] | None:
        faults = [
            self._check(rrset, message, list(self.keys), link)
            for rrset in _rrsets(message)
            if rrset.rdtype != RRSIG and self._is_ours(rrset, message)
        ]
        return next(filter(None, faults), None)

    def _is_ours(self, rrset: RRset, message: Message) -> bool:
        """A CNAME may lead into another zone, whose records this chain says nothing of."""
        signers = {rrsig.signer for rrsig in _signatures(message, rrset)}
        return self.zone in signers if signers else rrset.name.is_subdomain(self.zone)

    def _check(
        self, rrset: RRset, message: Message, keys: list[Dnskey], link: Link
    ) -> tuple[State, str] | None:
        """Notes each signature on the link. Any good one will do (RFC 6840 §5.11)."""
        results = set()
        for rrsig in _signatures(message, rrset):
            results.add(result := self._result(rrset, rrsig, keys))
            link.signatures.append(summarise_signature(rrset.name, rrsig, result))
        what = f"{rrset.name} {dns.rdatatype.to_text(rrset.rdtype)}"
        if "good" in results:
            return None
        if "unsupported" in results:
            return "unknown", f"{what}: pqdns does not know the algorithm of its signature."
        cause = next((CAUSES[key] for key in CAUSES if key in results), "it has no signature")
        return "bogus", f"{what}: {cause}."

    def _result(self, rrset: RRset, rrsig: Rrsig, keys: list[Dnskey]) -> str:
        wanted = (rrsig.algorithm, rrsig.key_tag)
        candidates = [key for key in keys if (key.algorithm, self.keys[key]) == wanted]
        data, now = [_wire(record) for record in rrset], int(time.time())
        results = [
            check_signature(str(rrset.name), data, _wire(rrsig), _wire(key), now)
            for key in candidates[:MAX_KEYS_PER_TAG]
        ]
        return "good" if "good" in results else next(iter(results), "no-key")

    def _matches(self, key: Dnskey, ds: Ds) -> bool:
        return ds.key_tag == self.keys[key] and is_digest_of(ds, self.zone, key)

    def _summary(self, key: Dnskey, has_ds: bool) -> KeySummary:
        role = "KSK" if key.flags & SEP_FLAG else "ZSK"
        label = algorithm_label(key.algorithm, key_bytes=len(key.key))
        number = int(key.algorithm)
        return KeySummary(str(self.zone), self.keys[key], role, label, number, len(key.key), has_ds)


def summarise_signature(name: dns.name.Name, rrsig: Rrsig, result: str) -> SignatureSummary:
    size, covers = len(rrsig.signature), dns.rdatatype.to_text(rrsig.type_covered)
    label = algorithm_label(rrsig.algorithm, signature_bytes=size)
    return SignatureSummary(
        str(name), covers, rrsig.key_tag, label, int(rrsig.algorithm), size, result
    )


def _named_zone(name: dns.name.Name, message: Message) -> dns.name.Name | None:
    """The closest zone around the name that the message's signers or SOA mention."""
    zones = [rrset.name for rrset in _rrsets(message) if rrset.rdtype == SOA]
    zones += [sig.signer for rrset in _rrsets(message) if rrset.rdtype == RRSIG for sig in rrset]
    return max((zone for zone in zones if name.is_subdomain(zone)), key=len, default=None)


def _rrsets(message: Message) -> Iterator[RRset]:
    yield from message.answer
    yield from message.authority


def _rrset(message: Message, name: dns.name.Name, rdtype: RdataType) -> RRset | None:
    return message.get_rrset(message.answer, name, dns.rdataclass.IN, rdtype)


def _signatures(message: Message, covered: RRset) -> list[Rrsig]:
    wanted = (covered.name, covered.rdclass, RRSIG, covered.rdtype)
    found = [rrsig for rrset in _rrsets(message) if rrset.full_match(*wanted) for rrsig in rrset]
    return found[:MAX_SIGNATURES]


def _wire(record: Rdata) -> bytes:
    return record.to_wire() or b""

"""What a lookup found, in figures and in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import dns.edns
import dns.flags
import dns.rcode
import dns.rdatatype
from dns.message import Message
from dns.rdtypes.ANY.DS import DS as Ds

from ..servers import Server
from .chain import KeySummary, Link, SignatureSummary, chain_of_trust, summarise_signature
from .exchange import Question, Reply, ask

Verdict = Literal["secure", "insecure", "bogus", "unchecked", "failed"]
# The codes of RFC 8914 that mean a failed validation.
VALIDATION_ERRORS = range(6, 13)


@dataclass
class ExtendedError:
    code: int
    name: str
    text: str


@dataclass
class Record:
    name: str
    ttl: int
    type: str
    data: str


@dataclass
class Lookup:
    name: str
    type: str
    server: str
    rcode: str
    ad: bool
    size: int
    transport: str
    truncated: bool
    milliseconds: float
    verdict: Verdict
    summary: str
    extended_errors: list[ExtendedError]
    records: list[Record]
    signatures: list[SignatureSummary]
    keys: list[KeySummary]
    chain: list[Link]
    raw: str
    dig: str


def lookup(
    server: Server, question: Question, chain_from: Server | None, anchors: Sequence[Ds] = ()
) -> Lookup:
    """`chain_from` is the resolver to fetch the chain of trust from, if it is wanted."""
    reply = ask(server, question)
    message = reply.message
    # Asked last: with checking off, a resolver may cache what it would have refused.
    chain = chain_of_trust(chain_from, question, anchors) if chain_from else []
    errors = [
        ExtendedError(int(error.code), dns.edns.EDECode.to_text(error.code), error.text or "")
        for error in message.extended_errors()
    ]
    verdict = _verdict(question, message, errors, chain)
    zones = [link for link in chain if link.kind == "zone"]
    return Lookup(
        name=str(question.name),
        type=dns.rdatatype.to_text(question.rdtype),
        server=str(server),
        rcode=dns.rcode.to_text(message.rcode()),
        ad=bool(message.flags & dns.flags.AD),
        size=reply.size,
        transport=reply.transport,
        truncated=reply.truncated,
        milliseconds=reply.milliseconds,
        verdict=verdict,
        summary=f"{_outcome(verdict, question, message, chain)} {_journey(question, reply)}",
        extended_errors=errors,
        records=_records(message),
        signatures=_signatures(message, chain),
        keys=zones[-1].keys if zones else [],
        chain=chain,
        raw=message.to_text(),
        dig=question.to_dig(server),
    )


def _verdict(
    question: Question, message: Message, errors: list[ExtendedError], chain: list[Link]
) -> Verdict:
    if message.rcode() not in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN):
        is_explained = any(error.code in VALIDATION_ERRORS for error in errors) or any(
            link.state == "bogus" for link in chain
        )
        return "bogus" if message.rcode() == dns.rcode.SERVFAIL and is_explained else "failed"
    if message.flags & dns.flags.AD:
        return "secure"
    return "unchecked" if question.cd or not question.recurse else "insecure"


def _outcome(verdict: Verdict, question: Question, message: Message, chain: list[Link]) -> str:
    cause = next((link.detail for link in chain if link.state != "secure"), "")
    found = "the answer"
    if message.rcode() == dns.rcode.NXDOMAIN:
        found = "that this name does not exist"
    elif not message.answer:
        found = f"that this name has no {dns.rdatatype.to_text(question.rdtype)} record"
    match verdict:
        case "secure":
            return f"The resolver validated {found}."
        case "insecure":
            if chain and not cause:
                cause = (
                    "The chain of trust is whole, so it lacks the algorithm or does not validate."
                )
            return f"The resolver answered, but did not validate {found}. {cause}".strip()
        case "bogus":
            if chain and not cause:
                cause = (
                    "Each link has a good signature, so it demands more than that, "
                    "as a strict resolver demands a post-quantum one."
                )
            return f"The resolver refused the answer as bogus. {cause}".strip()
        case "unchecked" if question.recurse:
            return "The resolver answered with checking turned off."
        case "unchecked":
            return "The authoritative server answered. It validates nothing."
        case "failed":
            return f"The server answered {dns.rcode.to_text(message.rcode())}."


def _journey(question: Question, reply: Reply) -> str:
    size = f"{reply.size:,} bytes"
    if reply.truncated:
        limit = "the buffer" if reply.size > question.bufsize else "what the server sends over UDP"
        return f"The reply's {size} were more than {limit}, so it was asked again over TCP."
    return (
        f"The reply's {size} came {'over TCP, as asked' if question.tcp else 'in one UDP packet'}."
    )


def _records(message: Message) -> list[Record]:
    return [
        Record(str(rrset.name), rrset.ttl, dns.rdatatype.to_text(rrset.rdtype), record.to_text())
        for rrset in message.answer
        if rrset.rdtype != dns.rdatatype.RRSIG
        for record in rrset
    ]


def _signatures(message: Message, chain: list[Link]) -> list[SignatureSummary]:
    """Those that this very answer carried, with the chain's result for each."""
    in_chain = chain[-1].signatures if chain else []
    checked = {(s.name, s.covers, s.number, s.key_tag): s.result for s in in_chain}
    carried = [
        summarise_signature(rrset.name, rrsig, "unchecked")
        for rrset in (*message.answer, *message.authority)
        if rrset.rdtype == dns.rdatatype.RRSIG
        for rrsig in rrset
    ]
    for each in carried:
        each.result = checked.get((each.name, each.covers, each.number, each.key_tag), each.result)
    return carried

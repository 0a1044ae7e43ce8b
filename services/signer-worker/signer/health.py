"""Asks our recursor whether a zone gives what its case expects."""

import random
from dataclasses import dataclass, field

import dns.flags
import dns.name
import dns.rcode
import dns.rdatatype

from pqdns.lookup import NoAnswer, Question, ask
from pqdns.lookup.exchange import Reply
from webapp.hosts import ours

from .catalogue import Plan, Probe

REFUSED = "refused with SERVFAIL"


@dataclass(frozen=True)
class Client:
    description: str
    tcp: bool
    knows_dnssec: bool


# TCP first: if the recursor is down, that fails at once.
CLIENTS = (
    Client("over TCP", tcp=True, knows_dnssec=True),
    Client("over UDP", tcp=False, knows_dnssec=True),
    Client("without AD or DO", tcp=False, knows_dnssec=False),
)


@dataclass
class Finding:
    problem: str = ""
    answer_bytes: dict[str, int] = field(default_factory=dict)


def check(plan: Plan) -> Finding:
    resolver = ours("resolver")
    origin, finding = dns.name.from_text(plan.name), Finding()
    try:
        for probe in plan.probes:
            name, rdtype = (
                dns.name.from_text(probe.name, origin),
                dns.rdatatype.from_text(probe.type),
            )
            for client in CLIENTS:
                aware = client.knows_dnssec
                question = Question(_mixed_case(name), rdtype, do=aware, ad=aware, tcp=client.tcp)
                reply = ask(resolver, question)
                if (found := _found(reply, probe, client)) != _expected(plan, client):
                    asked = f"{name} {probe.type}, asked {client.description}"
                    return Finding(f"Expected {plan.case.expect}, but {asked}, is {found}.")
                if probe.size_as and aware:
                    finding.answer_bytes[probe.size_as] = reply.size
        # SERVFAIL from a zone that is down must not pass for bogus.
        unchecked = ask(resolver, Question(origin, dns.rdatatype.SOA, cd=True))
    except NoAnswer as error:
        return Finding(f"It cannot be checked: {error}.")
    return finding if unchecked.message.answer else Finding("Its server does not answer for it.")


def _expected(plan: Plan, client: Client) -> str:
    if plan.case.expect == "bogus":
        return REFUSED
    # A client that asks for no AD gets none, so secure and insecure look the same to it.
    return plan.case.expect if client.knows_dnssec else "answered"


def _found(reply: Reply, probe: Probe, client: Client) -> str:
    message = reply.message
    rcode = dns.rcode.to_text(message.rcode())
    types = {dns.rdatatype.to_text(rrset.rdtype) for rrset in message.answer} - {"RRSIG"}
    if rcode == "SERVFAIL":
        return REFUSED
    if rcode != probe.rcode or types != probe.answer:
        return f"{rcode} with {' and '.join(sorted(types)) or 'no records'}"
    if not client.knows_dnssec:
        return "answered"
    return "secure" if message.flags & dns.flags.AD else "insecure"


def _mixed_case(name: dns.name.Name) -> dns.name.Name:
    return dns.name.from_text("".join(random.choice((c.lower(), c.upper())) for c in str(name)))

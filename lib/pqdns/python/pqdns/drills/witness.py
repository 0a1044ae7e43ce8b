"""Asks a resolver about a drill's zone, as its clients would."""

import secrets
from collections import Counter
from dataclasses import replace

import dns.name
import dns.rdatatype

from ..errors import NoAnswer
from ..lookup import Question, lookup
from ..servers import Server

OUTCOMES = ("secure", "insecure", "bogus", "failed")


def seconds_between_looks(ttl: int) -> float:
    return min(max(ttl / 10, 1), 60)


def look(resolver: Server, zone: str) -> Counter[str]:
    """Two names that stay cached, and a new one, whose denial meets whatever keys are cached."""
    asked = [("www", "A"), ("@", "TXT"), (f"x{secrets.token_hex(4)}", "A")]
    origin = dns.name.from_text(zone)
    return Counter(
        outcome(
            resolver,
            Question(dns.name.from_text(name, origin), dns.rdatatype.from_text(rdtype), do=False),
        )
        for name, rdtype in asked
    )


def outcome(resolver: Server, question: Question) -> str:
    try:
        verdict = lookup(resolver, question, None).verdict
        if verdict == "failed":
            # Not every resolver says why, but only bogus data appears with checking off.
            unchecked = lookup(resolver, replace(question, cd=True), None)
            return "bogus" if unchecked.rcode in ("NOERROR", "NXDOMAIN") else "failed"
    except NoAnswer:
        return "failed"
    return verdict

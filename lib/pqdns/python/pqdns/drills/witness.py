"""Asks a resolver about a drill's zone, as its clients would."""

import secrets
from collections import Counter
from dataclasses import replace

from ..errors import NoAnswer
from ..lookup import Question, lookup
from ..servers import Server


def seconds_between_looks(ttl: int) -> float:
    return min(max(ttl / 10, 1), 60)


def look(resolver: Server, zone: str) -> Counter[str]:
    """Two names that stay cached, and a new one, whose denial meets whatever keys are cached."""
    asked = [(f"www.{zone}", "A"), (zone, "TXT"), (f"x{secrets.token_hex(4)}.{zone}", "A")]
    found = [outcome(resolver, Question.from_text(*each, do=False)) for each in asked]
    # On another root, a resolver would give a secure denial of the whole zone.
    is_blind = any(rcode == "NXDOMAIN" for _, rcode in found[:2])
    return Counter("failed" if is_blind else verdict for verdict, _ in found)


def outcome(resolver: Server, question: Question) -> tuple[str, str | None]:
    """One of OUTCOMES, and the rcode."""
    try:
        found = lookup(resolver, question, None)
        if found.verdict != "failed":
            return found.verdict, found.rcode
        # Not every resolver says why, but only bogus data appears with checking off.
        unchecked = lookup(resolver, replace(question, cd=True), None)
    except NoAnswer:
        return "failed", None
    return "bogus" if unchecked.rcode in ("NOERROR", "NXDOMAIN") else "failed", found.rcode

"""What a drill can be. Apart from the engine, so that the command's help loads little."""

from typing import NamedTuple

# For each kind, with its default first. The last two carry on with a dual drill's zone.
METHODS = {
    "zsk": ("pre-publish",),
    "ksk": ("double-signature", "double-ds"),
    "csk": ("pre-publish",),
    "algorithm": ("conservative", "liberal"),
    "dual": ("conservative",),
    "finish": ("conservative",),
    "undo": ("conservative",),
}
SEQUELS = ("finish", "undo")
ORDERS = ("pause", "resume", "step", "rollback")
OUTCOMES = ("secure", "insecure", "bogus", "failed")
UNDER_WAY = ("running", "paused")
# Knot Resolver keeps nothing for less than five seconds, and no resolver for more than a week.
TTLS = range(5, 7 * 86_400 + 1)


class Mistake(NamedTuple):
    title: str
    rule: str


MISTAKES = {
    "early-ds": Mistake(
        "Mistake: replace the DS before the new key is published",
        "Replace a DS only when its key has been published for a DNSKEY TTL (RFC 7583 §3.3.1).",
    ),
    "early-key-removal": Mistake(
        "Mistake: withdraw the old key while the parent lists only its DS",
        "Withdraw a key only when its DS has been gone for a DS TTL (RFC 7583 §3.3.1).",
    ),
    "missing-signatures": Mistake(
        "Mistake: leave one RRset unsigned",
        "Sign every RRset with each algorithm of the DNSKEY set (RFC 4035 §2.2).",
    ),
    "expired": Mistake(
        "Mistake: serve signatures that ended two days ago",
        "Renew a signature at least a TTL before it ends (RFC 6781 §4.4.1).",
    ),
}

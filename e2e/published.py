"""The zones as docs/zones.md promises them, written out apart from the worker's own data."""

from typing import NamedTuple

from pqdns import ALGORITHMS

# For our recursor, and for a resolver that lacks the algorithm.
CASES = {
    "valid": ("secure", "insecure"),
    "nsec3": ("secure", "insecure"),
    "live": ("secure", "insecure"),
    "frag": ("secure", "insecure"),
    "badsig": ("bogus", "insecure"),
    "expired": ("bogus", "insecure"),
    "nosig": ("bogus", "insecure"),
}
DUAL_CASES = {
    "dual": ("secure", "secure"),
    "dual-badpq": ("secure", "secure"),
    "dual-badclassic": ("secure", "bogus"),
    "downgrade": ("secure", "secure"),
}
BASIC = [
    ("", "SOA", "NOERROR", ["SOA"]),
    ("", "NS", "NOERROR", ["NS"]),
    ("", "TXT", "NOERROR", ["TXT"]),
    ("www.", "A", "NOERROR", ["A"]),
    ("www.", "TXT", "NOERROR", []),
    ("absent.", "A", "NXDOMAIN", []),
    ("a.b.www.", "A", "NXDOMAIN", []),
]
RICH = [
    ("www.", "AAAA", "NOERROR", ["AAAA"]),
    ("alias.", "A", "NOERROR", ["CNAME", "A"]),
    ("x.wild.", "TXT", "NOERROR", ["TXT"]),
    ("y.z.wild.", "A", "NOERROR", ["A"]),
    ("q.wild.", "AAAA", "NOERROR", []),
    ("a.b.ent.", "TXT", "NOERROR", ["TXT"]),
    ("b.ent.", "TXT", "NOERROR", []),
    ("ent.", "A", "NOERROR", []),
    ("c.ent.", "A", "NXDOMAIN", []),
]


class Zone(NamedTuple):
    name: str
    algorithm: str | None
    number: int | None
    case: str
    expect: str
    expect_of_stock: str

    @property
    def questions(self):
        asked = BASIC + RICH if self.case in ("valid", "nsec3", "live", "frag", "dual") else BASIC
        return [(prefix + self.name, *rest) for prefix, *rest in asked]


ZONES = [
    Zone(
        f"{row.name}{'' if case == 'valid' else f'-{case}'}.pq.example.",
        row.name,
        row.number,
        case,
        ours,
        without if row.post_quantum else ours,
    )
    for row in ALGORITHMS
    for case, (ours, without) in (CASES | DUAL_CASES if row.post_quantum else CASES).items()
    if not (case == "live" and row.name.startswith("slhdsa"))
] + [Zone("unsigned.pq.example.", None, None, "unsigned", "insecure", "insecure")]

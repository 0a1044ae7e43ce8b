"""The zones of one run, and the questions that can be asked of them. The worker makes the zones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, cast

from ..algorithms import ALGORITHMS, algorithm_named

CLASSICAL = "p256"
# The edge looks for a secret of this length at the start of a label.
SECRET_LENGTH = 12
# One lost packet can fail a zone for a minute, so a second try needs another zone.
COPIES = 3
# The sizes of the ladder's answers. The last can only come over TCP.
RUNGS = (512, 1232, 1452, 2048, 4096, 8192)

Role = Literal[
    "reference",
    "broken-reference",
    "broken-for-plain-clients",
    "unsigned",
    "unknown-algorithm",
    "ladder",
    "valid",
    "broken",
    "padded",
    "dual",
    "dual-badpq",
    "dual-badclassic",
    "downgrade",
]
DUAL_ROLES: tuple[Role, ...] = ("dual", "dual-badpq", "dual-badclassic", "downgrade")
TITLES: dict[Role, str] = {
    "reference": "the p256 control",
    "broken-reference": "the broken p256 control",
    "broken-for-plain-clients": "a broken p256 zone, without asking for AD",
    "unsigned": "the unsigned control",
    "unknown-algorithm": "the small zone of an unassigned algorithm",
    "ladder": "the ladder of sizes",
    "valid": "the valid {} zone",
    "broken": "the broken {} zone",
    "padded": "the p256 control of {}’s size",
    "dual": "the dual zone of {}",
    "dual-badpq": "the dual zone with {} broken",
    "dual-badclassic": "the dual zone of {} with p256 broken",
    "downgrade": "the dual zone with {} stripped",
}


class Part(NamedTuple):
    """One zone of a kit."""

    role: Role
    algorithm: str = CLASSICAL
    copy: int = 0

    @property
    def is_standing(self) -> bool:
        """All runs share it: it is too slow to sign for each, or is only for a side finding."""
        is_slow = not algorithm_named(self.algorithm).signs_online
        return self.role in DUAL_ROLES or (is_slow and self.role != "padded")

    @property
    def title(self) -> str:
        return TITLES[self.role].format(self.algorithm)


def _parts() -> Iterator[Part]:
    for copy in range(COPIES):
        yield from (Part("reference", copy=copy), Part("broken-reference", copy=copy))
    yield from (Part("broken-for-plain-clients"), Part("unsigned"))
    yield from (Part("unknown-algorithm"), Part("ladder"))
    for row in ALGORITHMS:
        yield from (Part("valid", row.name), Part("broken", row.name), Part("padded", row.name))
        if row.post_quantum and row.signs_online:
            yield from (Part(role, row.name) for role in DUAL_ROLES)


PARTS = tuple(_parts())
FRESH = {part: n for n, part in enumerate(part for part in PARTS if not part.is_standing)}
STANDING = tuple(part for part in PARTS if part not in FRESH)


class Question(NamedTuple):
    part: Part
    # "answer" has one signature. "denial" has three, and so has "alias", which a browser can ask
    # because it resolves. On the ladder, the step is a size.
    step: str = "answer"

    @classmethod
    def from_id(cls, text: str) -> Self:
        role, algorithm, copy, step = text.split(".")
        return cls(Part(cast(Role, role), algorithm, int(copy)), step)

    @property
    def id(self) -> str:
        return ".".join(map(str, (*self.part, self.step)))

    @property
    def title(self) -> str:
        asked = {"answer": "an address", "denial": "a missing name", "alias": "a wildcard alias"}
        return f"{asked.get(self.step, f'{self.step} bytes')} in {self.part.title}"


def parent_of_kits(domain: str) -> str:
    return f"probe.{domain}"


@dataclass(frozen=True)
class Kit:
    domain: str
    secret: str

    def zone(self, part: Part) -> str:
        """Short, because every signature carries it."""
        label = f"{self.secret}{FRESH[part]:02x}" if part in FRESH else "-".join(part[1::-1])
        return f"{label}.{parent_of_kits(self.domain)}"

    def name(self, question: Question) -> str:
        part, step = question
        if part in FRESH:
            inner = {"answer": "www", "denial": "x", "alias": "x.alias"}.get(step, f"b{step}")
            return f"{inner}.{self.zone(part)}"
        # A standing zone's wildcard leaves no name missing, so the ordinary zone gives the denial.
        zone = f"{part.algorithm}.{self.domain}" if step == "denial" else self.zone(part)
        return f"{self.secret}.{zone}"

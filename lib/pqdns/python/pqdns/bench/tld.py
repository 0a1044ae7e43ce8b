"""An unsigned zone shaped like a TLD, and questions to ask of it."""

import random
import string
from dataclasses import dataclass

SHARE_WITH_DS = 0.6
HOSTERS = 50
NAME_LENGTHS = (4, 16)


@dataclass
class Tld:
    origin: str
    text: str
    children: list[str]

    @classmethod
    def make(cls, origin: str, delegations: int, seed: int = 1) -> "Tld":
        rng, labels = random.Random(seed), set[str]()
        while len(labels) < delegations:
            labels.add(_label(rng))
        lines = ["$TTL 3600", "@ SOA ns hostmaster 1 3600 600 604800 3600", "@ NS ns.example."]
        for label in sorted(labels):
            hoster = rng.randrange(HOSTERS)
            lines += (f"{label} NS ns{number}.hoster{hoster}.example." for number in (1, 2))
            if rng.random() < SHARE_WITH_DS:
                lines.append(f"{label} DS {rng.randrange(1 << 16)} 13 2 {rng.randbytes(32).hex()}")
        children = [f"{label}.{origin}" for label in sorted(labels)]
        return cls(origin, "\n".join(lines) + "\n", children)

    def referrals(self, rng: random.Random) -> list[str]:
        return [f"www.{child}" for child in rng.sample(self.children, len(self.children))]

    def missing_names(self, rng: random.Random, count: int) -> list[str]:
        """Of the same lengths as the real ones. A digit keeps them from being real."""
        return [f"{_label(rng)[:-1]}{rng.randrange(10)}.{self.origin}" for _ in range(count)]


def _label(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(*NAME_LENGTHS)))

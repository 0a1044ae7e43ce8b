"""Joins each question of the client's with the exchanges that it caused, and says how it ended."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from ..sizes import SAFE_UDP_BYTES
from .evidence import Attempt, Evidence, Exchange
from .kit import FRESH, Question, Role
from .plan import PROMPT_MS

# A control's answer can differ by this much from the one that it stands for.
SIZE_TOLERANCE = 100
OUR_LIMITS = ("budget", "busy", "unproved")
SHOULD_RESOLVE: tuple[Role, ...] = ("reference", "unsigned", "ladder", "valid", "padded")

Fate = Literal[
    "resolved",
    # All that was asked of us arrived, and the resolver failed it at once.
    "refused",
    # An answer was truncated, and never fetched over TCP.
    "truncated",
    # The last that we sent was a datagram larger than any that is known to have arrived.
    "datagram",
    # We held an answer back, or gave it late.
    "ours",
    # Nothing reached us.
    "unseen",
    # As after a lost packet.
    "unexplained",
]


@dataclass
class Trace:
    question: Question
    name: str
    attempt: Attempt
    exchanges: list[Exchange]

    @cached_property
    def last_words(self) -> list[Exchange]:
        """The last exchange for each name and type."""
        return list({(each.name, each.type): each for each in self.exchanges}.values())

    @property
    def final(self) -> Exchange | None:
        """The exchange that carried the answer itself."""
        return next((e for e in self.last_words if (e.name, e.type) == (self.name, "A")), None)

    @property
    def saw_keys(self) -> bool:
        return any(each.type == "DNSKEY" for each in self.exchanges)

    @property
    def repeated_datagrams(self) -> list[Exchange]:
        return [e for e in self.exchanges if is_large_datagram(e) and e not in self.last_words]

    @property
    def longest_silence_ms(self) -> int:
        times = sorted(at for each in self.exchanges for at in (each.at_ms, each.replied_ms))
        unaccounted = self.attempt.milliseconds - (times[-1] - times[0] if times else 0)
        return max([unaccounted, *(later - earlier for earlier, later in pairwise(times))])


def is_large_datagram(exchange: Exchange) -> bool:
    is_whole = exchange.transport == "udp" and not exchange.cut
    return is_whole and (exchange.bytes or 0) > SAFE_UDP_BYTES


class Traces:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.all = {
            question: Trace(question, evidence.kit.name(question), attempt, [])
            for question, attempt in evidence.attempts.items()
        }
        by_top: dict[str, list[Trace]] = defaultdict(list)
        for trace in self.all.values():
            by_top[self._top(trace.name)].append(trace)
        # By name, never by address: a farm of resolvers asks from many.
        for exchange in sorted(evidence.exchanges, key=lambda each: each.at_ms):
            if candidates := by_top.get(self._top(exchange.name)):
                _closest(candidates, exchange.name).exchanges.append(exchange)

    def in_role(self, *roles: Role) -> list[Trace]:
        return [trace for trace in self.all.values() if trace.question.part.role in roles]

    def fate(self, trace: Trace) -> Fate:
        if trace.attempt.resolved:
            return "resolved"
        if not trace.exchanges:
            return "unseen"
        if any(_is_our_doing(each) for each in trace.last_words):
            return "ours"
        if any(each.cut for each in trace.last_words):
            return "truncated"
        doubtful = self.largest_over_udp + SIZE_TOLERANCE
        if any(is_large_datagram(e) and (e.bytes or 0) > doubtful for e in trace.last_words):
            return "datagram"
        is_prompt = trace.attempt.outcome == "failed" and trace.longest_silence_ms < PROMPT_MS
        return "refused" if is_prompt else "unexplained"

    @cached_property
    def arrived(self) -> list[Exchange]:
        """The answers that the resolver is known to have received."""
        finals = (trace.final for trace in self.all.values() if trace.attempt.resolved)
        return [each for each in finals if each and not each.cut]

    @cached_property
    def largest_over_udp(self) -> int:
        return max((e.bytes or 0 for e in self.arrived if e.transport == "udp"), default=0)

    @cached_property
    def saw_tcp(self) -> bool:
        return any(each.transport == "tcp" for each in self.evidence.exchanges)

    def count(self, fate: Fate) -> int:
        return sum(self.fate(trace) == fate for trace in self.in_role(*SHOULD_RESOLVE))

    @cached_property
    def is_lossy(self) -> bool:
        """Something failed that should not have, with no cause to be seen."""
        return any(
            self.fate(trace) == "unexplained"
            or (self.fate(trace) == "unseen" and trace.question.part in FRESH)
            for trace in self.in_role(*SHOULD_RESOLVE)
        )

    def _top(self, name: str) -> str:
        """The name from its secret label on."""
        return name[name.find(self.evidence.kit.secret) :]


def _closest(traces: list[Trace], name: str) -> Trace:
    """What serves several questions, such as the keys, goes to the first of them."""
    labels = name.split(".")[::-1]

    def rank(trace: Trace) -> tuple[int, int]:
        pairs = zip(labels, trace.name.split(".")[::-1], strict=False)
        return -sum(ours == theirs for ours, theirs in pairs), trace.attempt.started_ms

    return min(traces, key=rank)


def _is_our_doing(exchange: Exchange) -> bool:
    is_late = exchange.replied_ms - exchange.at_ms >= PROMPT_MS
    return is_late or exchange.cut in OUR_LIMITS or exchange.rcode not in ("NOERROR", "NXDOMAIN")

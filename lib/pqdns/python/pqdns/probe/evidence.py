"""What the two ends saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from .kit import Kit, Question

Client = Literal["command", "browser"]
# "resolved" is the right answer, which for a missing name is NXDOMAIN. "wrong" is any other answer.
Outcome = Literal["resolved", "failed", "wrong", "timeout", "unreachable"]


@dataclass(frozen=True)
class Attempt:
    """One question, as the client saw it. Times are from the start of the run."""

    outcome: Outcome
    started_ms: int
    milliseconds: int
    ad: bool = False
    detail: str = ""

    @property
    def resolved(self) -> bool:
        return self.outcome == "resolved"


@dataclass(frozen=True)
class Exchange:
    """One query of the resolver's, as services/edge/src/runs.rs notes it."""

    at_ms: int
    replied_ms: int
    address: str
    server: str
    name: str
    type: str
    transport: str
    buffer: int | None
    cookie: str
    rcode: str
    bytes: int | None
    cut: str | None
    exceeded_mtu: int | None


@dataclass(frozen=True)
class Evidence:
    kit: Kit
    client: Client
    algorithms: Sequence[str]
    attempts: Mapping[Question, Attempt]
    exchanges: Sequence[Exchange] = ()
    # False if the edge lost the run, or was asked more than it notes.
    is_whole: bool = True

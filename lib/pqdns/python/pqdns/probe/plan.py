"""What to ask next. Small answers go first, since failures can turn a resolver against a server."""

from collections.abc import Callable, Iterator

from ..algorithms import algorithm_named
from .evidence import Attempt, Evidence
from .kit import COPIES, DUAL_ROLES, FRESH, RUNGS, STANDING, Part, Question, Role

# A resolver that refuses an answer says so at once. One that lost a packet waits longer than this.
PROMPT_MS = 1000


def due(evidence: Evidence) -> list[Question]:
    """The run is over when there is none."""
    if not any(attempt.resolved for attempt in _tries(evidence, "reference")):
        return _unasked(evidence, _until(evidence, "reference", lambda attempt: attempt.resolved))
    wanted = list(controls(evidence))
    for algorithm in sorted(evidence.algorithms, key=_bulk):
        wanted += of_algorithm(evidence, algorithm)
    wanted += ladder()
    return _unasked(evidence, iter(wanted)) or _unasked(evidence, of_dual_zones(evidence))


def controls(evidence: Evidence) -> Iterator[Question]:
    yield from _until(evidence, "broken-reference", _is_decisive)
    yield Question(Part("unsigned"))
    yield Question(Part("unknown-algorithm"))
    if evidence.client == "command":
        yield Question(Part("broken-for-plain-clients"))


def ladder() -> list[Question]:
    return [Question(Part("ladder"), str(size)) for size in RUNGS]


def of_algorithm(evidence: Evidence, algorithm: str) -> Iterator[Question]:
    """The valid zone step by step; then its broken twin or, if a step fails, its size control."""
    valid = Part("valid", algorithm)
    first = "answer" if valid in FRESH else "alias"
    largest = "denial" if evidence.client == "command" else "alias"
    for step in dict.fromkeys((first, largest)):
        yield Question(valid, step)
        if not (attempt := evidence.attempts.get(Question(valid, step))):
            return
        if not attempt.resolved:
            yield Question(Part("padded", algorithm), step)
            return
    yield Question(Part("broken", algorithm), first)


def of_dual_zones(evidence: Evidence) -> Iterator[Question]:
    """Of one algorithm that gets through: if there is one, one that the resolver validates."""
    twins = {
        question.part.algorithm: attempt
        for question, attempt in evidence.attempts.items()
        if question.part.role == "broken"
    }
    fit = [part.algorithm for part in STANDING if part.role == "dual" and part.algorithm in twins]
    # Their answers are the largest, and one more timeout is too much to pay for a side finding.
    if fit and all(attempt.outcome != "timeout" for attempt in _tries(evidence, "valid")):
        algorithm = min(fit, key=lambda name: twins[name].resolved)
        intact, *flawed = (Question(Part(role, algorithm), "alias") for role in DUAL_ROLES)
        yield intact
        if (attempt := evidence.attempts.get(intact)) and attempt.resolved:
            yield from flawed


def _unasked(evidence: Evidence, questions: Iterator[Question]) -> list[Question]:
    return [question for question in questions if question not in evidence.attempts]


def _tries(evidence: Evidence, role: Role) -> list[Attempt]:
    return [attempt for asked, attempt in evidence.attempts.items() if asked.part.role == role]


def _until(
    evidence: Evidence, role: Role, is_enough: Callable[[Attempt], bool]
) -> Iterator[Question]:
    for copy in range(COPIES):
        yield (question := Question(Part(role, copy=copy)))
        if not (attempt := evidence.attempts.get(question)) or is_enough(attempt):
            return


def _is_decisive(attempt: Attempt) -> bool:
    return attempt.resolved or (attempt.outcome == "failed" and attempt.milliseconds < PROMPT_MS)


def _bulk(algorithm: str) -> int:
    row = algorithm_named(algorithm)
    return max(3 * row.signature_bytes, 2 * row.public_key_bytes + row.signature_bytes)

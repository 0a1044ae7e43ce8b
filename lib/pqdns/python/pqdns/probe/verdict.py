"""The verdict on one algorithm.

A lost packet can make anything fail, but can make nothing resolve. So an answer is taken as proof,
while a failure counts only if the edge's records or a control explain it.
"""

from typing import Literal, NamedTuple

from . import plan
from .kit import COPIES, FRESH
from .traces import SIZE_TOLERANCE, Fate, Trace, Traces, is_large_datagram

Verdict = Literal[
    "validates",
    "insecure",
    "not-validating",
    "breaks-on-size",
    "breaks-on-algorithm",
    "false-ad",
    "inconclusive",
]
# So many zones must fail in one way before the path, and not chance, takes the blame.
ENOUGH_FAILURES = 3
DOUBTS: dict[Fate, str] = {
    "refused": "was refused",
    "truncated": "was truncated and not fetched over TCP",
    "datagram": "was sent in a large datagram that may have been lost",
    "ours": "was held back by our own limits or servers, which is no fault of the resolver",
    "unseen": "failed without reaching our servers",
    "unexplained": "failed as if a packet had been lost",
}


class Judgement(NamedTuple):
    verdict: Verdict
    cause: str
    # A key of advice.toml.
    problem: str | None = None


def judge(traces: Traces, algorithm: str) -> Judgement:
    if obstacle := _obstacle(traces):
        return _inconclusive(obstacle)
    *valid, last = (traces.all[each] for each in plan.of_algorithm(traces.evidence, algorithm))
    for trace in (*traces.in_role("unsigned", "broken-reference"), last):
        if trace.attempt.ad and trace.attempt.resolved and trace.question.part.role != "padded":
            cause = f"It sets AD on {trace.question.part.title}, which no validator would."
            return Judgement("false-ad", cause, "false-ad")
    if last.question.part.role == "padded":
        return _of_failure(traces, valid[-1], last)
    if spared := _spared_by_our_limit(traces, valid):
        return spared
    if last.attempt.resolved:
        return _of_accepted_twin(traces, valid[0])
    return _of_failed_twin(traces, valid[0], last)


def validates_p256(traces: Traces) -> bool | None:
    broken = traces.in_role("broken-reference")
    if any(trace.attempt.resolved for trace in broken):
        return False
    always_fails = [trace.attempt.outcome for trace in broken] == ["failed"] * COPIES
    is_refused = any(traces.fate(trace) == "refused" for trace in broken)
    return True if is_refused or (always_fails and not traces.is_lossy) else None


def loses_datagrams(traces: Traces) -> bool:
    return traces.count("datagram") >= ENOUGH_FAILURES and not traces.is_lossy


def lacks_tcp(traces: Traces) -> bool:
    # In a standing zone, a resolver can fail on keys that bear no name of this run's.
    unseen = sum(traces.fate(trace) == "unseen" for trace in traces.in_role("valid"))
    truncated = traces.count("truncated")
    return not traces.saw_tcp and truncated + min(unseen, 1) >= ENOUGH_FAILURES


def _obstacle(traces: Traces) -> str | None:
    """What stands in the way of any verdict."""
    if not traces.evidence.is_whole:
        return "Our own record of this run is not whole, so try again"
    last = max(traces.in_role("reference"), key=lambda trace: trace.question.part.copy)
    attempt, is_browser = last.attempt, traces.evidence.client == "browser"
    if attempt.resolved:
        return None if last.exchanges else "The p256 control resolved without reaching our servers"
    if attempt.outcome == "unreachable":
        return f"The resolver cannot be reached: {attempt.detail}"
    if last.exchanges and is_browser:
        return "The resolver asked for the p256 control, but the browser never connected to it"
    if last.exchanges:
        return f"Even the p256 control fails ({attempt.detail}), though it reached our servers"
    if is_browser:
        return "The p256 control never reached our servers: the resolver cannot see this test bed"
    if attempt.outcome == "timeout":
        return "The resolver does not answer, and the p256 control never reached our servers"
    return f"The resolver answers {attempt.detail}, and the p256 control never reached our servers"


def _of_failure(traces: Traces, valid: Trace, control: Trace) -> Judgement:
    fate, control_fate = traces.fate(valid), traces.fate(control)
    if valid.attempt.outcome == "wrong" or "ours" in (fate, control_fate):
        return _doubt(traces, control if control_fate == "ours" else valid)
    if control_fate == "resolved":
        return _of_lone_failure(traces, valid, control)

    same = "and a p256 control of that size fails too"
    if control_fate == "truncated" and lacks_tcp(traces):
        cut = next(each for t in (valid, control) for each in t.last_words if each.cut)
        cause = (
            f"An answer of {cut.bytes:,} bytes was truncated and never fetched over TCP, {same}."
        )
        return Judgement("breaks-on-size", cause, "tcp")
    if fate == control_fate == "datagram" and loses_datagrams(traces):
        size = max(each.bytes or 0 for each in valid.last_words if is_large_datagram(each))
        cause = f"An answer of {size:,} bytes was sent over UDP and did not get through, {same}."
        return Judgement("breaks-on-size", cause, "fragments")
    size = max((each.bytes or 0 for each in valid.exchanges), default=0)
    is_largest = all((each.bytes or 0) < size for each in traces.arrived)
    if fate == control_fate == "refused" and is_largest and not traces.is_lossy:
        cause = f"An answer of {size:,} bytes was delivered but not accepted, {same}."
        return Judgement("breaks-on-size", cause, "size-limit")
    return _doubt(traces, valid)


def _of_lone_failure(traces: Traces, valid: Trace, control: Trace) -> Judgement:
    fails_unknown = any(traces.fate(t) == "refused" for t in traces.in_role("unknown-algorithm"))
    fate, is_standing = traces.fate(valid), valid.question.part not in FRESH
    if fate == "datagram" and any(each.cut == "unproved" for each in control.exchanges):
        return _inconclusive(
            "Its answer seems lost in fragments, but our limit on large UDP answers sent its "
            "control over TCP, so probe this algorithm alone"
        )
    # In a standing zone, the resolver may give up at the DS, or recall an earlier refusal.
    is_refused = fate == "refused" or (
        fate == "unseen" and is_standing and fails_unknown and valid.attempt.outcome == "failed"
    )
    if not is_refused or (traces.is_lossy and (is_standing or not fails_unknown)):
        return _doubt(traces, valid)
    reach = "as is an unassigned algorithm" if fails_unknown else "though an unassigned one is not"
    cause = f"A p256 control of the same size resolves, but this algorithm is refused, {reach}."
    return Judgement("breaks-on-algorithm", cause, "algorithm")


def _spared_by_our_limit(traces: Traces, valid: list[Trace]) -> Judgement | None:
    """Where fragments break a resolver, an answer that we sent to TCP instead proves nothing."""
    lost = [
        each.bytes or 0
        for trace in traces.all.values()
        if traces.fate(trace) == "datagram"
        for each in trace.last_words
        if is_large_datagram(each)
    ]
    spared = [e.bytes or 0 for trace in valid for e in trace.exchanges if e.cut == "unproved"]
    has_recovered = any(t.attempt.resolved and t.repeated_datagrams for t in traces.all.values())
    if lost and spared and not has_recovered and max(spared) + SIZE_TOLERANCE > min(lost):
        return _inconclusive(
            "It resolved over TCP only because our limit on large UDP answers was reached, "
            "so probe this algorithm alone"
        )
    return None


def _of_accepted_twin(traces: Traces, valid: Trace) -> Judgement:
    match validates_p256(traces):
        case False:
            cause = "It accepts broken signatures, even of p256, so it validates nothing."
            return Judgement("not-validating", cause, "validation-off")
        case None:
            return _doubt(traces, traces.in_role("broken-reference")[-1])
    if valid.attempt.ad:
        return _inconclusive("It sets AD on the valid zone, and yet resolves the broken one")
    return Judgement(
        "insecure",
        "It validates p256 but treats this algorithm as unsigned, "
        "which is right for one that it does not know.",
    )


def _of_failed_twin(traces: Traces, valid: Trace, twin: Trace) -> Judgement:
    fate, has_ad = traces.fate(twin), valid.attempt.ad
    # No resolver can validate a fresh zone without fetching its keys.
    could_validate = (
        valid.saw_keys if twin.question.part in FRESH else has_ad or not traces.is_lossy
    )
    is_refused = fate == "refused" or (
        has_ad and fate == "unexplained" and twin.attempt.outcome == "failed"
    )
    if not (is_refused and could_validate):
        return _doubt(traces, twin)
    return Judgement("validates", "The valid zone resolves, and its broken twin is refused.")


def _doubt(traces: Traces, trace: Trace) -> Judgement:
    asked, fate = f"The question for {trace.question.title}", traces.fate(trace)
    if trace.attempt.outcome == "wrong":
        return _inconclusive(f"{asked} got an answer that is not ours ({trace.attempt.detail})")
    rest = "" if fate == "ours" else ", but the controls do not settle why"
    return _inconclusive(f"{asked} {DOUBTS[fate]}{rest}")


def _inconclusive(cause: str) -> Judgement:
    return Judgement("inconclusive", f"{cause}.")

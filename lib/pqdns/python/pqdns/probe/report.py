"""A run's report, as it is stored and downloaded. docs/probe.md describes the format."""

import ipaddress
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from . import plan
from .evidence import Evidence, Exchange
from .findings import TITLES, delay_ms, findings
from .kit import FRESH, Question
from .traces import Trace, Traces
from .verdict import Judgement, judge

FORMAT = 1
NETWORK_BITS = {4: 24, 6: 48}
CUT_BECAUSE = {
    "buffer": "over its buffer",
    "limit": "over 4,096",
    "unproved": "our limit on large UDP answers was reached",
    "budget": "our rate limit was reached",
    "busy": "our server was busy",
    "any": "the type is ANY",
}
# These rest on answers that came. What breaks is told only once every control is in.
SAFE_TO_TELL_EARLY = ("validates", "insecure", "not-validating")


def report(evidence: Evidence) -> dict[str, Any]:
    """It holds networks, and no whole address."""
    traces = Traces(evidence)
    judged = {algorithm: judge(traces, algorithm) for algorithm in evidence.algorithms}
    found = findings(traces)
    problems = {each.problem for each in judged.values()} | {
        each.problem for each in found.values()
    }
    rows = [_row(traces, *each) for each in judged.items()]
    told = {each for name in judged for each in plan.of_algorithm(evidence, name)}
    return {
        "format": FORMAT,
        "client": evidence.client,
        "networks": sorted({_network(each.address) for each in evidence.exchanges}),
        "algorithms": rows,
        "findings": {
            name: {"title": TITLES[name], "value": finding.value, "text": finding.text}
            for name, finding in found.items()
        },
        "advice": [
            {"problem": name, **text} for name, text in advice().items() if name in problems
        ],
        "controls": _timeline(t for asked, t in traces.all.items() if asked not in told),
    }


def early_verdicts(evidence: Evidence) -> list[dict[str, str]]:
    def is_answered(questions: Iterable[Question]) -> bool:
        return all(question in evidence.attempts for question in questions)

    if not is_answered(plan.controls(evidence)):
        return []
    traces = Traces(evidence)
    ready = (name for name in evidence.algorithms if is_answered(plan.of_algorithm(evidence, name)))
    return [
        {"algorithm": name, "verdict": judgement.verdict, "cause": judgement.cause}
        for name in ready
        if (judgement := judge(traces, name)).verdict in SAFE_TO_TELL_EARLY
    ]


@cache
def advice() -> dict[str, Any]:
    return tomllib.loads(files("pqdns.probe").joinpath("advice.toml").read_text("utf-8"))


def _row(traces: Traces, algorithm: str, judgement: Judgement) -> dict[str, Any]:
    asked = plan.of_algorithm(traces.evidence, algorithm)
    own = [traces.all[question] for question in asked if question in traces.all]
    ad = "unknown"
    if traces.evidence.client == "command" and own and own[0].attempt.resolved:
        unset = "stripped" if judgement.verdict == "validates" else "not set"
        ad = "set" if own[0].attempt.ad else unset
    return {
        "algorithm": algorithm,
        **judgement._asdict(),
        "ad": ad,
        "largest_answer": max((e.bytes or 0 for t in own for e in t.exchanges), default=0),
        "delay_ms": delay_ms(own),
        "evidence": _timeline(own or traces.in_role("reference")),
    }


def _timeline(traces: Iterable[Trace]) -> list[dict[str, Any]]:
    """Question by question, since the two ends' clocks differ by the way between them."""
    return [
        {"at_ms": at_ms, "seen_by": end, "text": text}
        for trace in sorted(traces, key=lambda trace: trace.attempt.started_ms)
        for at_ms, end, text in _events(trace)
    ]


def _events(trace: Trace) -> Iterator[tuple[int, str, str]]:
    attempt = trace.attempt
    ended = attempt.started_ms + attempt.milliseconds
    yield attempt.started_ms, "client", f"Asked for {trace.question.title}: {trace.name}"
    for exchange in trace.exchanges:
        yield exchange.at_ms, "edge", _told(exchange)
    cached = ""
    if attempt.resolved and trace.question.part not in FRESH:
        what = "Its keys may have" if trace.exchanges else "The answer seems to have"
        cached = f" {what} come from a cache: all runs share this zone."
    flag = ", with AD" if attempt.ad else ""
    detail = f" ({attempt.detail})" if attempt.detail else ""
    yield ended, "client", f"{attempt.outcome.capitalize()}{detail}{flag}.{cached}"


def _told(exchange: Exchange) -> str:
    buffer = f", buffer {exchange.buffer or 512:,}" if exchange.transport == "udp" else ""
    asked = f"{exchange.name} {exchange.type} over {exchange.transport.upper()}"
    asked += " at the parent" * (exchange.server != "children") + buffer
    size = f"{exchange.bytes:,} bytes" if exchange.bytes else "no answer"
    if exchange.cut:
        return f"{asked}: {size}, truncated ({CUT_BECAUSE[exchange.cut]})."
    pieces = f" in fragments (MTU {exchange.exceeded_mtu:,})" if exchange.exceeded_mtu else ""
    return f"{asked}: {exchange.rcode}, {size}{pieces}."


def _network(address: str) -> str:
    bits = NETWORK_BITS[ipaddress.ip_address(address).version]
    return str(ipaddress.ip_network((address, bits), strict=False))

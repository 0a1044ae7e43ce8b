"""What a run shows of the resolver and its path, beside the verdicts."""

from collections.abc import Iterable
from typing import NamedTuple

from ..sizes import SAFE_UDP_BYTES
from .kit import DUAL_ROLES
from .traces import Trace, Traces
from .verdict import lacks_tcp, validates_p256

TITLES = {
    "largest_udp_answer": "Largest answer over UDP",
    "tcp": "TCP",
    "fragments": "Fragments",
    "cookies": "Cookies",
    "unknown_algorithm": "An unassigned algorithm",
    "plain_clients": "Clients that ask for no AD",
    "dual_zone": "A dual zone",
    "stripped_signature": "A stripped signature",
}


class Finding(NamedTuple):
    value: str | int | None
    text: str
    # A key of advice.toml.
    problem: str | None = None


UNKNOWN = Finding(None, "This run could not tell.")


def findings(traces: Traces) -> dict[str, Finding]:
    finders = (_largest, _tcp, _fragments, _cookies, _unknown, _plain, _dual, _stripped)
    is_usable = traces.evidence.is_whole and traces.arrived
    return {
        name: finder(traces) if is_usable else UNKNOWN
        for name, finder in zip(TITLES, finders, strict=True)
    }


def delay_ms(traces: Iterable[Trace]) -> int:
    """The longest that a question took to resolve after a large datagram had to be repeated."""
    waits = (
        trace.exchanges[-1].replied_ms - trace.repeated_datagrams[0].at_ms
        for trace in traces
        if trace.attempt.resolved and trace.repeated_datagrams
    )
    return max(waits, default=0)


def _buffer(traces: Traces) -> int:
    return max(each.buffer or 512 for each in traces.evidence.exchanges if each.transport == "udp")


def _largest(traces: Traces) -> Finding:
    if not (size := traces.largest_over_udp):
        return Finding(0, "No answer came over UDP.")
    return Finding(size, f"{size:,} bytes arrived; it advertises a buffer of {_buffer(traces):,}.")


def _tcp(traces: Traces) -> Finding:
    if any(each.transport == "tcp" for each in traces.arrived):
        return Finding("works", "It fetches truncated answers over TCP.")
    if lacks_tcp(traces):
        return Finding("fails", "No truncated answer was ever fetched over TCP.", "tcp")
    return UNKNOWN


def _fragments(traces: Traces) -> Finding:
    if any(each.exceeded_mtu for each in traces.arrived):
        return Finding("arrive", "Answers in fragments arrive.")
    if not traces.largest_over_udp:
        return UNKNOWN
    if _buffer(traces) <= SAFE_UDP_BYTES:
        return Finding("avoided", "Its buffer keeps every answer in one packet, as is advised.")
    lost = [
        trace
        for trace in traces.all.values()
        if traces.fate(trace) == "datagram"
        or any((e.bytes or 0) > traces.largest_over_udp for e in trace.repeated_datagrams)
    ]
    if len(lost) < 2:
        return Finding("avoided", "No answer that arrived was larger than our link’s MTU.")
    delay = delay_ms(lost)
    sequel = f"it recovers, up to {delay / 1000:.1f} s later" if delay else "it does not recover"
    return Finding("lost", f"Answers in fragments do not arrive, and {sequel}.", "fragments")


def _cookies(traces: Traces) -> Finding:
    sent = {each.cookie for each in traces.evidence.exchanges}
    if "valid" in sent:
        return Finding("used", "It returns our DNS cookies, which proves its address.")
    if sent == {"none"}:
        return Finding("none", "It sends no DNS cookies, like most resolvers.")
    return Finding("not-returned", "It sends DNS cookies, but never returned ours.")


def _resolves(traces: Traces, found: list[Trace]) -> bool | None:
    fates = {traces.fate(trace) for trace in found}
    return True if fates == {"resolved"} else False if fates == {"refused"} else None


def _unknown(traces: Traces) -> Finding:
    return {
        True: Finding("ignored", "It resolves such a zone as unsigned, as RFC 4035 §5.2 asks."),
        False: Finding("fails", "It fails such a zone, against RFC 4035 §5.2.", "algorithm"),
        None: UNKNOWN,
    }[_resolves(traces, traces.in_role("unknown-algorithm"))]


def _plain(traces: Traces) -> Finding:
    return {
        True: Finding("unprotected", "They are handed broken answers.", "validation-off"),
        False: Finding("protected", "They are refused broken answers."),
        None: UNKNOWN,
    }[_resolves(traces, traces.in_role("broken-for-plain-clients"))]


def _dual(traces: Traces) -> Finding:
    if not validates_p256(traces) or not (dual := traces.in_role("dual")):
        return UNKNOWN
    algorithm = dual[0].question.part.algorithm
    accepts = tuple(_resolves(traces, traces.in_role(role)) for role in DUAL_ROLES[1:3])
    known: dict[tuple[bool | None, ...], Finding] = {
        (True, False): Finding("classical", f"It relies on p256 alone, and not on {algorithm}."),
        (False, True): Finding("post-quantum", f"It relies on {algorithm} alone, and not on p256."),
        (True, True): Finding("either", f"One good signature is enough, of p256 or {algorithm}."),
        (False, False): Finding("both", f"It demands good signatures of p256 and {algorithm}."),
    }
    return known.get(accepts, UNKNOWN)


def _stripped(traces: Traces) -> Finding:
    return {
        True: Finding(
            "accepted",
            "It accepts a dual zone without its post-quantum signatures. "
            "That is policy, and RFC 6840 §5.11 allows it.",
        ),
        False: Finding("refused", "It refuses a dual zone without its post-quantum signatures."),
        None: UNKNOWN,
    }[_resolves(traces, traces.in_role("downgrade")) if validates_p256(traces) else None]

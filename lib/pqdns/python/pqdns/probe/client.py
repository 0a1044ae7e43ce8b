"""Asks a resolver what the test bed tells it to, and reports back until the run is over."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import dns.exception
import dns.flags
import dns.message
import dns.rcode
import dns.rdatatype

from .. import api
from .evidence import Outcome
from .transports import Resolver

MAX_THREADS = 64
POOL_WAIT_SECONDS = 60
# Answers that come close together go home in one call.
GATHER_SECONDS = 0.1
MAX_DETAIL_LENGTH = 200


def probe(
    url: str,
    resolver: Resolver,
    algorithms: Sequence[str] = (),
    *,
    token: str | None = None,
    counted: bool = True,
    progress: Callable[[float], object] | None = None,
) -> dict[str, Any]:
    """Gives the report. The resolver's address is added here, and never sent to the test bed."""
    wishes = {"algorithms": list(algorithms), "counted": counted}
    state = api.post(url, "probes", wishes, token=token, patience=POOL_WAIT_SECONDS)
    path = f"probes/{state['id']}/attempts"
    return conduct(state, lambda told: api.post(url, path, {"attempts": told}), resolver, progress)


def conduct(
    state: dict[str, Any],
    advance: Callable[[list[dict[str, Any]]], dict[str, Any]],
    resolver: Resolver,
    progress: Callable[[float], object] | None = None,
) -> dict[str, Any]:
    """Takes a run that has started to its end."""
    started, pace = time.monotonic(), state["pace"]
    asked: set[str] = set()
    flying: dict[Future[dict[str, Any]], float] = {}
    landed: list[dict[str, Any]] = []
    told_at, threads = started, ThreadPoolExecutor(MAX_THREADS)
    try:
        while not state["report"]:
            now = time.monotonic()
            # A question that has stalled gives up its place, or a broken path would take minutes.
            young = sum(now - since < pace["stalled_seconds"] for since in flying.values())
            waiting = [question for question in state["questions"] if question["id"] not in asked]
            for question in waiting[: max(0, pace["at_once"] - young)]:
                asked.add(question["id"])
                flying[threads.submit(_attempt, resolver, question, pace, started)] = now
            for future in wait(flying, GATHER_SECONDS, FIRST_COMPLETED).done:
                del flying[future]
                landed.append(future.result())
            is_idle = not flying and all(q["id"] in asked for q in state["questions"])
            if is_idle or (landed and time.monotonic() - told_at > GATHER_SECONDS):
                state, landed = advance(landed), []
                told_at = time.monotonic()
                if progress:
                    progress(state["share_done"])
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    return {"resolver": str(resolver), "addresses": state["addresses"], **state["report"]}


def _attempt(
    resolver: Resolver, question: dict[str, Any], pace: dict[str, Any], run_started: float
) -> dict[str, Any]:
    # As a stub asks: without DO, so that only the resolver has large answers to fetch.
    flags = dns.flags.RD | (dns.flags.AD if question["ask_for_ad"] else 0)
    query = dns.message.make_query(question["name"], "A", use_edns=0, payload=1232, flags=flags)
    started, ad = time.monotonic(), False
    outcome: Outcome
    try:
        answer = resolver.ask(query, pace["timeout_seconds"])
        outcome, detail = _read(answer, question["address"])
        ad = bool(answer.flags & dns.flags.AD)
    except (TimeoutError, dns.exception.Timeout):
        outcome, detail = "timeout", f"no answer in {pace['timeout_seconds']} s"
    except (OSError, EOFError, dns.exception.DNSException) as error:
        # The report is shared, so the resolver's address stays out of it.
        why = getattr(error, "verify_message", None) or getattr(error, "strerror", None)
        outcome, detail = "unreachable", _without(resolver, why or str(error) or "it hung up")
    return {
        "id": question["id"],
        "outcome": outcome,
        "started_ms": round(1000 * (started - run_started)),
        "milliseconds": round(1000 * (time.monotonic() - started)),
        "ad": ad,
        "detail": detail[:MAX_DETAIL_LENGTH],
    }


def _without(resolver: Resolver, text: str) -> str:
    return re.sub("[^ -~]", "?", text.replace(resolver.host, "the resolver")).rstrip(".")


def _read(answer: dns.message.Message, address: str | None) -> tuple[Outcome, str]:
    """Without an address, the name should be missing."""
    rcode = answer.rcode()
    errors = [f"EDE {int(error.code)}" for error in answer.extended_errors()]
    detail = ", ".join([dns.rcode.to_text(rcode), *errors])
    if rcode not in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN):
        return "failed", detail
    found = {str(a) for rrset in answer.answer if rrset.rdtype == dns.rdatatype.A for a in rrset}
    is_right = found == {address} if address else rcode == dns.rcode.NXDOMAIN
    return ("resolved" if is_right else "wrong"), detail

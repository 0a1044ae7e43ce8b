"""Checks what the test bed's own servers answer."""

import secrets
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import dns.exception
import dns.flags
import dns.rcode

from ..algorithms import ALGORITHMS
from ..drills.witness import outcome
from ..errors import NoAnswer
from ..lookup.exchange import TIMEOUT_SECONDS, Question, ask
from ..probe.transports import Resolver, Trust
from ..servers import Server
from ..sizes import SAFE_UDP_BYTES
from .site import RECURSORS, Site, has_route
from .verdicts import Skipped, Wrong, expect_none

Item = TypeVar("Item")
AT_ONCE = 8
LARGE_BUFFER = 4096
# A change reaches the secondaries in this time.
SPREAD_SECONDS = 5
LOCAL = "only this machine can reach a local test bed"


def reach(site: Site, version: int, transport: str) -> str:
    def fault(asked: tuple[Server, str]) -> str | None:
        question = Question.from_text(asked[1], "SOA", do=False, cd=True, tcp=transport == "TCP")
        try:
            message = ask(asked[0], question).message
        except NoAnswer as error:
            return str(error)
        return None if message.answer else f"{asked[0]} gives {message.rcode().name}"

    pairs = [(server, site.domain) for server in site.servers("parent", *RECURSORS)]
    pairs += [
        (server, zone["name"]) for server in site.servers("children") for zone in site.zones[:1]
    ]
    if not (pairs := [pair for pair in pairs if (":" in pair[0].address) == (version == 6)]):
        raise Skipped(f"it has no IPv{version} address")
    if not any(has_route(server) for server, _ in pairs):
        raise NoAnswer(f"this machine has no route over IPv{version}")
    _check_each(fault, pairs)
    return f"all {len(pairs)} answer"


def encrypted(site: Site) -> str:
    if not site.public:
        raise Skipped("a local test bed has neither")
    query = Question.from_text(site.domain, "SOA", cd=True).to_message()
    over_tls = f"tls://{site.servers('parent')[0].address}"
    for resolver in (
        Resolver.from_text(over_tls, Trust(name=site.domain.rstrip("."))),
        Resolver.from_text(f"{site.url}/dns-query"),
    ):
        try:
            if not resolver.ask(query, TIMEOUT_SECONDS).answer:
                raise Wrong(f"{resolver} gives no records")
        except (OSError, EOFError, dns.exception.DNSException) as error:
            raise Wrong(f"{resolver}: {error}") from None
    return "both answer"


def zones(site: Site) -> str:
    def fault(zone: dict[str, Any]) -> str | None:
        question = Question.from_text(zone["name"], "TXT", do=False, tcp=True)
        found, rcode = outcome(site.servers("resolver")[0], question)
        found = "missing" if rcode == "NXDOMAIN" else found
        is_right = found == zone["expect"]
        return None if is_right else f"{zone['name']} is {found}, not {zone['expect']}"

    _check_each(fault, site.zones)
    return f"all {len(site.zones)} are as they should be, through its recursor"


def secondaries(site: Site) -> str:
    def serial(server: Server, name: str) -> int | None:
        answer = ask(server, Question.from_text(name, "SOA", do=False, tcp=True)).message.answer
        return int(answer[0][0].serial) if answer else None

    def lagging(asked: tuple[str, str]) -> list[str]:
        role, name = asked
        ours, *others = (Server.from_text(host["servers"][role][0]) for host in site.hosts)
        wanted = serial(ours, name)
        return [f"{other} lags in {name}" for other in others if serial(other, name) != wanted]

    if len(site.hosts) == 1:
        raise Skipped("it has none")
    asked = [("parent", site.domain), *(("children", zone["name"]) for zone in site.zones)]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        if again := [
            each for each, lags in zip(asked, pool.map(lagging, asked), strict=True) if lags
        ]:
            time.sleep(SPREAD_SECONDS)
            expect_none([fault for faults in pool.map(lagging, again) for fault in faults])
    return f"each has the primary's serial of all {len(asked)} zones"


def closed(site: Site) -> str:
    if not site.public:
        raise Skipped(LOCAL)
    stranger = f"pqdns-doctor-{secrets.token_hex(4)}.{site.domain.partition('.')[2]}"
    _check_each(partial(_answers, stranger), site.in_reach("parent", "children", *RECURSORS))
    return f"each refuses a name outside {site.domain}"


def no_amplifier(site: Site) -> str:
    if not site.public:
        raise Skipped(LOCAL)
    large = {a.name for a in ALGORITHMS if SAFE_UDP_BYTES < a.signature_bytes < LARGE_BUFFER - 600}
    names = [z["name"] for z in site.zones if z["case"] == "frag" and z["algorithm"] in large]
    if not names:
        raise Skipped("no zone that sends large datagrams is switched on")

    def fault(server: Server) -> str | None:
        reply = ask(server, Question.from_text(names[0], "TXT", bufsize=LARGE_BUFFER))
        if reply.size <= SAFE_UDP_BYTES:
            raise NoAnswer(f"{server} has no large answer for {names[0]} to try it with")
        if reply.truncated:
            return None
        return f"{server} sent {reply.size} bytes with no cookie; is this machine's address listed?"

    _check_each(fault, site.in_reach("children", *RECURSORS))
    return f"each truncates above {SAFE_UDP_BYTES} bytes"


def _answers(name: str, server: Server) -> str | None:
    rcode = ask(server, Question.from_text(name, do=False)).message.rcode()
    return None if rcode == dns.rcode.REFUSED else f"{server} gives {rcode.name} for {name}"


def _check_each(fault: Callable[[Item], str | None], items: Iterable[Item]) -> None:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        expect_none(list(pool.map(fault, items)))

"""The edge cannot be made to flood anyone, or to starve its clients. All loads are bounded."""

import itertools
import os
import resource
import secrets
import select
import signal
import socket
import subprocess
import time
import urllib.error
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dns.exception
import dns.message
import dns.query
import pytest

from testbed.layout import API_PORT, BACKEND_PORT
from testbed.store import SERVERS

from . import wire
from .harness import DIRECT, eventually
from .wire import cookie, is_cut, query, stranger, tcp, udp

NETWORK_RATE, TOTAL_RATE, MAX_CONNECTIONS = 20_000, 2_000_000, 3000
MAX_MEMORY = 256_000_000
# Its TXT answer fits in UDP and is 18 times the query.
AMPLIFYING = "falcon512-frag.pq.example."
# Each new name under its wildcard has to be asked of PowerDNS.
FLOODED = "falcon512-nsec3.pq.example."


@pytest.fixture(autouse=True)
def _many_files():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def reflect(bed, sources, message, count):
    """The bytes that were sent and got, the seconds that it took, and the last reply."""
    sent, got, started = message.to_wire(), 0, time.monotonic()
    with ExitStack() as stack:
        senders = [stack.enter_context(wire.datagram_socket(bed.auth, s)) for s in sources]
        for sender in itertools.islice(itertools.cycle(senders), count):
            sender.send(sent)
            got += len(reply := sender.recv(4096))
    return count * len(sent), got, time.monotonic() - started, dns.message.from_wire(reply)


@pytest.mark.parametrize(
    "options", [[], [cookie()], [cookie(bytes(24))]], ids=["none", "client", "forged"]
)
def test_an_unproved_network_gets_its_budget_and_then_no_more_than_it_sends(bed, options):
    first, message = stranger(), query(AMPLIFYING, buffer=4096, options=options)
    sources = [first.replace(".77", f".{host}") for host in range(1, 21)]
    sent, got, seconds, _ = reflect(bed, sources, message, 40_000)
    print(f"bytes out over bytes in: {got / sent:.3f}, at {sent / seconds:,.0f} bytes a second in")
    assert got - sent <= NETWORK_RATE * (1 + seconds)
    # The burst is there to be had: a new network's first answers are whole.
    fresh = stranger()
    assert all(udp(bed.auth, message, fresh).answer for _ in range(NETWORK_RATE // 1232))

    cut = next(a for a in (udp(bed.auth, message, first) for _ in range(100)) if is_cut(a))
    assert not any(cut.sections[1:])
    assert tcp(bed.auth, message, first).answer


def test_a_valid_cookie_or_a_listed_address_has_no_budget(bed):
    source = stranger()
    for sender, options in ((source, [wire.proof(bed.auth, source)]), ("127.0.0.1", [])):
        _, got, _, last = reflect(bed, [sender], query(AMPLIFYING, options=options), 3000)
        assert (is_cut(last), got) == (False, 3000 * len(last.wire))


def test_many_networks_together_get_no_more_than_the_global_cap(bed):
    sources = [stranger() for _ in range(2000)]
    sent, got, seconds, _ = reflect(bed, sources, query(AMPLIFYING), 40_000)
    assert TOTAL_RATE * 0.9 < got - sent <= TOTAL_RATE * (1 + seconds)
    eventually(lambda: udp(bed.auth, query(AMPLIFYING), stranger()).answer)


def test_no_large_answer_reaches_an_unproved_sender(bed):
    for label, rdtype in itertools.product(("mldsa44-frag", "uov"), ("TXT", "DNSKEY", "ANY")):
        message = query(f"{label}.pq.example.", rdtype, buffer=65535)
        for server in (bed.auth, bed.resolver):
            assert len(udp(server, message, stranger()).wire) <= 1232


def udp_as_a_resolver(address, message, source):
    """It tries again, since a flood can overflow a socket's buffer before the edge sees a thing."""
    for _ in range(3):
        with suppress(dns.exception.Timeout):
            return dns.query.udp(message, address, 1, source=source)
    return udp(address, message, source)


def assert_others_are_served(bed, is_flooding):
    source, answered = stranger(), 0
    proof = wire.proof(bed.auth, source)
    while is_flooding() or not answered:
        name = f"{secrets.token_hex(6)}.wild.p256.pq.example."
        for send in (udp_as_a_resolver, tcp):
            answer = send(bed.auth, query(name, options=[proof]), source)
            assert answer.answer
        answered += 1
    assert answered > 10
    assert bed.edge_health()["peak_memory_bytes"] < MAX_MEMORY


def test_a_flood_of_random_names_waits_in_its_own_queue(bed, program, tmp_path):
    (tmp_path / "names").write_text("".join(f"n{n}.wild.{FLOODED} A\n" for n in range(300_000)))
    before, powerdns = bed.totals(zone=FLOODED), bed.pid("children")
    command = [
        program("dnsperf"),
        "-s",
        bed.auth,
        "-d",
        tmp_path / "names",
        "-D",
        "-l",
        "4",
        "-t",
        "2",
    ]
    # A listed address, so that no byte budget shields PowerDNS from it.
    loads = (
        ["-a", "127.0.0.1", "-q", "10000"],
        ["-a", stranger(), "-m", "tcp", "-c", "200", "-q", "5000"],
    )
    with ExitStack() as stack:
        floods = [
            stack.enter_context(
                subprocess.Popen(
                    command + load, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
            )
            for load in loads
        ]
        assert_others_are_served(bed, lambda: any(flood.poll() is None for flood in floods))
    eventually(lambda: (bed.totals(zone=FLOODED) - before)["cut_as_busy"] > 1000)
    assert bed.pid("children") == powerdns


def test_a_flood_from_many_networks_leaves_room_for_those_with_proof(bed):
    template = query(f"{'x' * 8}.wild.{FLOODED}").to_wire()
    before = bed.totals(zone=FLOODED)

    def flood():
        with ExitStack() as stack:
            senders = [
                stack.enter_context(wire.datagram_socket(bed.auth, stranger())) for _ in range(500)
            ]
            for turn in range(200):
                for number, sender in enumerate(senders):
                    sender.send(template.replace(b"x" * 8, b"%04d%04d" % (turn, number)))
                # Some five times what PowerDNS can answer.
                time.sleep(0.02)

    with ThreadPoolExecutor(1) as pool:
        flooding = pool.submit(flood)
        assert_others_are_served(bed, lambda: not flooding.done())
        flooding.result()
    eventually(lambda: (bed.totals(zone=FLOODED) - before)["cut_as_busy"] > 1000)


def is_closed(stream):
    poll = select.poll()
    poll.register(stream, select.POLLRDHUP)
    return bool(poll.poll(0))


def test_idle_and_slow_clients_lose_their_connections_and_nobody_else_does(bed):
    message, hog = query("mldsa44.pq.example."), stranger()
    with ExitStack() as stack:
        early = stack.enter_context(wire.connect(bed.auth, stranger()))
        held = [
            stack.enter_context(wire.connect(bed.auth, hog)) for _ in range(MAX_CONNECTIONS + 500)
        ]
        assert tcp(bed.auth, message, stranger()).answer
        assert tcp(bed.resolver, message, stranger()).answer
        assert bed.edge_health()["connections"] <= MAX_CONNECTIONS
        eventually(lambda: sum(map(is_closed, held[:500])) == 500, seconds=5)
        assert not is_closed(held[-1])

        dripping = iter(b"\x0f\x00" + bytes(4000))

        def all_are_closed():
            with suppress(OSError):
                held[-1].send(bytes([next(dripping)]))
            early.sendall(wire.framed(message))
            assert wire.read_messages(early, 1)[0].answer
            return all(map(is_closed, held))

        eventually(all_are_closed, seconds=30)


def test_clients_that_ask_for_much_and_read_nothing_hold_little(bed):
    large = wire.framed(query("uov.pq.example.", "DNSKEY"))
    with ExitStack() as stack:
        held = [stack.enter_context(socket.socket()) for _ in range(600)]
        for number, stream in enumerate(held):
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            stream.bind((stranger(), 0))
            stream.connect((bed.auth, 53))
            misses = (query(f"n{number}-{n}.wild.slhdsa-sha2.pq.example.") for n in range(7))
            stream.sendall(wire.framed(*misses) + large * 99)
        assert tcp(bed.auth, query("fresh.wild.uov.pq.example."), stranger()).answer
        eventually(lambda: all(map(is_closed, held)), seconds=30)
    assert bed.edge_health()["peak_memory_bytes"] < MAX_MEMORY


def test_the_cache_stays_in_its_bound_under_the_largest_answers(bed):
    with wire.connect(bed.auth, stranger()) as stream, stream.makefile("rb") as replies:
        got = 0
        for start in range(0, 8000, 8):
            names = (f"c{start + n}.wild.slhdsa-shake.pq.example." for n in range(8))
            stream.sendall(wire.framed(*map(query, names)))
            got += sum(len(replies.read(int.from_bytes(replies.read(2)))) for _ in range(8))
    health = bed.edge_health()
    assert health["cache_bytes"] <= 80 << 20 < got
    assert health["peak_memory_bytes"] < MAX_MEMORY


def test_the_control_port_needs_its_key(bed):
    with pytest.raises(urllib.error.HTTPError, match="401"):
        DIRECT.open(f"http://{bed.bed.address('edge')}:{API_PORT}/health")


@contextmanager
def frozen(parent):
    """Stops a process of the test bed, and its children, without closing their sockets."""
    os.kill(parent, signal.SIGSTOP)
    children = list(map(int, Path(f"/proc/{parent}/task/{parent}/children").read_text().split()))
    try:
        for pid in children:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in [*children, parent]:
            os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("outage", ["frozen", pytest.param("stopped", marks=pytest.mark.full)])
def test_answers_go_on_and_none_is_left_uncounted_while_postgresql_is_away(bed, outage):
    zone = "ed448-nsec3.pq.example."
    before, asked = bed.totals(zone=zone), 1
    with bed.stopped("worker"):
        assert udp(bed.auth, query(zone)).answer
        with frozen(bed.pid("postgres")) if outage == "frozen" else bed.stopped("postgres"):
            # Longer than an answer stays fresh, and than the edge waits for the database.
            until = time.monotonic() + 24
            while time.monotonic() < until:
                assert udp(bed.auth, query(zone)).answer
                asked += 1
                time.sleep(0.01)
        eventually(lambda: bed.http("/api/v1/telemetry/summary")[0] == 200)
        eventually(lambda: (bed.totals(zone=zone) - before)["queries"] >= asked)
    assert (bed.totals(zone=zone) - before)["queries"] == asked
    # The first miss on PowerDNS's own TCP port finds its old connection dead. Later tests use it.
    for server in SERVERS:
        with suppress(EOFError):
            tcp(
                bed.bed.address(server),
                query(f"{secrets.token_hex(4)}.x.{zone}"),
                port=BACKEND_PORT,
            )
    bed.wait_until_healthy()

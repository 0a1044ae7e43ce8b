"""Real resolvers across real links, with the edge's counts held against a packet capture."""

import itertools
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import dns.exception
import dns.rcode
import pytest

from pqdns import resolvers
from pqdns.daemons import daemon, free_server
from testbed.paths import EDGE

from . import lab, wire
from .harness import eventually
from .panels import assert_panels_show

pytestmark = pytest.mark.full

STOCK = {stock.title: stock for stock in resolvers.STOCK}
COMPARED = "udp tcp truncated tcp_fallbacks never_retried fragmented".split()
COMPARED += "repeated_unchanged repeated_smaller repeated_over_tcp".split()
# The A answers take some 200, 1,400, 2,500 and 8,000 bytes.
SMALL, BETWEEN_MTUS, LARGE, HUGE = ALGORITHMS = ("p256", "falcon1024", "mldsa44", "slhdsa-sha2")
PATIENCE_SECONDS = 25


class Run(NamedTuple):
    resolver: str
    mtu: int
    fault: str
    buffer: int | None

    @property
    def number(self):
        return 1 + RUNS.index(self)

    def __str__(self):
        return f"{self.resolver}, {self.mtu}, {self.fault}, {self.buffer or 'default'}"


RUNS = list(
    itertools.starmap(
        Run, itertools.product([*STOCK, "ours"], (1500, 1280), lab.FAULTS, (None, 4096))
    )
)


def resolves(server, name):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(dns.exception.Timeout):
            answer = wire.udp(server.address, wire.query(name, "A", do=False), port=server.port)
            return answer.rcode() == dns.rcode.NOERROR and bool(answer.answer)
    return False


def carry_out(bed, run, folder):
    """What the capture shows, and the algorithms that resolved."""
    setup = resolvers.Setup(
        bed.bed.root_hints, bed.bed.trust_anchor, f"198.18.{run.number}.2", run.buffer
    )
    resolver = (
        lab.our_recursor(bed, setup, folder)
        if run.resolver == "ours"
        else STOCK[run.resolver].running(setup)
    )
    zone = "www.{}-frag.pq.example." if run.buffer else "www.{}.pq.example."
    with (
        lab.far_end(run.number, run.mtu, run.fault) as link,
        lab.capturing(link, folder / "pcap"),
        resolver as server,
    ):
        resolved = {name for name in ALGORITHMS if resolves(server, zone.format(name))}
    return lab.counts_in(folder / "pcap"), resolved


@pytest.fixture(scope="module")
def outcomes(far_bed, tmp_path_factory):
    # BIND alone sends cookies, and so must get its large answers without being listed.
    for run in (run for run in RUNS if run.buffer and run.resolver != "BIND"):
        listed = {"network": f"198.18.{run.number}.2"}
        far_bed.api("addresses", method="POST", body=listed, token=far_bed.token, status=201)
    time.sleep(2)
    folders = [tmp_path_factory.mktemp("run") for _ in RUNS]
    with ThreadPoolExecutor(16) as pool:
        return dict(
            zip(RUNS, pool.map(carry_out, [far_bed] * len(RUNS), RUNS, folders), strict=True)
        )


def assert_counted(bed, network, captured):
    def counted():
        rows = [row for row in bed.api("telemetry/resolvers") if row["network"] == network]
        return +Counter({measure: row[measure] for row in rows for measure in COMPARED})

    with suppress(AssertionError):
        eventually(lambda: counted() == captured, seconds=15)
    assert counted() == captured


@pytest.mark.parametrize("run", RUNS, ids=str)
def test_the_counts_equal_those_of_a_capture(far_bed, outcomes, run):
    captured, resolved = outcomes[run]
    print(f"{run}: {dict(captured)}, resolved {sorted(resolved)}")
    assert_counted(far_bed, f"198.18.{run.number}.0/24", captured)
    assert captured["truncated"]
    # Knot Resolver wants the keys first, and without TCP it gets no further.
    if (run.resolver, run.fault) != ("Knot Resolver", "tcp blocked"):
        assert bool(captured["fragmented"]) == bool(run.buffer)
    assert SMALL in resolved
    if run.fault == "tcp blocked":
        assert (captured["tcp"], HUGE in resolved) == (0, False)
        assert run.buffer or resolved == {SMALL}
    elif run.fault == "clean" or not run.buffer:
        assert resolved == set(ALGORITHMS)
    elif run.resolver == "ours":
        # PowerDNS Recursor never shrinks its buffer.
        assert LARGE not in resolved
    else:
        assert sum(captured[measure] for measure in COMPARED[-3:])


def test_each_count_is_above_zero_and_the_smaller_mtu_fragments_more(outcomes):
    total = sum((captured for captured, _ in outcomes.values()), Counter())
    assert all(
        total[measure] for measure in ("truncated", "tcp_fallbacks", "never_retried", "fragmented")
    )
    for resolver in STOCK:
        wide, narrow = (
            outcomes[Run(resolver, mtu, "clean", 4096)][0]["fragmented"] for mtu in (1500, 1280)
        )
        assert wide < narrow


def test_every_panel_shows_what_was_captured(far_bed, outcomes):
    captured = sum((captured for captured, _ in outcomes.values()), Counter())
    eventually(lambda: all(far_bed.totals()[measure] == captured[measure] for measure in COMPARED))
    rows = assert_panels_show(far_bed, far_bed.totals())
    assert {row["network"]: (row["truncated"], row["fragmented"]) for row in rows} == {
        f"198.18.{run.number}.0/24": (counts["truncated"], counts["fragmented"])
        for run, (counts, _) in outcomes.items()
    }


@pytest.mark.parametrize(("number", "mtu", "fragmented"), [(101, 1500, 1), (102, 1280, 2)])
def test_ipv6_fragments_are_counted_too(far_bed, outcomes, tmp_path, number, mtu, fragmented):
    address, control = f"fd00:{number}:0:1::1", free_server()
    lab.sh(f"ip address add {address}/128 dev lo")
    config = (far_bed.bed.run / "edge/edge.toml").read_text()
    backend = f'backend = "{far_bed.bed.layout.primary.fronts["children"].backend}"'
    config = re.sub(r"control = .*", f'control = "{control.address}:{control.port}"', config)
    config = re.sub(r"beacon = .*", "beacon = []", config)
    config = config.partition("fronts = ")[0].replace('"local"', '"second"')
    (tmp_path / "edge.toml").write_text(
        f'{config}[fronts.children]\nlisten = ["[{address}]:53"]\n{backend}\n'
    )
    with daemon([EDGE, "edge.toml"], control, tmp_path):
        with lab.far_end(number, mtu, "clean") as link, lab.capturing(link, tmp_path / "pcap"):
            proof = wire.proof(address, None)
            for name in ALGORITHMS:
                message = wire.query(
                    f"www.{name}-frag.pq.example.", "A", buffer=4096, options=[proof]
                )
                assert wire.udp(address, message).answer or wire.tcp(address, message).answer
        captured = lab.counts_in(tmp_path / "pcap")
        assert (captured["fragmented"], captured["tcp_fallbacks"]) == (fragmented, 1)
        assert_counted(far_bed, f"fd00:{number}::/48", captured)

"""Two secondaries, added to a test bed that already has its zones."""

import base64
import json
import time
from contextlib import ExitStack

import dns.message
import dns.query
import dns.rcode
import dns.tsig
import dns.xfr
import dns.zone
import pytest

from pqdns.daemons import daemon
from pqdns.resolvers import UNBOUND
from pqdns.servers import Server
from testbed.layout import BACKEND_PORT

from . import drilling, probing, wire
from .harness import ask, eventually, security
from .inbox import receiving_alerts
from .published import ZONES

pytestmark = pytest.mark.full
NUMBERS = (2, 3)
SPREAD_SECONDS = 5


@pytest.fixture(scope="module")
def twin(twin_of):
    twin = twin_of(SECONDARIES="2", ALERT_SECONDS="5")
    twin.others = [twin.bed.address("children", number) for number in NUMBERS]
    wait_until_in_step(twin)
    return twin


def wait_until_in_step(twin):
    eventually(lambda: not twin.api("faults", token=twin.token), seconds=300)


def serial(address, zone):
    answer = ask(address, zone, "SOA", do=False).answer
    return answer[0][0].serial if answer else None


def records(answer, *, with_signatures):
    rrsets = (*answer.answer, *answer.authority)
    lines = (line for r in rrsets if with_signatures or not r.covers for line in str(r).split("\n"))
    return answer.rcode(), answer.flags, sorted(lines)


def test_each_gives_the_primarys_answers(twin):
    for zone in ZONES:
        asked = [(name, rdtype) for name, rdtype, *_ in zone.questions] + [(zone.name, "DNSKEY")]
        for name, rdtype in asked:
            ours, *theirs = (
                # PowerDNS makes a live zone's signatures anew for a transfer.
                records(ask(at, name, rdtype, tcp=True), with_signatures=zone.case != "live")
                for at in (twin.auth, *twin.others)
            )
            assert theirs == [ours, ours], (name, rdtype)


@pytest.mark.parametrize("label", ["p256", "mldsa44-live", "slhdsa-sha2", "slhdsa-shake-nsec3"])
def test_a_change_reaches_both_within_five_seconds(twin, label):
    zone = f"{label}.pq.example."
    # This also fills the edges' caches.
    (before,) = {serial(address, zone) for address in (twin.auth, *twin.others)}
    twin.resign(zone)
    with twin.database() as database:
        stored = "SELECT serial FROM zones_zone WHERE name = %s"
        eventually(lambda: database.execute(stored, [zone]).fetchone()[0] > before)
    eventually(lambda: all(serial(at, zone) > before for at in twin.others), SPREAD_SECONDS)


def test_a_zone_is_withdrawn_from_both_and_added_to_both(twin):
    zone = "slhdsa-sha2-nosig.pq.example."
    for state in ("off", "on"):
        twin.testbed("manage", "switch", state, zone)
        for number in NUMBERS:
            assert bool(serial(twin.bed.address("children", number), zone)) == (state == "on")
            assert bool(ask(twin.bed.address("parent", number), zone, "DS").answer) == (
                state == "on"
            )


def test_only_the_key_opens_a_transfer_and_no_edge_tells_the_catalog(twin):
    def transfer(zone, secret=None, address=twin.auth):
        key = secret and dns.tsig.Key("transfer", secret, "hmac-sha256")
        messages = dns.query.xfr(address, zone, port=BACKEND_PORT, keyring=key, relativize=False)
        return dns.zone.from_xfr(messages, relativize=False)

    secret = base64.b64encode(bytes.fromhex(twin.bed.secrets["transfer"])).decode()
    members = {
        str(r.target): n for n, _, r in transfer("catalog.invalid", secret).iterate_rdatas("PTR")
    }
    assert members.keys() >= {zone.name for zone in ZONES}
    for zone in ("catalog.invalid", "p256.pq.example"):
        for refused in ({}, {"secret": "AAAA"}, {"address": twin.others[0]}):
            with pytest.raises((dns.xfr.TransferError, dns.tsig.PeerError)):
                transfer(zone, **refused)
    for address in (twin.auth, *twin.others):
        assert not ask(address, members["p256.pq.example."], "PTR").answer


def test_a_probe_sees_the_exchanges_at_every_edge_and_each_reports_home(twin):
    def asked_of(address):
        source = wire.stranger()
        wire.udp(address, wire.query("unsigned.pq.example."), source)
        return wire.network_of(source)

    with UNBOUND.running(probing.setup(twin, extra=f"do-not-query-address: {twin.auth}")) as server:
        report = probing.probe(twin, server)
    assert probing.verdicts(report) == probing.AS_STOCK, probing.causes(report)
    assert probing.verdicts(probing.probe(twin, twin.resolver)) == probing.everywhere("validates")
    networks = set(map(asked_of, twin.others))
    eventually(lambda: networks <= {row["network"] for row in twin.api("telemetry/resolvers")})


def test_no_witness_sees_a_drill_fail(twin):
    report = drilling.ended(twin, drilling.start(twin, "algorithm", "p256", "mldsa44"))
    assert report["state"] == "done"
    drilling.assert_nobody_broke(report)


def test_probes_and_drills_wait_for_a_secondary_that_lags_and_an_alert_says_so(twin):
    def kits():
        with twin.database() as database:
            counts = "SELECT count(*) FILTER (WHERE is_served), count(*) FROM probe_pooledkit"
            return database.execute(f"{counts} WHERE claimed_at IS NULL").fetchone()

    drill = drilling.start(twin, "zsk", "p256")
    drilling.reached(twin, drill, "initial")
    with receiving_alerts(twin) as inbox:
        with twin.stopped("ns3-children"):
            with twin.database() as database:
                database.execute("UPDATE probe_pooledkit SET claimed_at = now()")
            waiting = drilling.when(twin, drill, lambda now: "ns3 lags" in now["summary"])
            inbox.wait_for("secondary", "Secondary ns3 lags")
            inbox.wait_for("drill", drill)
            # The other secondary goes on.
            before = serial(twin.others[0], zone := "p384.pq.example.")
            twin.resign(zone)
            eventually(lambda: serial(twin.others[0], zone) > before)
            time.sleep(3 * waiting["ttl"])
            assert twin.api(f"drills/{drill}")["phase"] == waiting["phase"]
            assert kits()[0] == 0 < kits()[1]
            checks = json.loads(twin.run("pqdns", "doctor", "--json", status=1))["checks"]
            assert next(c["state"] for c in checks if c["name"] == "secondaries") == "bad"
        inbox.wait_for("secondary", "Secondary ns3 lags", "resolved")
    assert serial(twin.others[1], zone) > before
    drilling.assert_nobody_broke(drilling.ended(twin, drill))
    probing.wait_for_kits(twin)


def test_no_probe_starts_while_an_edge_is_away(twin):
    probing.wait_for_kits(twin)
    with twin.stopped("ns2-edge"):
        twin.api("probes", method="POST", body={"counted": False}, token=twin.token, status=503)


def test_the_benchmark_measures_a_secondary(twin):
    short = ("-a", "p256", "--seconds", 1, "--rounds", 1, "--json")
    report = json.loads(twin.testbed("run", "pqdns", "bench", "serve", *short, status=None).stdout)
    assert all(
        r["secondary"]["answers"] and not r["secondary"]["errors"] for r in report["results"]
    )
    assert sum("x knot" in target["measured"] for target in report["targets"]) == 2


def test_with_the_primary_stopped_every_zone_still_validates(twin, tmp_path):
    wait_until_in_step(twin)
    root = twin.bed.address("root")
    (tmp_path / "root").write_text(twin.http("/zones/root/file")[1])
    (tmp_path / "knot.conf").write_text(
        f"server:\n  listen: {root}@53\n  rundir: {tmp_path}\ndatabase:\n  storage: {tmp_path}\n"
        f"zone:\n  - domain: .\n    file: {tmp_path}/root\n"
    )
    primary = "worker drills web edge root parent children postgres redis".split()
    with ExitStack() as stack:
        for service in primary:
            stack.enter_context(twin.stopped(service))
        # With nothing in any cache, and no primary to start from.
        for service in (
            "resolver",
            *(f"ns{n}-{s}" for n in NUMBERS for s in ("parent", "children", "edge")),
        ):
            with twin.stopped(service):
                pass
        # The root is not the primary's to take with it.
        stack.enter_context(daemon(["knotd", "-c", "knot.conf"], Server(root), tmp_path))
        # Unbound is slow to give up on an address that says nothing.
        dead = (f"do-not-query-address: {twin.bed.address(s)}" for s in ("parent", "children"))
        stock = stack.enter_context(UNBOUND.running(probing.setup(twin, extra="\n".join(dead))))
        for zone in ZONES:
            for name, rdtype, *_ in zone.questions:
                answer = ask(twin.resolver, name, rdtype, port=BACKEND_PORT, tcp=True)
                assert security(answer) == zone.expect, (name, rdtype)
            answer = ask(stock.address, zone.name, "TXT", port=stock.port)
            assert security(answer) == zone.expect_of_stock, zone.name

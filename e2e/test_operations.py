"""What a maintainer does to a running test bed. It is one restored from the shared one's backup."""

import json
import re
import subprocess
from datetime import timedelta

import dns.exception
import dns.query
import dns.rcode
import pytest

from pqdns.resolvers import UNBOUND
from testbed import supervisor

from . import drilling, probing, wire
from .harness import PASSPHRASE, Harness, ask, eventually, security
from .inbox import receiving_alerts
from .test_telemetry import new_label

pytestmark = pytest.mark.full
DOMAIN = "pq.example."


def keys_of(bed, zone):
    """Each tag's role."""
    lines = bed.testbed("manage", "keys", zone).stdout.splitlines()
    return {int(line.split()[0]): line.split()[1] for line in lines}


def tag_of(bed, zone, role):
    return next(tag for tag, its in keys_of(bed, zone).items() if its == role)


def signers(bed, zone, rdtype):
    answer = ask(bed.resolver, zone, rdtype, flags="RD CD")
    return {rrsig.key_tag for rrset in answer.answer if rrset.covers for rrsig in rrset}


@pytest.fixture(scope="module")
def original(bed):
    report = probing.probe(bed, bed.resolver, "-a", "p256")
    done = drilling.ended(bed, drilling.start(bed, "zsk", "p256"))
    paused = drilling.start(bed, "algorithm", "p256", "ed25519", paused=True)
    drilling.reached(bed, paused, "initial")
    return {
        "anchor": bed.bed.trust_anchor.read_text(),
        "keys": {
            z["name"]: ask(bed.auth, z["name"], "DNSKEY").answer[:1] for z in bed.api("zones")
        },
        "kept": {
            path: bed.api(path) for path in (f"probes/{report['id']}", f"drills/{done['id']}")
        },
        "paused": paused,
        "vault": bed.bed.secrets["vault"],
    }


@pytest.fixture(scope="module")
def twin(original, twin_of):
    return twin_of(ALERT_SECONDS="5")


@pytest.fixture(scope="module")
def inbox(twin):
    with receiving_alerts(twin) as inbox:
        yield inbox


def test_a_restored_backup_serves_the_same_keys_reports_and_drills(original, twin):
    assert twin.bed.trust_anchor.read_text() == original["anchor"]
    for name, keys in original["keys"].items():
        assert ask(twin.auth, name, "DNSKEY").answer[:1] == keys
    assert {path: twin.api(path) for path in original["kept"]} == original["kept"]
    drilling.order(twin, original["paused"], "resume")
    assert drilling.ended(twin, original["paused"])["state"] == "done"
    # The private halves came too.
    before = twin.zone(name := f"mayo2.{DOMAIN}")["serial"]
    twin.resign(name)
    eventually(lambda: twin.zone(name)["serial"] > before)
    assert security(ask(twin.resolver, name, "SOA")) == "secure"


def test_a_backup_opens_only_whole_and_with_its_passphrase(original, twin, tmp_path):
    sealed, empty = twin.backup.read_bytes(), Harness(tmp_path / "data")
    assert not any(word.encode() in sealed for word in (original["vault"], "PGDMP", "secrets.json"))
    damaged = {
        "cut short": sealed[: len(sealed) // 2],
        "flipped": sealed[:9999] + bytes([sealed[9999] ^ 1]) + sealed[10_000:],
        "text": b"not a backup, though long enough to be one" * 9,
    }
    for name, content in damaged.items():
        (tmp_path / name).write_bytes(content)
        refusal = empty.testbed("restore", tmp_path / name, status=1, PASSPHRASE=PASSPHRASE)
        assert "not a backup of pqdns, or is cut short or damaged" in refusal.stderr, name
    wrong = empty.testbed("restore", twin.backup, status=1, PASSPHRASE="another one entirely")
    assert "Passphrase is incorrect" in wrong.stderr
    assert not any(empty.folder.iterdir())
    assert "would lose its keys" in twin.testbed("restore", twin.backup, status=1).stderr
    weak = twin.testbed("backup", twin.backup, status=1, PASSPHRASE="short")
    assert ("at least 12" in weak.stderr, twin.backup.read_bytes()) == (True, sealed)


def test_a_blocked_network_gets_nothing_until_it_is_let_in_again(twin):
    query = wire.query(f"p256.{DOMAIN}")

    def is_answered(source):
        try:
            return bool(dns.query.udp(query, twin.auth, 0.3, source=source).answer)
        except dns.exception.Timeout:
            return False

    # One within another, beside an IPv6 one and our own addresses.
    networks = ("127.70.0.0/16", "127.70.1.0/24", "2001:db8::/32", "127.54.0.0/24")
    for network in networks:
        twin.testbed("manage", "block", network)
    eventually(lambda: not is_answered("127.54.0.99"), seconds=5)
    sources = ("127.69.255.255", "127.70.0.0", "127.70.1.1", "127.70.255.255", "127.71.0.0")
    assert [is_answered(source) for source in sources] == [True, False, False, False, True]
    with pytest.raises((EOFError, ConnectionError)):
        wire.tcp(twin.auth, query, "127.70.2.2")
    assert twin.api("lookup", name=f"p256.{DOMAIN}")["verdict"] == "secure"
    asked = [
        "curl",
        "--noproxy",
        "*",
        "--interface",
        "127.70.2.2",
        f"{twin.url}/api/v1/lookup?name=a",
    ]
    assert b"blocked your network" in subprocess.run(asked, capture_output=True).stdout

    assert "too wide" in twin.testbed("manage", "block", "0.0.0.0/0", status=1).stderr
    for network in networks:
        twin.testbed("manage", "block", network, "--remove")
    eventually(lambda: is_answered("127.70.1.1"), seconds=5)


def test_a_zone_that_is_switched_off_is_gone_and_comes_back_with_its_keys(twin):
    name = f"falcon512.{DOMAIN}"
    before = twin.zone(name)["ds"]
    assert (
        twin.testbed("manage", "switch", "off", "Falcon512.pq.example").stdout == f"{name} is off\n"
    )
    twin.up()
    denial = ask(twin.resolver, name, "TXT")
    assert (denial.rcode(), security(denial)) == (dns.rcode.NXDOMAIN, "secure")
    assert ask(twin.auth, name, "TXT").rcode() == dns.rcode.REFUSED
    assert name not in [zone["name"] for zone in twin.api("zones")]
    assert [twin.http(path)[0] for path in ("/", "/algorithms/falcon512")] == [200, 200]
    assert set(probing.verdicts(probing.probe(twin, twin.resolver))) == {*probing.NAMES} - {
        "falcon512"
    }
    refusal = probing.command(twin, "--resolver", twin.resolver, "-a", "falcon512", status=2)
    assert "switched falcon512 off" in refusal.stderr
    assert "not a test zone" in twin.testbed("manage", "switch", "off", DOMAIN, status=1).stderr

    assert twin.testbed("manage", "switch", "on", name).stdout == ""
    assert (security(ask(twin.resolver, name, "TXT")), twin.zone(name)["ds"]) == ("secure", before)


@pytest.mark.parametrize(("zone", "role"), [(f"mldsa44.{DOMAIN}", "ZSK"), (DOMAIN, "KSK")])
def test_a_key_is_replaced_by_a_rollover(twin, zone, role):
    old = tag_of(twin, zone, role)
    said = twin.testbed("manage", "keys", zone, "--replace", old).stdout
    again = twin.testbed("manage", "keys", zone, "--replace", old, status=1)
    assert "is in a rollover" in again.stderr
    report = drilling.hurry(twin, drill := said.strip().rpartition("/")[2])
    assert (report["state"], drilling.names(report)[0]) == ("done", "new-key")
    assert twin.http(f"/drills/{drill}")[0] == 200
    eventually(lambda: not ask(twin.resolver, zone, "CDS").answer)
    assert sorted(keys_of(twin, zone).values()) == ["KSK", "ZSK"]
    assert old not in {
        *keys_of(twin, zone),
        *signers(twin, zone, "SOA"),
        *signers(twin, zone, "DNSKEY"),
    }
    twin.wait_until_healthy()


@pytest.mark.parametrize("label", ["uov", "p384-live", "mayo2-dual", "drill", "ed448"])
def test_a_key_that_cannot_roll_or_must_not_wait_is_replaced_at_once(twin, label):
    old, more = tag_of(twin, zone := f"{label}.{DOMAIN}", "KSK"), ()
    if label == "ed448":
        # In the middle of a roll of its other key.
        said = twin.testbed("manage", "keys", zone, "--replace", tag_of(twin, zone, "ZSK")).stdout
        drilling.hurry(twin, said.strip()[-8:], lambda report: report["phase"] == "new-signatures")
        more = ("--at-once",)
    assert old in signers(twin, zone, "DNSKEY")
    assert "It is replaced" in twin.testbed("manage", "keys", zone, "--replace", old, *more).stdout
    assert old not in {*keys_of(twin, zone), *signers(twin, zone, "DNSKEY")}
    assert old not in {ds.key_tag for ds in ask(twin.resolver, zone, "DS").answer[0]}
    assert security(ask(twin.resolver, zone, "SOA")) == "secure"
    assert "no key" in twin.testbed("manage", "keys", zone, "--replace", old, status=1).stderr


def test_the_probes_zones_are_made_afresh_when_one_of_their_keys_is_replaced(twin):
    standing = f"mldsa44-dual.probe.{DOMAIN}"
    old = min(signers(twin, standing, "SOA"))
    twin.testbed("manage", "keys", f"kits.probe.{DOMAIN}", "--replace", old)
    eventually(lambda: (now := signers(twin, standing, "SOA")) and old not in now, seconds=200)
    assert probing.verdicts(probing.probe(twin, twin.resolver)) == probing.everywhere("validates")


def test_a_watched_resolver_is_probed_on_schedule_and_its_history_published(twin):
    assert twin.api("probes/history") == []

    def periods(count):
        eventually(lambda: sum(p["probes"] for p in history()) == count)
        return history()

    def history():
        return twin.api("probes/history")[0]["periods"]

    def a_day_passes():
        with twin.database() as database:
            database.execute("UPDATE probe_checkup SET at = at - %s", [timedelta(hours=25)])

    counted = twin.api("probes/verdicts")
    with UNBOUND.running(probing.setup(twin)) as server:
        twin.testbed("manage", "resolver", "Stock", server, "--watch")
        periods(1)
        a_day_passes()
        (same,) = periods(2)
    assert same["verdicts"] == probing.AS_STOCK
    with UNBOUND.running(probing.setup(twin, extra='module-config: "iterator"'), server):
        a_day_passes()
        new, _ = periods(3)
    assert new["verdicts"] == probing.everywhere("not-validating")
    page = twin.http("/resolvers")[1]
    assert re.search(
        rf"Stock.*{new['report']}.*not-validating.*2 probes.*insecure", page, re.DOTALL
    )
    assert twin.api("probes/verdicts") == counted
    twin.testbed("manage", "resolver", "Stock", "--remove")


def test_a_route_is_tried_before_it_is_kept_and_its_secret_is_not_shown(twin, inbox):
    assert "alerts will come here" in inbox.posts[0]["text"]
    assert (inbox.mails[0]["To"], inbox.mails[0]["From"]) == ("ops@example.org", "pqdns@pq.example")
    with_login = inbox.smtp.replace("//", "//user:s3cret@")
    for arguments, cause in (
        (("--webhook", "http://127.0.0.1:9/s3cret"), "Connection refused"),
        (("--webhook", "file:///etc/passwd"), "write the URL as"),
        (("--email", "ops@example.org"), "go together"),
        (("--email", "a@example.org\nBcc: b@example.org", "--smtp", inbox.smtp), "not an e-mail"),
        (("--email", "ops@example.org", "--smtp", with_login), "STARTTLS"),
    ):
        refusal = twin.testbed("manage", "alerts", *arguments, status=1).stderr
        assert (cause in refusal, "s3cret" in refusal) == (True, False), refusal
    listed = twin.testbed("manage", "alerts").stdout
    assert (len(re.findall(r"^\d+  ", listed, re.MULTILINE)), "s3cret" in listed) == (2, False)


def test_alerts_arrive_for_expiring_signatures_while_the_worker_is_dead(twin, inbox):
    backdate = f"""
from datetime import timedelta
from django.utils import timezone
from signer import catalogue, publishing
publishing.publish(catalogue.plans()["p384.{DOMAIN}"], timezone.now() - timedelta(days=11))
"""
    # The first try fails, and must be made again.
    inbox.refusals_left = 1
    with twin.stopped("worker"):
        twin.testbed("manage", "shell", "-c", backdate)
        inbox.wait_for("signatures", f"p384.{DOMAIN}")
        assert 'pqdns_faults{kind="signatures"} 1.0' in twin.http("/metrics")[1]
    inbox.wait_for("signatures", f"p384.{DOMAIN}", "resolved")
    sent = [a for post in inbox.posts for a in post["firing"] if a["kind"] == "signatures"]
    assert len(sent) == 1


def test_alerts_arrive_for_a_zone_off_its_state_and_the_doctor_agrees(twin, inbox):
    name = f"ed25519-nsec3.{DOMAIN}"
    with twin.database() as database:
        database.execute(
            "DELETE FROM pdns_children.records WHERE type = 'RRSIG' AND name = %s", [name[:-1]]
        )
    assert "Expected secure" in inbox.wait_for("zone", name)["message"]
    checks = json.loads(twin.run("pqdns", "doctor", "--json", status=1))["checks"]
    assert [c["detail"] for c in checks if c["state"] == "bad"] == [f"{name} is bogus, not secure"]
    twin.resign(name)
    inbox.wait_for("zone", name, "resolved")


def test_alerts_arrive_for_a_stalled_drill(twin, inbox):
    with twin.stopped("drills"):
        drill = drilling.start(twin, "zsk", "p256")
        inbox.wait_for("drill", drill)
    inbox.wait_for("drill", drill, "resolved")


def test_alerts_arrive_for_a_lost_database_and_for_dropped_telemetry(twin, inbox):
    with twin.stopped("postgres"):
        inbox.wait_for("database", "does not answer")
        # Until there are more rows than an edge keeps while it cannot deliver them.
        plain, watched = (wire.query(f"{label}.unsigned.{DOMAIN}") for label in ("a", new_label()))

        def has_dropped():
            for query in (plain, watched) * 100:
                wire.udp(twin.auth, query)
            return twin.edge_health()["dropped_rows"]

        eventually(has_dropped, seconds=200)
    inbox.wait_for("telemetry", "Edge local dropped rows")
    inbox.wait_for("database", "does not answer", "resolved")


def test_data_of_the_second_release_opens_whole(original, twin):
    keys = [zone["ds"] for zone in twin.api("zones", with_parents=True)]
    twin.testbed("manage", "address", "192.0.2.53", "--note", "kept")
    for service in ("worker", "drills", "witnesses", "alerts"):
        supervisor.control(twin.bed).stopProcess(service)
    then = {"operations": "zero", "signer": "0003", "zones": "0002"}
    with twin.database() as database:
        database.execute("DROP SCHEMA edge, findings CASCADE")
        for server in ("pdns_parent", "pdns_children"):
            database.execute(f"DELETE FROM {server}.domains WHERE type = 'PRODUCER'")
    for app, migration in (then | dict.fromkeys(("edge", "lookup", "probe"), "0001")).items():
        twin.testbed("manage", "migrate", app, migration)
    newer = ("secondary", "transfer", "grafana-admin")
    older = {name: value for name, value in twin.bed.secrets.items() if name not in newer}
    (twin.folder / "secrets.json").write_text(json.dumps(older))

    twin.up()
    assert [zone["ds"] for zone in twin.api("zones", with_parents=True)] == keys
    assert {path: twin.api(path) for path in original["kept"]} == original["kept"]
    assert twin.testbed("manage", "address").stdout == "192.0.2.53/32  kept\n"

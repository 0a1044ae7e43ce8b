"""Another domain under the stand-in root, from nothing to a secondary on a second machine."""

import json
import os
import re
import shlex
import subprocess
import threading
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import dns.exception
import dns.rcode
import psycopg
import pytest
from playwright.sync_api import expect

from pqdns.doctor import grafana, service
from pqdns.doctor.site import Site
from pqdns.doctor.verdicts import Wrong
from pqdns.resolvers import UNBOUND, Setup
from testbed.paths import CHECKOUT
from testbed.public import address_of

from .. import drilling, lab, probing, wire
from ..harness import ask, eventually, security
from ..inbox import receiving_alerts
from .engine import DEBIAN, running_engine
from .internet import AUTHORITY, CLIENTS, RESOLVER
from .stack import Stack

pytestmark = pytest.mark.full
DOMAIN = "quantum-lab.example."
HOST = DOMAIN.rstrip(".")
RESOLVER_PORT = 5300


@pytest.fixture(scope="module")
def bed(site, tmp_path_factory):
    site.build_images()
    bed = Stack(*site[:3], tmp_path_factory.mktemp("public"), DOMAIN, ALERT_SECONDS="5")
    bed.resolver, bed.resolver_port = bed.auth, RESOLVER_PORT
    bed.compose("up", "--detach", "--wait")
    bed.undelegated = bed.doctor()
    bed.delegate(bed.compose("logs", "setup").stdout)
    eventually(lambda: bed.doctor()["ds"])
    bed.insecure = bed.doctor()
    bed.secure()
    return bed


def ours(bed, name, rdtype="TXT", **options):
    return ask(bed.auth, name, rdtype, port=RESOLVER_PORT, **options)


def bad(bed):
    return {name: c["detail"] for name, c in bed.doctor()["checks"].items() if c["state"] == "bad"}


def curl(*arguments, source=CLIENTS[0]):
    options = ["--silent", "--include", "--noproxy", "*", "--cacert", os.environ["SSL_CERT_FILE"]]
    return subprocess.check_output(["curl", *options, "--interface", source, *arguments], text=True)


def test_the_doctor_leads_from_no_delegation_to_a_secure_one(bed):
    assert "does not delegate" in bed.undelegated["checks"]["delegation"]["detail"]
    assert "has no DS" in bed.insecure["checks"]["DS"]["detail"]
    assert (bed.undelegated["status"], bed.insecure["status"]) == (1, 1)
    assert security(ask(RESOLVER, f"p256.{DOMAIN}", "TXT")) == "secure"
    assert bad(bed) == {}


def test_the_front_pages_dig_lines_follow_the_domain_and_do_what_they_say(bed, page, run):
    page.goto("/")
    lines = "\n".join(page.locator("pre").all_inner_texts()).splitlines()
    assert "pq.example" not in page.content()
    dug = [
        run(*shlex.split(line, comments=True)).stdout for line in lines if line.startswith("dig")
    ]
    falcon, secure, bogus, own = dug
    assert re.search(r"RRSIG\s+TXT 203 ", falcon)
    assert re.search(r"flags:[a-z ]* ad", secure)
    assert "EDE: 6" in bogus
    assert f"See {bed.url}/algorithms/mldsa44" in own
    page.get_by_label("Name").press("Enter")
    expect(page.locator("#chain > li > strong")).to_have_text(
        ["The root", "example.", DOMAIN, f"mldsa44.{DOMAIN}", "The answer"]
    )
    expect(page.locator("#dig")).to_contain_text(f"dig @{bed.auth} -p {RESOLVER_PORT} ")


def test_a_browser_probes_its_resolver(bed, browser):
    probing.wait_for_kits(bed)
    page = browser.new_page()
    page.goto(f"{bed.url}/probe")
    expect(page.locator("#resolver")).to_have_text(RESOLVER, timeout=60_000)
    report = bed.api(f"probes/{re.search(r'/reports/([0-9a-f]+)', page.content())[1]}")
    assert probing.verdicts(report) == probing.AS_STOCK, probing.causes(report)


def test_it_is_no_open_resolver_by_any_way_in(bed):
    for name, rdtype in (("ns.example.", "A"), ("example.", "TXT"), (f"x{DOMAIN}", "SOA")):
        assert ours(bed, name, rdtype, tcp=True).rcode() == dns.rcode.REFUSED
        assert bed.api("lookup", name=name, type=rdtype)["rcode"] == "REFUSED"
    assert security(ours(bed, "example.", "DNSKEY")) == "secure"
    assert "hold only" in bed.api("lookup", name="a.org", authoritative=1, status=400)["detail"]


@pytest.mark.parametrize("place", ["tls://{}", "https://" + HOST + "/dns-query"])
def test_the_recursor_validates_over_tls_and_https(bed, place):
    report = probing.probe(bed, place.format(bed.machine.public(1)), "--tls-name", HOST)
    assert probing.verdicts(report) == probing.everywhere("validates"), probing.causes(report)


def test_the_edge_knows_who_asks_over_tls_and_https_and_sends_the_largest_answers(bed, run):
    sources = {CLIENTS[0]: bed.machine.public(1), "2001:2::1": bed.machine.ipv6(1)}
    networks = (wire.network_of(CLIENTS[0]), "2001:2::/48")

    def network_seen(label):
        def at_the_recursor():
            rows = bed.api(f"telemetry/live/{label}")
            return [row["network"] for row in rows if row["server"] == "resolver"]

        return eventually(at_the_recursor)[0]

    for number, (source, server) in enumerate(sources.items()):
        for way in ("+tls", "+https"):
            label = f"live-{number}{len(way):015}"
            asked = ("-b", source, f"@{server}", way, f"+tls-hostname={HOST}", "+dnssec")
            dug = run("dig", *asked, f"{label}.slhdsa-sha2-nsec3.{DOMAIN}").stdout
            assert int(re.search(r"rcvd: (\d+)", dug)[1]) > 20_000
            assert network_seen(label) == networks[number]


def test_the_site_is_hardened_and_its_limits_see_the_true_client(bed):
    headers = curl(bed.url).partition("\n\n")[0].lower()
    for wanted in ("strict-transport-security: max-age=31536000", "default-src 'self'", "x-frame"):
        assert wanted in headers
    assert f"location: {bed.url}/x" in curl(f"http://{HOST}/x").lower()
    assert f"location: {bed.url}/x" in curl(f"https://www.{HOST}/x").lower()
    assert (
        "0 silenced"
        in bed.execute(
            "web",
            "enter",
            "python",
            "-m",
            "django",
            "check",
            "--deploy",
            "--fail-level=WARNING",
            "--settings=webapp.settings",
        ).stdout
    )

    def log_in(source, claimed):
        token = "a" * 32
        form = (
            "--cookie",
            f"csrftoken={token}",
            "--data",
            f"csrfmiddlewaretoken={token}&username=a&password=b",
        )
        claim = ("--header", f"X-Forwarded-For: {claimed}", "--header", f"Origin: {bed.url}")
        return curl(*form, *claim, f"{bed.url}/login", source=source).split()[1]

    # Within two minutes' allowance, whoever it claims to be.
    assert any(log_in(CLIENTS[1], f"192.0.2.{n}") == "429" for n in range(22))
    assert log_in(CLIENTS[2], CLIENTS[1]) == "200"


def test_only_dns_and_the_web_can_be_reached_and_each_network_keeps_its_own(bed):
    with lab.inside(bed.machine.namespace):
        listening = subprocess.check_output(["ss", "-Hlntu"], text=True).splitlines()
    places = [line.split()[4].rpartition(":") for line in listening]
    inner = ("127.", "[::1]", "172.29.")
    outer = {int(port) for address, _, port in places if not address.startswith(inner)}
    assert outer == {53, 80, 443, 853, 5300, 5301, 5443}

    def reaches(client, address, port):
        connect = f"import socket; socket.create_connection(({address!r}, {port}), 1)"
        return not bed.execute(client, "python", "-c", connect, status=None).returncode

    assert reaches("worker", address_of("children", "authority"), 5381)
    assert reaches("web", AUTHORITY, 443)
    for client, server, network, port in (
        ("web", "children", "authority", 5381),
        ("web", "children", "replication", 5380),
        ("web", "resolver", "recursion", 5380),
        ("witnesses", "redis", "queue", 6353),
        ("scheduler", "postgres", "database", 5453),
    ):
        assert not reaches(client, address_of(server, network), port), (client, server)
    assert not reaches("scheduler", AUTHORITY, 443)
    vault = bed.secrets()["vault"]
    shown = json.dumps(bed.containers()) + bed.execute("web", "sh", "-c", "cat /settings/*").stdout
    assert vault not in shown


def test_prometheus_scrapes_the_webapp(bed):
    asked = ("wget", "-qO-", "http://127.0.0.1:9090/api/v1/query?query=pqdns_edge_reporting")
    found = eventually(
        lambda: json.loads(bed.execute("prometheus", *asked).stdout)["data"]["result"]
    )
    assert (found[0]["metric"]["edge"], found[0]["value"][1]) == ("ns1", "1")


def test_the_doctor_finds_what_is_wrong(bed):
    (ds,), register = bed.doctor()["ds"], bed.internet.register
    mistyped = ds[:-1] + "01"[ds.endswith("0")]
    register(DOMAIN, [*bed.records[:-1], ds, mistyped])
    found = bad(bed)
    assert found.keys() == {"delegation", "DS"}
    assert "matches no key" in found["DS"]
    register(DOMAIN, [*bed.records, ds])

    bed.testbed("manage", "address", CLIENTS[0])
    assert "with no cookie" in eventually(lambda: bad(bed))["no large UDP without proof"]
    bed.testbed("manage", "address", CLIENTS[0], "--remove")

    lab.sh(f"""
        nft add table ip6 wall
        nft add chain ip6 wall out '{{ type filter hook output priority 0; }}'
        nft add rule ip6 wall out ip6 daddr {bed.machine.ipv6(2)} tcp dport 5301 reject
    """)
    with bed.stopped("dnsdist"):
        found = bad(bed)
    lab.sh("nft delete table ip6 wall")
    assert found.keys() == {"IPv6 over TCP", "DoT and DoH"}

    site = Site.at(bed.url)
    site.hosts[0]["servers"]["strict"] = [RESOLVER]
    with pytest.raises(Wrong, match=f"{RESOLVER} gives NXDOMAIN"):
        service.closed(site)


def test_the_doctor_runs_every_panels_query(bed):
    """In place of Grafana, a server that speaks its API over our dashboards and database."""
    boards = [json.loads(path.read_text()) for path in (CHECKOUT / "dashboards/json").iterdir()]
    pages = {f"dashboards/uid/{board['uid']}": {"dashboard": board} for board in boards}
    pages["search?type=dash-db"] = [{"uid": board["uid"]} for board in boards]

    class Api(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(200, pages[self.path.removeprefix("/grafana/api/")])

        def do_POST(self):
            (query,) = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["queries"]
            assert query["datasource"]["uid"] == "pqdns"
            try:
                database.execute(re.sub(r"\$__time(From|To)\(\)", "now()", query["rawSql"]))
                self.reply(200, {"results": {query["refId"]: {"frames": []}}})
            except psycopg.Error as error:
                self.reply(400, {"results": {query["refId"]: {"error": str(error)}}})

        def reply(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with bed.database("grafana") as database, ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = SimpleNamespace(grafana=True, url=f"http://127.0.0.1:{server.server_port}")
        assert grafana.panels(site) == f"all {sum(len(b['panels']) for b in boards)} panels answer"
        boards[0]["panels"][0]["targets"][0]["rawSql"] = "SELECT FROM signer_storedkey"
        with pytest.raises(Wrong, match=f"{boards[0]['panels'][0]['title']}: .*permission denied"):
            grafana.panels(site)
        server.shutdown()


def test_the_parents_rollover_waits_for_the_registrars_ds(bed):
    def after_a_turn(words):
        with bed.database() as database:
            database.execute("UPDATE drills_drill SET next_turn_at = now() WHERE id = %s", [drill])
        report = drilling.when(bed, drill, lambda now: words in now["summary"], seconds=90)
        assert (report["phase"], report["next"]["until"]) == ("new-ds", None)

    (old,), register = bed.doctor()["ds"], bed.internet.register
    with receiving_alerts(bed, AUTHORITY) as inbox:
        said = bed.testbed("manage", "keys", DOMAIN, "--replace", old.split()[3]).stdout
        drill = said.strip().rpartition("/")[2]
        drilling.hurry(bed, drill, lambda report: report["phase"] == "new-ds")
        alert = inbox.wait_for("drill", "The registrar must now have")
    found = bed.doctor()
    (new,) = found["ds"]
    assert "the key is changing" in found["checks"]["DS"]["detail"]
    assert new.split()[-1].lower() in alert["message"].lower()

    register(DOMAIN, [*bed.records, old, new[:-1] + "01"[new.endswith("0")]])
    after_a_turn("does not match that key")
    register(DOMAIN, [*bed.records, old, new])
    after_a_turn("this DS and no other")
    assert security(ask(RESOLVER, f"p256.{DOMAIN}", "TXT")) == "secure"

    register(DOMAIN, [*bed.records, new])
    report = drilling.hurry(bed, drill)
    assert report["state"] == "done"
    assert security(ask(RESOLVER, f"p256.{DOMAIN}", "TXT")) == "secure"
    assert (bed.doctor()["ds"], bad(bed)) == ([new], {})


def test_another_domain_is_refused_and_nothing_is_lost(bed):
    told = ("run", "--rm", "--no-deps", "--entrypoint=enter", "prepare", "env")
    refusal = bed.compose(*told, "PQDNS_DOMAIN=other.example.", "setup", "prepare", status=1)
    assert f"those of {DOMAIN}" in refusal.stderr
    assert bed.status()["healthy"]


def test_a_secondary_joins_by_invitation_and_carries_on_alone(bed, site):
    machine = site.internet.machine(2)
    bed.settings["PRIVATE_ADDRESS"] = bed.machine.private()
    bed.settings["NS2"] = f"{machine.private()}; {machine.addresses(1)}; {machine.addresses(2)}"
    invitation = bed.compose("run", "--rm", "-T", "setup", "invite", "ns2").stdout
    assert bed.secrets()["vault"] not in invitation

    def compose(*arguments, **options):
        command = ("docker", "compose", "--file", "docker-compose.secondary.yml", *arguments)
        return engine.run(*command, cwd=CHECKOUT, **options)

    with lab.inside(machine.namespace):
        engine = site.internet.stack.enter_context(running_engine("secondary", RESOLVER))
    docker = DEBIAN / "bin/docker"
    copy = f"{docker} -H {bed.engine.host} save pqdns/app pqdns/auth pqdns/edge | {docker} load"
    engine.run("sh", "-c", copy)
    refusal = compose("run", "--rm", "-T", "setup", "join", input="not written yet", status=1)
    assert "not an invitation" in refusal.stderr
    compose("run", "--rm", "-T", "setup", "join", input=invitation)
    compose("up", "--detach", "--wait")

    # The change of settings reaches every service.
    ds = bed.doctor()["ds"]
    bed.compose("up", "--detach", "--wait")
    bed.internet.register(
        DOMAIN, re.findall(r"\S+ IN \w+ \S+", bed.compose("logs", "setup").stdout) + ds
    )
    eventually(lambda: not bed.api("faults", token=bed.token), seconds=400)
    found = bed.doctor()
    assert (found["status"], found["states"]["secondaries"]) == (0, "ok"), found["checks"]
    assert len(found["name_servers"]) == 2
    assert probing.verdicts(probing.probe(bed, RESOLVER)) == probing.AS_STOCK

    zones = [zone for zone in bed.api("zones") if zone["algorithm"] == "p256"]
    bed.compose("stop")
    files = site.internet.root_hints, site.internet.trust_anchor
    with UNBOUND.running(Setup(*files, CLIENTS[2])) as fresh:

        def found(zone):
            # It may first have to give up on the primary's addresses.
            with suppress(dns.exception.Timeout):
                return security(ask(fresh.address, zone["name"], "TXT", port=fresh.port))

        for zone in zones:
            assert ask(machine.public(2), zone["name"], "TXT").answer
            assert eventually(partial(found, zone), seconds=40) == zone["expect"]

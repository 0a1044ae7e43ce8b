import csv
import io
import json
import re
import secrets
import shlex
import time
from collections import Counter
from datetime import timedelta

import dns.edns
import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from dashboards.boards import files
from testbed.paths import CHECKOUT

from . import wire
from .harness import ask, eventually
from .panels import assert_panels_show
from .wire import cookie, query, stranger, tcp, udp

TABLES = ("algorithms", "sizes", "buffers", "fallback-times", "timeline", "resolvers", "edges")


def new_label():
    return f"live-{secrets.token_hex(8)}"


def settled(bed, **selection):
    """The totals, once each truncation has had its ten seconds."""

    def totals_if_settled():
        totals = bed.totals(**selection)
        known = totals["tcp_fallbacks"] + totals["never_retried"] + totals["not_followed"]
        return totals if known >= totals["truncated"] else None

    return eventually(totals_if_settled)


def watched(bed, label, count):
    return eventually(lambda: len(rows := bed.api(f"telemetry/live/{label}")) >= count and rows)


def test_each_exchange_is_recorded_as_it_was_and_joined_with_its_retry(bed):
    label, source = new_label(), stranger()
    zone, frag = "falcon512.pq.example.", "falcon512-frag.pq.example."
    name, before = f"{label}.wild.{zone}", settled(bed, zone=zone)
    subnet = dns.edns.ECSOption("203.0.113.0", 24)
    sent = [
        (udp, query(name.upper(), options=[cookie(), subnet])),
        # From another address of the same network.
        (tcp, query(name, options=[cookie(bytes(24))])),
        (udp, query(name, "A", buffer=4096)),
        (udp, query(name, "A", buffer=None)),
        (udp, query(name, "ANY")),
        (udp, query(f"{label}.wild.{frag}", buffer=4096)),
    ]
    got = [
        len(send(bed.auth, message, source.replace(".77", f".{77 + number}")).wire)
        for number, (send, message) in enumerate(sent)
    ]
    rows = watched(bed, label, len(sent))
    fields = ("zone", "type", "transport", "buffer", "dnssec_ok", "cookie", "cut", "inferred")
    assert [tuple(row[field] for field in fields) for row in rows] == [
        (zone, "TXT", "udp", 1232, True, "client", "buffer", None),
        (zone, "TXT", "tcp", 1232, True, "invalid", None, "tcp_fallback"),
        (zone, "A", "udp", 4096, True, "none", "limit", None),
        (zone, "A", "udp", None, False, "none", None, None),
        (zone, "ANY", "udp", 1232, True, "none", "any", None),
        (frag, "TXT", "udp", 4096, True, "none", "unproved", None),
    ]
    assert [row["sent_bytes"] for row in rows] == got
    assert [row["query_bytes"] for row in rows] == [len(message.to_wire()) for _, message in sent]
    assert rows[0]["full_bytes"] == got[1]
    assert {(row["algorithm"], row["network"]) for row in rows} == {
        ("falcon512", wire.network_of(source))
    }

    added = settled(bed, zone=f" {zone.upper()[:-1]}") - before
    expected = {
        "queries": 5,
        "udp": 4,
        "tcp": 1,
        "truncated": 3,
        "tcp_fallbacks": 1,
        "never_retried": 2,
    }
    assert {name: added[name] for name in expected} == expected
    assert (added["fragmented"], added["bytes_out"]) == (0, sum(got[:5]))
    assert "tcp_fallbacks" in bed.api("telemetry/summary")["inferred"]
    eventually(lambda: bed.http(f"/live/{label}")[1].count("It never came back over TCP") == 3)

    with bed.database() as database:
        for table in ("exchange", "network", "tally", "zonetotal", "edge"):
            rows_as_text = f"SELECT count(*) FROM telemetry_{table} AS row WHERE row::text ~ %s"
            leaks = r"203\.0\.113|\m127\.\d+\.\d+\.[1-9]|::1\M|nothing-here"
            assert database.execute(rows_as_text, [leaks]).fetchone() == (0,)


def test_counts_are_exact_under_load_and_over_a_restart(bed, run, tmp_path):
    zone, source = "rsa2048-frag.pq.example.", stranger()
    (tmp_path / "names").write_text(f"{zone} TXT\nwww.{zone} A\n" * 50_000)
    before, answered = bed.totals(zone=zone), Counter()
    for transport in ("udp", "tcp"):
        options = ("-s", bed.auth, "-a", source, "-m", transport, "-n", 1, "-c", 4, "-l", 30, "-D")
        report = run("dnsperf", *options, "-d", tmp_path / "names").stdout
        answered[transport] = int(re.search(r"completed: +(\d+)", report)[1])
    with bed.stopped("edge"):
        added = bed.totals(zone=zone) - before
    assert answered == {"udp": 100_000, "tcp": 100_000}
    assert (added["queries"], added["udp"], added["tcp"]) == (200_000, 100_000, 100_000)
    with bed.database() as database:
        sample = "SELECT count(*), sum(weight) FROM telemetry_exchange WHERE network = %s"
        rows, weight = database.execute(sample, [wire.network_of(source)]).fetchone()
    assert rows < 2000
    assert weight == pytest.approx(200_000, rel=0.05)
    bed.wait_until_healthy()


def store(bed, number, tallies, run=None):
    report = json.dumps({"tallies": tallies, "networks": [], "rows": []})
    with bed.database("edge") as database:
        call = "SELECT edge.store('made up', %s, %s, '{}', %s)"
        database.execute(call, [run or time.time_ns() // 1000, number, report])


@pytest.fixture
def _made_up_edge(bed):
    yield
    with bed.database() as database:
        database.execute("DELETE FROM telemetry_edge WHERE name = 'made up'")


@pytest.mark.usefixtures("_made_up_edge")
def test_a_report_that_is_sent_twice_is_stored_once(bed):
    subject = {"server": "root", "source": "bench", "zone": 0}
    tally = {"minute": int(time.time()), "subject": subject, "counts": {"tcp": 7}, "buckets": []}
    for number in (0, 0, 1, 0):
        store(bed, number, [tally], run=1)
    assert bed.totals(server="root", source="bench")["tcp"] == 14


def test_our_own_queries_are_counted_apart(bed):
    zone = "mayo2-frag.pq.example."
    before = {
        source: bed.totals(zone=zone, source=source)
        for source in ("public", "check", "recursor", "lookup")
    }
    bed.resign(zone)
    bed.api("lookup", name=zone)
    for source in ("check", "recursor", "lookup"):
        eventually(lambda source=source: bed.totals(zone=zone, source=source) - before[source])
    assert bed.totals(zone=zone)["queries"] == before["public"]["queries"]


@pytest.mark.usefixtures("_made_up_edge")
def test_old_rows_go_and_old_counts_stay_in_longer_periods(bed):
    old, recent = stranger(), stranger()
    labels = {source: new_label() for source in (old, recent)}
    for source, label in labels.items():
        udp(bed.auth, query(f"{label}.unsigned.pq.example."), source)
        watched(bed, label, 1)
    with bed.database() as database:
        for source, age in ((old, timedelta(days=30, minutes=1)), (recent, timedelta(days=29))):
            where = [age, wire.network_of(source)]
            database.execute("UPDATE telemetry_exchange SET at = at - %s WHERE network = %s", where)
            database.execute(
                "UPDATE telemetry_network SET last_seen = now() - %s WHERE network = %s", where
            )
    # One query in each of the last 70 days' minutes, from a source that never asks this server.
    subject, now = {"server": "strict", "source": "bench", "zone": 0}, int(time.time())
    tally = {"subject": subject, "counts": {"udp": 1}, "buckets": []}
    store(bed, 0, [tally | {"minute": now - 60 * minutes} for minutes in range(100_000)])
    # A worker tidies when it starts.
    with bed.stopped("worker"), bed.database() as database:
        kept = "SELECT count(*) FROM telemetry_tally WHERE (source, server) = ('bench', 'strict')"
        assert database.execute(kept).fetchone()[0] > 100_000
    with bed.database() as database:
        eventually(lambda: database.execute(kept).fetchone()[0] < 300)
    for period, each in (("hour", 1), ("day", 60), ("month", 1440)):
        timeline = bed.api("telemetry/timeline", period=period, source="bench", server="strict")
        assert {row["udp"] for row in timeline[:-2]} == {each}
    assert bed.totals(source="bench", server="strict")["udp"] == 100_000
    assert [len(bed.api(f"telemetry/live/{label}")) for label in labels.values()] == [0, 1]
    with bed.database() as database:
        networks = {
            network for (network,) in database.execute("SELECT network FROM telemetry_network")
        }
    assert [wire.network_of(source) in networks for source in labels] == [False, True]


def test_raw_rows_are_bounded_in_number(bed):
    labels = [new_label() for _ in range(2)]
    with bed.database() as database:
        for label in labels:
            skip = "SELECT setval(%(ids)s, nextval(%(ids)s) + 20000000)"
            database.execute(skip, {"ids": "telemetry_exchange_id_seq"})
            udp(bed.auth, query(f"{label}.unsigned.pq.example."))
            watched(bed, label, 1)
    bed.testbed("manage", "shell", "-c", "from webapp.telemetry.retention import tidy; tidy()")
    assert [len(bed.api(f"telemetry/live/{label}")) for label in labels] == [0, 1]


def test_a_visitor_watches_their_dig_arrive(bed, page, run):
    page.goto("/")
    page.get_by_role("link", name="Live", exact=True).click()
    arrivals = page.locator("#arrivals")
    expect(arrivals).to_contain_text("Nothing has arrived")
    direct, frag, resolved = re.findall(
        r"^dig .*", page.locator("#lines").inner_text(), re.MULTILINE
    )
    run(*shlex.split(direct))
    rows = arrivals.get_by_role("listitem")
    expect(rows).to_contain_text(["UDP Truncated: larger than the client", "Came back over TCP"])
    expect(rows.last).to_contain_text("inferred")
    run(*shlex.split(frag))
    expect(rows.nth(2)).to_contain_text("UDP Sent whole")
    run(*shlex.split(resolved))
    expect(arrivals).to_contain_text("our recursor asked the authoritative server")

    udp(
        bed.auth,
        query(
            f"<b id=injected>.{page.locator('#label').inner_text()}.pq.example.".replace(" ", "/")
        ),
    )
    expect(arrivals).to_contain_text("<b/id=injected>")
    expect(page.locator("#injected")).to_have_count(0)


def test_stock_resolvers_fill_the_charts_the_exports_and_the_dashboards(bed, page, program):
    for name in ("unbound", "named", "kresd"):
        program(name)
    shown = bed.testbed("manage", "traffic").stdout
    runs = re.findall(
        r"^([A-Za-z ]+?) +(default|4096) +(\S+) +(\d+) +(\d+) +(\d+) +(\d+)$", shown, re.MULTILINE
    )
    assert {run[0] for run in runs} == {"Unbound", "BIND", "Knot Resolver"}
    assert all(
        int(secure) and int(insecure) and failed == "0" for *_, secure, insecure, _, failed in runs
    )

    # The last query of all, so that once it is stored, the rest is.
    udp(bed.auth, query(f"{(label := new_label())}.unsigned.pq.example."))
    watched(bed, label, 1)
    totals = bed.totals()
    listed = {row["network"]: row for row in bed.api("telemetry/resolvers", period="day")}
    for _, buffer, network, *_ in runs:
        assert listed[network]["largest_buffer"] == (1232 if buffer == "default" else 4096)
        assert listed[network]["tcp_fallbacks"] == listed[network]["truncated"] > 0
        assert listed[network]["cut_by_budget"] < listed[network]["udp"] / 20
    resolvers = assert_panels_show(bed, totals)
    assert [row["network"] for row in resolvers] == list(listed)[:100]

    page.goto("/telemetry")
    page.get_by_label("When").select_option("day")
    page.get_by_role("button", name="Show").click()
    for element, measure in (
        ("queries", "queries"),
        ("truncated", "truncated"),
        ("fallbacks", "tcp_fallbacks"),
    ):
        expect(page.locator(f"#{element}")).to_have_text(f"{totals[measure]:,}")
    expect(
        page.locator("#sizes").get_by_role("img", name=re.compile(r"^uov\..*larger: \d"))
    ).to_be_visible()
    expect(page.locator("#resolvers")).to_contain_text(next(iter(listed)))
    expect(page.locator("#edges")).to_contain_text("reporting")

    scraped = Counter()
    for family in text_string_to_metric_families(bed.http("/metrics")[1]):
        for sample in family.samples:
            scraped[sample.name] += sample.value * (
                sample.labels.get("source", "public") == "public"
            )
    for measure in totals.keys() - {"fallback_microseconds"}:
        assert scraped[f"pqdns_{measure}_total"] == totals[measure]
    assert (scraped["pqdns_edge_reporting"], scraped["pqdns_zones"]) == (
        1,
        len(bed.api("zones")) + 2,
    )
    with bed.database() as database:
        counted = {
            measure for (measure,) in database.execute("SELECT measure FROM telemetry_zonetotal")
        }
    assert counted <= totals.keys()


@pytest.mark.parametrize("table", TABLES)
def test_csv_and_json_hold_the_same(bed, table):
    ask(bed.auth, "mldsa44.pq.example.", "TXT")
    rows = eventually(lambda: bed.api(f"telemetry/{table}"))
    lines = list(
        csv.DictReader(io.StringIO(bed.http(f"/api/v1/telemetry/{table}", format="csv")[1]))
    )
    assert list(lines[0]) == list(rows[0])
    assert abs(len(lines) - len(rows)) <= 1


def test_raw_rows_are_for_maintainers_and_names_in_them_stay_text(bed):
    label = new_label()
    udp(bed.auth, query(f"=1+1.{label}.unsigned.pq.example."))
    (row,) = watched(bed, label, 1)
    assert f",'=1+1.{label}" in bed.http(f"/api/v1/telemetry/live/{label}", format="csv")[1]
    bed.api("telemetry/exchanges", status=401)
    assert bed.api("telemetry/exchanges", token=bed.token, after=row["id"] - 1, limit=1) == [row]


def test_a_bad_selection_is_refused_with_its_cause(bed):
    assert (
        "no zone 'nope.example'"
        in bed.api("telemetry/summary", zone="nope.example", status=404)["detail"]
    )
    assert "period" in bed.api("telemetry/sizes", period="year'", status=400)["detail"]
    assert "'algorithms'" in bed.api("telemetry/keys", status=400)["detail"]
    assert "sixteen" in bed.api("telemetry/live/x", status=400)["detail"]
    status, text = bed.http("/telemetry", source="<b>")
    assert (status, "source: Input should be" in text, "<b>" in text) == (400, True, False)
    assert "/24 for IPv4" in bed.http("/privacy")[1]


def test_the_stored_dashboards_are_what_the_sdk_builds():
    stored = {path.name: path.read_text() for path in (CHECKOUT / "dashboards/json").iterdir()}
    assert stored == files(), "run: ./testbed run python -m dashboards"

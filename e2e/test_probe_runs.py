"""A run's life: the pool, what its names may draw, the limits, and the report that it leaves."""

import http.client
import json
import socket
import ssl
import urllib.error
import urllib.request
from contextlib import contextmanager

import dns.flags
import dns.rcode
import pytest

from pqdns import ALGORITHMS
from pqdns.probe.kit import FRESH, RUNGS, Kit, Part, Question
from testbed.layout import API_PORT, BEACON_PORT

from . import probing, wire
from .harness import DIRECT, SETTINGS, ask, eventually
from .probing import NAMES, everywhere, probe, verdicts


def start(bed, **wishes):
    probing.wait_for_kits(bed)
    body = {"algorithms": ["p256"]} | wishes
    state = bed.api("probes", method="POST", body=body, token=bed.token, status=201)
    return state, Kit("pq.example.", state["questions"][0]["name"].split(".")[1][:-2])


def tell(bed, state, status=200, **attempt):
    first = {"id": state["questions"][0]["id"], "outcome": "resolved"}
    attempts = [first | {"started_ms": 0, "milliseconds": 1} | attempt]
    path = f"probes/{state['id']}/attempts"
    return bed.api(path, method="POST", body={"attempts": attempts}, status=status)


def size(bed, name, rdtype="A"):
    return len(wire.tcp(bed.auth, wire.query(name, rdtype)).wire)


def test_each_control_is_as_large_as_the_zone_that_it_stands_for(bed):
    _, kit = start(bed)
    for row in (row for row in ALGORITHMS if Part("valid", row.name) in FRESH):
        valid, control = Part("valid", row.name), Part("padded", row.name)
        pairs = [
            [size(bed, kit.name(Question(part, step))) for part in (valid, control)]
            for step in ("answer", "denial", "alias")
        ] + [[size(bed, kit.zone(part), "DNSKEY") for part in (valid, control)]]
        # A signature that is hardly larger than p256's leaves no room for one more record.
        is_exact = row.signature_bytes > 128
        for ours, padded in pairs:
            assert ours == padded if is_exact else abs(ours - padded) <= 3 * 64, row.name
    for rung in RUNGS:
        message = wire.query(
            kit.name(Question(Part("ladder"), str(rung))), "A", options=[wire.cookie()]
        )
        assert len(wire.tcp(bed.auth, message).wire) == rung


def test_a_live_run_draws_twenty_large_answers_without_a_cookie_and_no_more(bed):
    def sent_whole(name):
        answer = wire.udp(bed.auth, wire.query(name, "A", buffer=8192), wire.stranger())
        return not answer.flags & dns.flags.TC

    _, kit = start(bed)
    with bed.database() as database:
        (unused,) = database.execute(
            "SELECT secret FROM probe_pooledkit WHERE is_served AND claimed_at IS NULL"
        ).fetchone()
    large, too_large = (Question(Part("ladder"), rung) for rung in ("4096", "8192"))
    assert not sent_whole(Kit(kit.domain, unused).name(large))
    assert not sent_whole(kit.name(too_large))
    assert [sent_whole(kit.name(large).upper()) for _ in range(22)] == [True] * 20 + [False] * 2


def test_a_run_that_has_ended_draws_nothing(bed):
    state, kit = start(bed)
    while not state["report"]:
        state = tell(bed, state, outcome="timeout")
    message = wire.query(kit.name(Question(Part("ladder"), "2048")), "A", buffer=4096)
    assert wire.udp(bed.auth, message, wire.stranger()).flags & dns.flags.TC


def test_a_denial_of_the_parents_covers_no_later_kit_and_lists_none(bed):
    answer = ask(bed.bed.address("parent"), "nothing.probe.pq.example.", "A")
    proofs = [rrset for rrset in answer.authority if rrset.rdtype == dns.rdatatype.NSEC3]
    assert answer.rcode() == dns.rcode.NXDOMAIN
    assert {(rrset[0].flags, rrset.ttl) for rrset in proofs} == {(1, 5)}
    assert bed.http("/zones/probe.pq.example/file")[0] == 404


def test_a_client_that_lies_gets_no_verdict(bed):
    state, _ = start(bed)
    counts = bed.api("probes/verdicts")
    while not state["report"]:
        state = tell(bed, state, ad=True, detail="<script>alert(1)</script>")
    assert verdicts(state["report"]) == {"p256": "inconclusive"}
    assert bed.api("probes/verdicts") == counts
    status, page = bed.http(f"/reports/{state['id']}")
    assert (status, "<script>alert" in page, "&lt;script&gt;" in page) == (200, False, True)


def test_only_the_listener_can_say_that_a_browser_resolved_a_name(bed):
    state, _ = start(bed, client="browser")
    state = tell(bed, state, outcome="resolved")
    (second,) = state["questions"]
    assert second["id"].startswith("reference.p256.1")
    with socket.create_connection((bed.auth, BEACON_PORT)) as plain, pytest.raises(ssl.SSLError):
        ssl.create_default_context().wrap_socket(plain, server_hostname=second["name"][:-1])
    assert len(tell(bed, state, outcome="failed")["questions"]) > 1


@pytest.mark.parametrize("junk", [b"GET / HTTP/1.0\r\n\r\n", b"\x16\x03\x01\xff\xff" + b"x" * 9000])
def test_the_listener_hangs_up_on_what_is_not_a_hello(bed, junk):
    with socket.create_connection((bed.auth, BEACON_PORT), timeout=3) as plain:
        plain.sendall(junk)
        assert plain.recv(1) == b"\x15"


def test_bad_attempts_are_refused_and_the_run_goes_on(bed):
    state, _ = start(bed)
    assert "not a question" in tell(bed, state, 400, id="valid.p256.0.answer")["detail"]
    assert "detail" in tell(bed, state, 400, detail="\x1b[2J")["detail"]
    assert "not ended" in bed.api(f"probes/{state['id']}", status=409)["detail"]
    assert tell(bed, state) == tell(bed, state, outcome="failed")
    assert "no such run" in bed.api("probes/0123", status=404)["detail"]
    refusal = bed.api(
        "probes", method="POST", body={"algorithms": ["rot13"]}, token=bed.token, status=400
    )
    assert "not an algorithm" in refusal["detail"]


def test_the_webapps_key_opens_runs_and_flushes_nothing(bed):
    url = (
        f"http://{bed.bed.address('edge')}:{API_PORT}/api/v1/servers/localhost/cache/flush?domain=."
    )
    headers = {"X-API-Key": bed.bed.secrets["runs"]}
    with pytest.raises(urllib.error.HTTPError, match="401"):
        DIRECT.open(urllib.request.Request(url, headers=headers, method="PUT"))


def post_from(bed, source):
    connection = http.client.HTTPConnection(
        bed.url.removeprefix("http://"), source_address=(source, 0)
    )
    connection.request("POST", "/api/v1/probes", "{}")
    with connection.getresponse() as reply:
        return reply.status, reply.headers, json.load(reply)


@contextmanager
def empty_pool(bed):
    with bed.database() as database, bed.stopped("worker"):
        database.execute("UPDATE probe_pooledkit SET is_served = false")
        yield


def test_runs_are_limited_for_each_client(bed):
    limit, greedy = int(SETTINGS["PROBES_PER_HOUR"]), wire.stranger()
    probing.wait_for_kits(bed, 2 * limit + 1)
    granted = 0
    # The count starts anew on the hour.
    while (reply := post_from(bed, greedy))[0] == 201:
        granted += 1
    assert (reply[0], f"{limit} probes an hour" in reply[2]["detail"]) == (429, True)
    assert limit <= granted <= 2 * limit
    assert post_from(bed, wire.stranger())[0] == 201


def test_an_empty_pool_gives_a_clear_refusal_and_the_command_waits(bed):
    visitor = wire.stranger()
    with empty_pool(bed):
        for _ in range(int(SETTINGS["PROBES_PER_HOUR"]) + 1):
            status, headers, body = post_from(bed, visitor)
            assert (status, headers["Retry-After"]) == (503, "2")
        assert "fresh zones are in use" in body["detail"]
    assert verdicts(probing.timed(bed, bed.resolver)) == everywhere("validates")


@pytest.mark.full
def test_a_run_that_the_edge_has_lost_is_inconclusive(bed):
    state, _ = start(bed)
    with bed.stopped("edge"):
        pass
    while not state["report"]:
        state = tell(bed, state, outcome="failed")
    assert "Our own record" in state["report"]["algorithms"][0]["cause"]


def test_a_used_kit_is_cleared_away_and_its_report_stays(bed):
    report = probe(bed, bed.resolver, "-a", "p256")
    with bed.database() as database:
        (secret,) = database.execute(
            "UPDATE probe_pooledkit SET claimed_at = claimed_at - interval '1 hour' "
            "WHERE secret = (SELECT secret FROM probe_run WHERE id = %s) RETURNING secret",
            [report["id"]],
        ).fetchone()
        left = " UNION ALL ".join(
            f"SELECT FROM {schema}.records WHERE name LIKE %(like)s"
            for schema in ("pdns_parent", "pdns_children")
        )
        eventually(lambda: not database.execute(left, {"like": f"%{secret}%"}).rowcount)
    assert verdicts(bed.api(f"probes/{report['id']}")) == {"p256": "validates"}


def test_a_report_has_a_link_a_format_and_a_download_and_no_address(bed, page):
    before = bed.api("probes/verdicts")
    report = probe(bed, bed.resolver)
    page.goto(report["url"])
    assert "It validates every algorithm" in page.inner_text("#summary")
    page.get_by_text("mldsa44", exact=True).click()
    timeline = page.locator("[data-algorithm=mldsa44] .timeline").inner_text()
    assert all(words in timeline for words in ("truncated (over its buffer)", "over TCP", "EDE 6"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    saved = download.value.path().read_text()
    assert (json.loads(saved)["format"], len(report["id"])) == (1, 32)
    assert json.loads(saved).items() <= report.items()
    assert (bed.resolver in saved, wire.network_of(bed.resolver) in saved) == (False, True)

    after = bed.api("probes/verdicts")
    assert after == [row | {"validates": row["validates"] + 1} for row in before]
    page.goto("/resolvers")
    assert page.locator("#counts tbody th").all_inner_texts() == NAMES
    assert "Unbound" in page.inner_text("#matrix")

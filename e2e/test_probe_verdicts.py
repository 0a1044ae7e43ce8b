"""Each verdict, from a real resolver in a known condition. test_probe_lab.py has the bad links."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from pqdns import resolvers
from pqdns.daemons import free_server
from pqdns.probe.report import advice
from pqdns.resolvers import BIND, FORWARDING_DNSMASQ, POWERDNS_RECURSOR, UNBOUND
from pqdns.servers import Server
from testbed.paths import CHECKOUT

from . import probing
from .harness import ask, security
from .probing import AS_STOCK, CLASSICAL, NAMES, causes, everywhere, found, probe, setup, verdicts

BY_TITLE = {stock.title: stock for stock in resolvers.EVERY}


@pytest.fixture
def running(bed, program):
    def running(stock, **options):
        program(stock.command[0])
        return stock.running(setup(bed, **options))

    return running


def assert_verdicts(report, expected, status):
    assert verdicts(report) == expected, causes(report)
    assert report["status"] == status
    assert report["seconds"] < (probing.BROKEN_SECONDS if status else probing.HEALTHY_SECONDS)


def problems(report):
    return [each["problem"] for each in report["advice"]]


def test_our_recursor_validates_everything(bed):
    report = probe(bed, bed.resolver)
    assert_verdicts(report, everywhere("validates"), 0)
    assert {row["ad"] for row in report["algorithms"]} == {"set"}
    assert 1200 < report["findings"].pop("largest_udp_answer")["value"] <= 1232
    assert found(report) == {
        "tcp": "works",
        "fragments": "avoided",
        "cookies": "none",
        "unknown_algorithm": "ignored",
        "plain_clients": "protected",
        "dual_zone": "either",
        "stripped_signature": "accepted",
    }
    assert (report["addresses"], report["advice"]) == ([bed.resolver], [])


def test_the_strict_recursor_refuses_the_downgrade(bed):
    report = probe(bed, bed.strict)
    assert_verdicts(report, everywhere("validates"), 0)
    assert found(report)["dual_zone"] == "post-quantum"
    assert found(report)["stripped_signature"] == "refused"


def test_the_strict_recursor_differs_only_where_the_post_quantum_half_is_bad(bed):
    for zone in bed.api("zones"):
        is_weakened = zone["case"] in ("downgrade", "dual-badpq")
        for name in (f"www.{zone['name']}", f"missing.{zone['name']}"):
            got = security(ask(bed.strict, name, "A", do=False))
            assert got == ("bogus" if is_weakened else zone["expect"]), name


def test_the_lookup_form_offers_the_strict_recursor(bed, page):
    page.goto("/lookup?name=www.mldsa44-downgrade.pq.example")
    assert "The resolver validated the answer" in page.inner_text("main")
    page.select_option("#resolver", "pqdns strict")
    page.get_by_role("button", name="Look up").click()
    assert "refused the answer as bogus" in page.inner_text("main")


@pytest.mark.parametrize("title", BY_TITLE)
def test_a_stock_resolver_safely_ignores_what_it_does_not_know(bed, running, title):
    with running(BY_TITLE[title]) as server:
        report = probe(bed, server)
    assert_verdicts(report, AS_STOCK, 0)
    assert found(report)["cookies"] == ("used" if title == "BIND" else "none")
    assert (found(report)["dual_zone"], found(report)["tcp"]) == ("classical", "works")


def test_with_validation_off_it_is_not_validating(bed, running):
    with running(UNBOUND, extra='module-config: "iterator"') as server:
        report = probe(bed, server)
    assert_verdicts(report, everywhere("not-validating"), 0)
    assert problems(report) == ["validation-off"]


def test_a_resolver_that_validates_only_on_request_is_found_out(bed, running):
    with running(POWERDNS_RECURSOR, extra="dnssec=process") as server:
        report = probe(bed, server, "-a", "p256")
    assert verdicts(report) == {"p256": "validates"}
    assert (found(report)["plain_clients"], problems(report)) == ("unprotected", ["validation-off"])


@pytest.mark.parametrize(("extra", "ad"), [("", "stripped"), ("proxy-dnssec", "set")])
def test_a_forwarder_validates_with_ad_as_it_passes_it(bed, running, extra, ad):
    with running(FORWARDING_DNSMASQ, upstream=Server(bed.resolver), extra=extra) as server:
        report = probe(bed, server)
    assert_verdicts(report, everywhere("validates"), 0)
    assert {row["ad"] for row in report["algorithms"]} == {ad}
    assert report["addresses"] == [bed.resolver]


def test_without_tcp_just_the_large_algorithms_break(bed, running):
    with running(UNBOUND, extra="outgoing-num-tcp: 0") as server:
        report = probe(bed, server)
    broken = dict.fromkeys(probing.over_the_buffer(bed, 1232), "breaks-on-size")
    assert set(NAMES) - CLASSICAL > broken.keys() > {"mldsa44"}
    assert_verdicts(report, AS_STOCK | broken, 1)
    assert (found(report)["tcp"], problems(report)) == ("fails", ["tcp"])


def test_a_limit_on_messages_is_told_from_a_lack_of_tcp(bed, running):
    with running(UNBOUND, extra="msg-buffer-size: 12000") as server:
        report = probe(bed, server)
    broken = dict.fromkeys(probing.over_the_buffer(bed, 12000), "breaks-on-size")
    assert_verdicts(report, AS_STOCK | broken, 1)
    assert (found(report)["tcp"], problems(report)) == ("works", ["size-limit"])


def test_a_box_that_sets_ad_on_everything(bed, running):
    with running(UNBOUND) as upstream, probing.proxy(upstream, probing.set_ad) as server:
        report = probe(bed, server)
    assert_verdicts(report, everywhere("false-ad"), 1)
    assert problems(report) == ["false-ad"]


def test_a_box_that_fails_unknown_algorithms(bed, running):
    tamper = probing.fail_unknown_algorithms
    with running(UNBOUND) as upstream, probing.proxy(upstream, tamper) as server:
        report = probe(bed, server)
    broken = dict.fromkeys(set(NAMES) - CLASSICAL, "breaks-on-algorithm")
    assert_verdicts(report, AS_STOCK | broken, 1)
    assert (found(report)["unknown_algorithm"], problems(report)) == ("fails", ["algorithm"])


def test_nothing_listening_is_inconclusive(bed):
    report = probe(bed, free_server())
    assert_verdicts(report, everywhere("inconclusive"), 3)
    assert "Connection refused" in causes(report)


@pytest.mark.full
def test_a_resolver_that_never_answers_is_inconclusive(bed):
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        report = probe(bed, Server(*silent.getsockname()))
    assert_verdicts(report, everywhere("inconclusive"), 3)
    assert "does not answer" in causes(report)


def test_a_server_that_cannot_see_our_root_is_inconclusive(bed):
    report = probe(bed, bed.bed.address("root"))
    assert_verdicts(report, everywhere("inconclusive"), 3)


@pytest.mark.parametrize("title", ["ours", pytest.param("Unbound", marks=pytest.mark.full)])
def test_twenty_runs_against_one_warm_resolver_agree(bed, running, title):
    with running(UNBOUND) as unbound:
        server, expected = (unbound, AS_STOCK) if title != "ours" else (bed.resolver, None)
        for _ in range(20):
            assert_verdicts(probe(bed, server), expected or everywhere("validates"), 0)


@pytest.mark.full
def test_fifty_at_once_all_finish_right(bed, running):
    """More than the pool holds, so some must wait for it."""
    probing.wait_for_kits(bed, 30)
    with running(UNBOUND) as unbound, running(BIND) as bind, ThreadPoolExecutor(50) as threads:
        kinds = [(bed.resolver, everywhere("validates")), (unbound, AS_STOCK), (bind, AS_STOCK)]
        runs = (kinds * 17)[:50]
        reports = list(threads.map(lambda run: probing.timed(bed, run[0]), runs))
    for (_, expected), report in zip(runs, reports, strict=True):
        assert verdicts(report) == expected, causes(report)
    print(f"The slowest took {max(report['seconds'] for report in reports):.1f} s.")


@pytest.mark.parametrize("problem", advice())
def test_each_resolver_takes_the_settings_that_we_advise(bed, running, run, tmp_path, problem):
    settings = {each["name"]: each["setting"] for each in advice()[problem]["resolvers"]}
    assert settings.keys() == BY_TITLE.keys()
    # Not started: `dnssec-validation auto` would bring in the real root's key.
    (tmp_path / "named.conf").write_text(f"options {{ {settings.pop('BIND')} }};")
    run("named-checkconf", tmp_path / "named.conf")
    for title, setting in settings.items():
        # dnsmasq refuses a setting twice, and already has this one.
        if setting and (title, setting) != ("dnsmasq", "dnssec"):
            with running(BY_TITLE[title], extra=setting) as server:
                answer = ask(server.address, "www.p256.pq.example.", "A", port=server.port)
                assert security(answer) == "secure"


@pytest.mark.full
def test_the_published_matrix_is_what_the_benchmark_finds(bed):
    probing.wait_for_kits(bed, 7)
    counted = bed.api("probes/verdicts")
    fresh = json.loads(bed.run("pqdns", "bench", "resolvers", "--json"))
    assert not fresh["not_installed"]
    assert bed.api("probes/verdicts") == counted
    published = {column["name"]: column for column in bed.api("probes/matrix")["resolvers"]}
    docs = (CHECKOUT / "docs/resolvers.md").read_text()
    for column in fresh["resolvers"]:
        assert column["verdicts"] == published[column["name"]]["verdicts"]
        assert f"| {column['name']} | {published[column['name']]['version']} |" in docs

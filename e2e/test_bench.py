"""The benchmark runs and counts rightly. Its ratios are for docs/performance.md, not for a test."""

import json

import pytest

from pqdns.bench import dnsperf
from pqdns.servers import Server

from .wire import stranger


def test_the_benchmarks_are_listed_and_one_says_what_it_needs(bed, run):
    listed = json.loads(bed.run("pqdns", "bench", "--json"))
    assert [row["name"] for row in listed] == ["serve", "resolvers"]
    alone = bed.testbed(
        "run", "env", "-u", "PQDNS_STOCK_POWERDNS", "pqdns", "bench", "serve", status=2
    )
    assert "./testbed run pqdns bench" in alone.stderr


def test_empty_replies_with_tc_do_not_count_as_answers(bed, program, tmp_path):
    program("dnsperf")
    names, load = ["www.mldsa44-frag.pq.example."] * 2, dnsperf.Load("udp", "repeated")
    cut = dnsperf.run(Server(bed.auth, source=stranger()), load, names, 1, tmp_path)
    whole = dnsperf.run(Server(bed.auth, source="127.0.0.1"), load, names, 1, tmp_path)
    assert cut.answers == cut.answer_bytes == 0 < cut.truncated
    assert whole.truncated == 0 < whole.answers
    assert 2420 < whole.answer_bytes / whole.answers < 2700


@pytest.mark.full
def test_serve_measures_all_three_servers_and_leaves_nothing_behind(bed):
    zones, counted = bed.run("pdnsutil", "list-all-zones"), bed.totals(source="bench")["queries"]
    short = ("--seconds", 1, "--rounds", 1, "--json")
    done = bed.testbed("run", "pqdns", "bench", "serve", *short, status=None)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert {result["algorithm"] for result in report["results"]} == {"p256", "falcon512", "mldsa44"}
    for result in report["results"]:
        too_large = (result["algorithm"], result["transport"], result["names"]) == (
            "mldsa44",
            "udp",
            "random",
        )
        # A peer may fail to take a thousand connections at once.
        for server in ("pqdns",) if result["clients"] == 1000 else ("pqdns", "knot", "powerdns"):
            assert bool(result[server]["answers"]) != too_large, result
        assert (result["pqdns"]["lost"], result["pqdns"]["errors"]) == (0, 0), result
    assert report["edge_peak_memory_bytes"] < 256_000_000
    assert bed.totals(source="bench")["queries"] > counted + 100_000
    assert sorted(bed.run("pdnsutil", "list-all-zones").split()) == sorted(zones.split())

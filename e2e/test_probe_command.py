"""`pqdns probe`: its transports, lists, and what it gives a vendor's CI."""

import json
from xml.etree import ElementTree

import pytest

from pqdns.daemons import free_server
from pqdns.resolvers import UNBOUND

from . import probing
from .harness import SETTINGS
from .probing import command, probe, verdicts

TWO = ("-a", "p256", "ML-DSA-44")
OF_UNBOUND = {"p256": "validates", "mldsa44": "insecure"}


@pytest.fixture(scope="module")
def encrypted(bed, run, program, tmp_path_factory):
    """An Unbound with DoT and DoH: its three servers, and its certificate."""
    program("unbound")
    folder, tls, https = tmp_path_factory.mktemp("tls"), free_server(), free_server()
    key, certificate = folder / "key", folder / "certificate"
    subject = ("-subj", "/CN=resolver", "-addext", "subjectAltName=DNS:resolver.example")
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split()
    run("openssl", *make, *subject, "-keyout", key, "-out", certificate)
    extra = f"""
        interface: 127.0.0.1@{tls.port}
        interface: 127.0.0.1@{https.port}
        tls-port: {tls.port}
        https-port: {https.port}
        tls-service-key: {key}
        tls-service-pem: {certificate}
    """
    with UNBOUND.running(probing.setup(bed, extra=extra)) as plain:
        places = {"tcp": f"tcp://{plain}", "tls": f"tls://{tls}"}
        yield places | {"https": f"https://127.0.0.1:{https.port}"}, certificate


@pytest.mark.parametrize("transport", ["tcp", "tls", "https"])
def test_each_transport_gives_the_same_verdicts(bed, encrypted, transport):
    places, certificate = encrypted
    trust = ("--ca-file", certificate, "--tls-name", "resolver.example")
    report = probe(bed, places[transport], *trust)
    assert verdicts(report) == probing.AS_STOCK, probing.causes(report)


@pytest.mark.parametrize("transport", ["tls", "https"])
def test_a_certificate_for_another_name_is_refused(bed, encrypted, transport):
    places, certificate = encrypted
    report = probe(bed, places[transport], "--ca-file", certificate, *TWO, status=3)
    assert "certificate is not valid" in probing.causes(report)
    assert "127.0.0.1'" not in json.dumps(bed.api(f"probes/{report['id']}"))


def test_a_list_gives_a_report_for_each_and_junit_for_all(bed, unbound, tmp_path):
    stock, dead = "{}#{}".format(*unbound), free_server()
    lines = ["\ufeff# ours", f"{bed.resolver}  # the first", "", f" {stock}", str(dead)]
    (tmp_path / "list").write_text("\r\n".join(lines))
    probing.wait_for_kits(bed, 3)
    files = ("--resolvers", tmp_path / "list", "--junit", tmp_path / "out.xml")
    reports = json.loads(command(bed, *files, *TWO, "--json", status=3).stdout)["reports"]
    assert [report["resolver"] for report in reports] == [bed.resolver, stock, str(dead)]
    assert verdicts(reports[1]) == OF_UNBOUND
    suites = ElementTree.parse(tmp_path / "out.xml").getroot()
    counts = [(suite.get("tests"), suite.get("failures"), suite.get("errors")) for suite in suites]
    assert counts == [("2", "0", "0"), ("2", "0", "0"), ("2", "0", "2")]


def test_compare_fails_on_a_step_back_and_not_on_a_step_forward(bed, unbound, tmp_path):
    stock, earlier = "{}#{}".format(*unbound), tmp_path / "earlier.json"
    earlier.write_text(json.dumps(probe(bed, bed.resolver, *TWO)), encoding="utf-16")
    options = (*TWO, "--compare", earlier, "--junit", tmp_path / "out.xml")
    worse = probe(bed, stock, *options, status=1)
    assert [tuple(change.values()) for change in worse["changes"]] == [
        ("mldsa44", "validates", "insecure", True)
    ]
    assert "It was validates" in (tmp_path / "out.xml").read_text()
    earlier.write_text(json.dumps(worse))
    table = command(bed, "--resolver", bed.resolver, *options, "--evidence", status=0).stdout
    assert "mldsa44  insecure  validates" in table
    assert "DNSKEY over TCP" in table


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--resolver", "dns.example"], "is not a resolver"),
        (["--resolver", "127.0.0.1", "-a", "rot13"], "is not an algorithm"),
        (["--resolver", "127.0.0.1", "--compare", __file__], "is not JSON"),
        (["--resolver", "127.0.0.1", "--junit", "/missing/out.xml"], "/missing/out.xml"),
        (["--resolver", "tls://127.0.0.1", "--ca-file", __file__], "cannot read a PEM"),
        (["--resolvers", __file__], "test_probe_command.py:1:"),
    ],
)
def test_bad_input_is_named(bed, arguments, cause):
    assert cause in command(bed, *arguments, status=2).stderr


def test_the_token_goes_to_no_other_test_bed(bed):
    elsewhere = ("--url", bed.url.replace("127.0.0.1", "localhost"))
    refused = bed.testbed(
        "run", "env", "no_proxy=*", "pqdns", "drill", "pause", "0", *elsewhere, status=2
    )
    assert "needs a maintainer's token" in refused.stderr


def test_a_list_that_meets_the_rate_limit_keeps_the_reports_that_it_has(bed):
    # Twice the limit, since the count starts anew on the hour.
    many = 2 * int(SETTINGS["PROBES_PER_HOUR"]) + 1
    probing.wait_for_kits(bed, many)
    dead = [f"--resolver={free_server()}" for _ in range(many)]
    done = command(bed, *dead, "--json", before=["env", "-u", "PQDNS_TOKEN"], status=3)
    refused = done.stderr.count("was not probed: the limit is")
    assert 0 < refused == len(set(dead)) - len(json.loads(done.stdout)["reports"]) < many

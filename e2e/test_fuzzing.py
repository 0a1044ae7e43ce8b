"""Runs each target of fuzz/ under libFuzzer, from small valid inputs."""

import io
import os
import re

import dns.edns
import dns.message
import dns.name
import dns.rcode
import dns.rdata
import dns.rrset
import pytest

from pqdns import Key, generate_keys, sign_zone
from testbed.build import cargo_environment
from testbed.paths import CACHE, CHECKOUT

SECONDS = int(os.environ.get("FUZZ_SECONDS", "45"))
TARGETS = sorted(path.stem for path in (CHECKOUT / "fuzz/src/bin").glob("*.rs"))
COVERAGE = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    "-Coverflow-checks",
]
RARE_RECORDS = """\
$GENERATE 1-3/2 h${1,3,n} TXT "$"
a WKS 192.0.2.1 tcp 25 53
a APL !1:192.0.2.0/24 2:2001:db8::/32
a IPSECKEY 1 3 2 gateway AAAA
a AMTRELAY 1 1 2 ::1
a HIP 2 0011 AAAA server
a NSAP 0x47.00
a L64 1 0:1:2:3
a EUI48 00-00-5e-00-53-2a
a CERT PGP 1 RSASHA256 AAAA
a SVCB 1 . mandatory=alpn,port alpn="a\\\\,b" port=1 ech=AAAA ipv6hint=::1 key99=x ohttp
a SVCB \\# 9 000100 0003 0002 0035
a LOC \\# 16 00121613 80000000 80000000 00989680
@ ZONEMD 0 1 1 00"""


def exchanges():
    """Each is a query's length, the query, and an answer to it."""
    soa = dns.rrset.from_text("example.", 60, "IN", "SOA", "ns.example. mail.example. 1 2 3 4 5")
    options = [
        dns.edns.GenericOption(code, bytes(size)) for code, size in ((10, 24), (3, 0), (12, 3))
    ]
    for name in ("b.example.", "mail.example.", "z.example.", "x.b.example."):
        for owner, after in (("a", "c.d"), ("a.a", "n"), ("y", "@"), ("@", "c")):
            query = dns.message.make_query(name, "A", want_dnssec=True, options=options, id=1)
            answer = dns.message.make_response(query)
            answer.set_rcode(dns.rcode.NXDOMAIN)
            nsec = dns.rdata.from_text("IN", "NSEC", f"{after} A", soa.name, relativize=False)
            answer.authority = [
                soa,
                dns.rrset.from_rdata(dns.name.from_text(owner, soa.name), 60, nsec),
            ]
            yield bytes([len(query.to_wire())]) + query.to_wire() + answer.to_wire()
        answer.authority[1] = dns.rrset.from_text(
            f"{'0' * 32}.example.", 60, "IN", "NSEC3", f"1 0 2 ab {'v' * 32} A"
        )
        yield bytes([len(query.to_wire())]) + query.to_wire() + answer.to_wire()


def seeds(target):
    if target == "messages":
        return list(exchanges())
    if target == "keys":
        keys = (
            Key.generate("example.", name) for name in ("rsa1280", "p256", "ed448", "falcon512")
        )
        return [f"{key.dnskey}\n{key.private_text()}".encode() for key in keys]
    sample, signed = CHECKOUT / "lib/pqdns/tests/sample.zone", io.BytesIO()
    for nsec3 in (False, True):
        sign_zone(sample, "example.", generate_keys("example.", "ed25519"), signed, nsec3=nsec3)
    lines = [*signed.getvalue().splitlines(), *RARE_RECORDS.encode().splitlines()]
    return [*lines, b"\n".join(line for line in lines[:45] if b"\tSOA\t" not in line)]


@pytest.fixture(scope="module")
def built(run):
    # Naming the target keeps the flags away from build scripts.
    host = re.search(r"host: (\S+)", run("rustc", "-vV").stdout)[1]
    flags = {
        "RUSTFLAGS": " ".join(COVERAGE),
        "CARGO_TARGET_DIR": str(CACHE / "fuzz"),
        "CARGO_PROFILE_RELEASE_LTO": "off",
    }
    build = ("build", "--release", "--package", "pqdns-fuzz", "--target", host)
    run("cargo", *build, cwd=CHECKOUT, env=cargo_environment() | flags)
    return CACHE / "fuzz" / host / "release"


@pytest.mark.full
@pytest.mark.parametrize("target", TARGETS)
def test_fuzzing_finds_nothing(run, built, target, tmp_path):
    for number, seed in enumerate(seeds(target)):
        (tmp_path / str(number)).write_bytes(seed)
    limits = (f"-max_total_time={SECONDS}", "-timeout=20", "-seed=1")
    log = run(built / target, *limits, tmp_path, cwd=tmp_path).stderr
    assert int(re.search(r"Done (\d+) runs", log)[1]) > 1000

"""What users type and bring to `pqdns probe`, and how soon the command starts."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pqdns import InputError
from pqdns.probe.saved import read_reports, read_resolvers
from pqdns.probe.transports import Resolver, Trust

SEEDED = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
KEYS = st.sampled_from(["format", "reports", "algorithms", "algorithm", "verdict", "resolver"])
JSON = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["validates", "p256", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
)
PIECES = "tls tcp https :// # : [ ] @ / 192.0.2.1 ::1 853 99999 % \n \t".split(" ")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" @192.0.2.1 ", "192.0.2.1"),
        ("2001:DB8::1#5353", "2001:db8::1#5353"),
        ("TLS://192.0.2.1", "tls://192.0.2.1#853"),
        ("tls://192.0.2.1#53", "tls://192.0.2.1#53"),
        ("https://dns.example", "https://dns.example/dns-query"),
        ("https://dns.example/to?u=https://x", "https://dns.example/to?u=https://x"),
    ],
)
def test_a_resolver_as_people_write_it(typed, meant):
    assert str(Resolver.from_text(typed)) == meant


@pytest.mark.parametrize("line", ["192.0.2.1 #5353", "192.0.2.1 192.0.2.2", "192.0.2.1:53"])
def test_an_ambiguous_line_is_refused(tmp_path, line):
    (tmp_path / "list").write_text(f"::1\n{line}\n")
    with pytest.raises(InputError, match="list:2: "):
        read_resolvers(tmp_path / "list", Trust())


def test_a_report_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "report").write_text('{"format": 2}')
    with pytest.raises(InputError, match="needs a later pqdns"):
        read_reports(tmp_path / "report")


@settings(SEEDED, max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join))
def test_any_text_is_refused_or_is_a_resolver_that_reads_back(text):
    with suppress(InputError):
        resolver = Resolver.from_text(text)
        assert Resolver.from_text(str(resolver)) == resolver


@settings(SEEDED, max_examples=300)
@given(st.binary(max_size=40) | JSON.map(lambda value: json.dumps(value).encode()))
def test_any_file_is_read_or_refused_with_its_name(tmp_path, content):
    (path := tmp_path / "brought").write_bytes(content)
    for read in (read_reports, lambda path: read_resolvers(path, Trust())):
        try:
            assert read(path)
        except InputError as error:
            assert "brought" in str(error)  # noqa: PT017


def test_help_loads_no_large_library_and_takes_under_150_ms():
    command, times = [sys.executable, "-X", "importtime", "-m", "pqdns", "--help"], []
    for _ in range(10):
        started = time.monotonic()
        imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        times.append(time.monotonic() - started)
    assert not {"dns", "ssl", "urllib.request"} & set(imported.split())
    assert min(times) < 0.15

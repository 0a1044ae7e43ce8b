"""The probe across bad links, and through resolvers that need a namespace of their own."""

import os
import shlex
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from pqdns import resolvers
from pqdns.daemons import daemon
from pqdns.servers import Server
from testbed import peers

from . import lab, probing
from .conftest import OFFLINE
from .probing import AS_STOCK, NAMES, causes, everywhere, found, verdicts

pytestmark = pytest.mark.full

STOCK = {stock.title: stock for stock in resolvers.EVERY if stock is not resolvers.DNSMASQ}
OPEN_TO_THE_LINK = {
    "Unbound": "access-control: 198.18.0.0/15 allow",
    "PowerDNS Recursor": "allow-from=198.18.0.0/15",
}
EXPECTED = dict.fromkeys(STOCK, AS_STOCK) | {"ours": everywhere("validates")}
# A datagram of more than this does not fit a link of 1500 bytes.
ONE_PACKET = 1472
numbers = iter(range(1, 250))


@contextmanager
def behind(bed, title, fault, folder, buffer=None):
    """Gives a function that probes a resolver one link away, from the test bed's side."""
    number = next(numbers)
    server = Server(f"198.18.{number}.2", 5353)
    setup = probing.setup(bed, server.address, buffer=buffer, extra=OPEN_TO_THE_LINK.get(title, ""))
    with (
        open("/proc/thread-self/ns/net") as near,
        lab.far_end(number, 1500, fault),
        lab.our_recursor(bed, setup, folder, server)
        if title == "ours"
        else STOCK[title].running(setup, server),
    ):
        enter = ["nsenter", f"--net=/proc/{os.getpid()}/fd/{near.fileno()}"]
        yield lambda *arguments: probing.timed(bed, server, *arguments, before=enter)


def probe_behind(bed, title, fault, folder, buffer=None):
    probing.wait_for_kits(bed)
    with behind(bed, title, fault, folder, buffer) as probe:
        report = probe()
    print(f"{report['seconds']:.1f} s\n{causes(report)}\n{found(report)}")
    assert report["seconds"] < probing.BROKEN_SECONDS
    return report


@pytest.mark.parametrize(
    ("title", "buffer"), [*((title, 1232) for title in EXPECTED), ("BIND", 4096), ("ours", 4096)]
)
def test_with_tcp_blocked_just_the_large_algorithms_break(far_bed, tmp_path, title, buffer):
    report = probe_behind(far_bed, title, "tcp blocked", tmp_path, buffer)
    large = probing.over_the_buffer(far_bed, buffer)
    # Only their keys are large. A validator needs those, and Knot Resolver fetches them anyway.
    large |= {"mayo2", "uov"} if title in ("ours", "Knot Resolver") else set()
    assert verdicts(report) == EXPECTED[title] | dict.fromkeys(large, "breaks-on-size")
    assert (found(report)["tcp"], report["status"]) == ("fails", 1)


def test_powerdns_recursor_breaks_on_lost_fragments(far_bed, tmp_path):
    report = probe_behind(far_bed, "PowerDNS Recursor", "fragments dropped", tmp_path, 4096)
    # Those with an answer or a denial that is larger than a packet, and not than the buffer.
    lost = ["mldsa44", "mldsa65", "falcon512", "mayo1"]
    assert verdicts(report) == AS_STOCK | dict.fromkeys(lost, "breaks-on-size")
    assert 1400 < found(report)["largest_udp_answer"] <= ONE_PACKET
    assert (found(report)["fragments"], report["advice"][0]["problem"]) == ("lost", "fragments")


@pytest.mark.parametrize("title", ["Unbound", "BIND"])
def test_others_keep_their_verdict_and_the_report_gives_the_delay(far_bed, tmp_path, title):
    report = probe_behind(far_bed, title, "fragments dropped", tmp_path, 4096)
    assert verdicts(report) == AS_STOCK
    assert found(report)["fragments"] == "lost"
    assert "s later" in report["findings"]["fragments"]["text"]
    assert max(row["delay_ms"] for row in report["algorithms"]) > 100


@pytest.mark.parametrize("title", ["PowerDNS Recursor", "BIND"])
def test_on_a_clean_link_fragments_arrive(far_bed, tmp_path, title):
    report = probe_behind(far_bed, title, "clean", tmp_path, 4096)
    assert verdicts(report) == AS_STOCK
    assert found(report)["fragments"] == "arrive"
    assert 4000 < found(report)["largest_udp_answer"] <= 4096


def test_with_packet_loss_a_verdict_is_right_or_inconclusive(far_bed, tmp_path_factory):
    def probe_often(title, folder):
        with behind(far_bed, title, lab.LOSSY, folder) as probe:
            return [probe(*chosen) for chosen in [(), ("-a", "mldsa44"), ()] * 2]

    probing.wait_for_kits(far_bed, 20)
    folders = [tmp_path_factory.mktemp("lossy") for _ in EXPECTED]
    with ThreadPoolExecutor(len(EXPECTED)) as threads:
        results = dict(zip(EXPECTED, threads.map(probe_often, EXPECTED, folders), strict=True))
    for title, reports in results.items():
        right = Counter()
        for report in reports:
            for name, verdict in verdicts(report).items():
                assert verdict in (EXPECTED[title][name], "inconclusive"), report["url"]
                right[verdict != "inconclusive"] += 1
        print(f"{title}: {right[True]} right, {right[False]} inconclusive")
        # PowerDNS Recursor gives up on a lost packet, and may then shun a zone for a minute.
        assert right[True] > right[False] or title in ("PowerDNS Recursor", "ours")


def test_systemd_resolved_forwarding_to_our_recursor_validates(far_bed, tmp_path):
    program = shlex.join(map(str, peers.command("systemd-resolved")))
    settings = f"DNS={far_bed.resolver}\nFallbackDNS=\nLLMNR=no\nMulticastDNS=no\nDNSSEC=no\n"
    # It reads and writes fixed paths, and as root it would want a user of its own.
    script = f"""
        mount -t tmpfs none /run; mount -t tmpfs none /etc
        mkdir -p /etc/systemd /run/systemd
        printf '[Resolve]\\n{settings}' >/etc/systemd/resolved.conf
        echo systemd-resolve:x:65534:65534::/:/bin/false >/etc/passwd
        exec {program}
    """
    server = Server("127.0.0.53")
    # With no link but loopback, it takes itself to be offline.
    lab.sh("""
        ip link add online type veth peer name online-peer
        ip address add 198.19.0.1/24 dev online
        ip link set online up; ip link set online-peer up
    """)
    with daemon(["unshare", "--mount", "sh", "-ec", script], server, tmp_path):
        report = probing.probe(far_bed, server)
    assert verdicts(report) == everywhere("validates"), causes(report)
    assert {row["ad"] for row in report["algorithms"]} == {"stripped"}


def test_by_default_the_systems_resolver_is_probed(far_bed, tmp_path):
    (tmp_path / "resolv.conf").write_text(f"nameserver {far_bed.strict}\n")
    script = f'mount --bind {tmp_path}/resolv.conf /etc/resolv.conf; exec "$@"'
    done = probing.command(
        far_bed, before=["unshare", "--mount", "sh", "-ec", script, "-"], status=0
    )
    assert done.stdout.startswith(f"Resolver {far_bed.strict}, ")


@contextmanager
def page_through(playwright, chromium, address, folder):
    """A browser whose system resolver is this one."""
    (folder / "resolv.conf").write_text(f"nameserver {address}\n")
    wrapper, inner = folder / "chromium", folder / "inner"
    inner.write_text(f'mount --bind {folder}/resolv.conf /etc/resolv.conf\nexec {chromium} "$@"\n')
    wrapper.write_text(f'#!/bin/sh\nexec unshare --mount sh -e {inner} "$@"\n')
    wrapper.chmod(0o755)
    options = [option for option in OFFLINE if "resolver-rules" not in option]
    browser = playwright.chromium.launch(
        executable_path=wrapper, args=[*options, "--no-proxy-server"]
    )
    try:
        yield browser.new_page()
    finally:
        browser.close()


@pytest.mark.parametrize("condition", ["ours", "Unbound", "Unbound without TCP"])
def test_the_page_gives_the_result_of_the_browsers_resolver(
    far_bed, playwright, program, tmp_path, condition
):
    lacks_tcp = "TCP" in condition
    setup = probing.setup(far_bed, extra="outgoing-num-tcp: 0" if lacks_tcp else "")
    expected, address, source = AS_STOCK, "127.0.0.1", setup.source
    if condition == "ours":
        expected, address, source = everywhere("validates"), far_bed.resolver, far_bed.resolver
    elif lacks_tcp:
        expected = expected | dict.fromkeys(
            probing.over_the_buffer(far_bed, 1232), "breaks-on-size"
        )
    probing.wait_for_kits(far_bed)
    with (
        resolvers.UNBOUND.running(setup, Server("127.0.0.1")),
        page_through(
            playwright, program("chromium", "chromium-browser"), address, tmp_path
        ) as page,
    ):
        told = []
        page.on("response", lambda reply: "attempts" in reply.url and told.append(reply.json()))
        page.goto(f"{far_bed.url}/probe")
        seconds = probing.BROKEN_SECONDS if lacks_tcp else probing.HEALTHY_SECONDS
        page.wait_for_selector("#summary", timeout=1000 * seconds)
        if shots := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(shots, f"{condition}.png"), full_page=True)
        shown = page.locator("[data-algorithm] .state").all_inner_texts()
        assert dict(zip(NAMES, shown, strict=True)) == expected, page.inner_text("main")
        assert page.inner_text("#resolver") == source
        assert "What a browser cannot tell" in page.inner_text("main")
        assert any(0 < len(state["verdicts"]) < len(NAMES) for state in told)
        assert page.url == told[-1]["report"]["url"]

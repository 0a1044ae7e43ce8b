"""Network namespaces of our own, joined by veth pairs, and what crosses them. It needs root."""

import ctypes
import os
import re
import struct
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import contextmanager

import dns.flags
import dns.message
import dpkt

from pqdns.daemons import daemon, free_server
from testbed.forks import RECURSOR
from testbed.paths import ENGINE

from .harness import SETTINGS

CLONE_NEWNET = 0x40000000
FAULTS = {
    "clean": [],
    "fragments dropped": ["ip frag-off & 0x3fff != 0 drop"],
    "tcp blocked": ["tcp sport 53 drop"],
}
LOSSY = "lossy"
WINDOW_SECONDS = 10
libc = ctypes.CDLL(None, use_errno=True)


def sh(script):
    subprocess.run(["sh", "-ec", script], check=True)


@contextmanager
def new_namespace():
    """Moves this thread, and what it starts, into one that lasts only as long as they do."""
    with open("/proc/thread-self/ns/net") as outer:
        assert libc.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            sh("ip link set lo up")
            yield outer
        finally:
            assert libc.setns(outer.fileno(), CLONE_NEWNET) == 0


@contextmanager
def inside(namespace):
    """Moves this thread into another for a while. A socket stays in the one that it was made in."""
    with open("/proc/thread-self/ns/net") as own:
        assert libc.setns(namespace.fileno(), CLONE_NEWNET) == 0
        try:
            yield
        finally:
            assert libc.setns(own.fileno(), CLONE_NEWNET) == 0


def losing(link):
    """One packet in twenty that arrives, of every kind."""
    hook = "type filter hook prerouting priority -500"
    return f"""
        nft add table ip {link}
        nft add chain ip {link} arriving '{{ {hook}; }}'
        nft add rule ip {link} arriving iifname {link} numgen random mod 20 0 drop
    """


@contextmanager
def far_end(number, mtu, fault):
    """A host 198.18.NUMBER.2, or fd00:NUMBER:0:1::2, one link away from the caller's namespace."""
    with new_namespace() as outer:
        servers = f"/proc/{os.getpid()}/fd/{outer.fileno()}"
        link = f"link{number}"

        def configure(host):
            return f"""
                echo 1 >/proc/sys/net/ipv4/conf/{link}/route_localnet
                ip address add 198.18.{number}.{host}/24 dev {link}
                ip address add fd00:{number}:0:1::{host}/64 dev {link} nodad
                ip link set {link} mtu {mtu} up
                {losing(link) if fault == LOSSY else ""}
            """

        sh(f"ip link add {link} type veth peer name {link} netns {servers}")
        subprocess.run(["nsenter", f"--net={servers}", "sh", "-ec", configure(1)], check=True)
        # The test bed's loopback addresses lie beyond the link.
        sh(f"""
            ip address del 127.0.0.1/8 dev lo
            ip address add 127.0.0.1/32 dev lo
            {configure(2)}
            ip route add {SETTINGS["NETWORK"]}.0/30 via 198.18.{number}.1
            nft add table inet lab
            nft add chain inet lab arriving '{{ type filter hook prerouting priority -500; }}'
        """)
        for rule in FAULTS.get(fault, ()):
            sh(f"nft add rule inet lab arriving '{rule}'")
        yield link


@contextmanager
def our_recursor(bed, setup, folder, server=None):
    server, config = server or free_server(), (bed.bed.run / "resolver/recursor.yml").read_text()
    changes = {
        "listen": f'["{server.address}:{server.port}"]',
        "source_address": f'["{setup.source}"]\n  edns_bufsize: {setup.buffer or 1232}',
        "allow_from": '["0.0.0.0/0"]',
        "socket_dir": folder,
        "webserver": "false",
    }
    for name, value in changes.items():
        config = re.sub(rf" {name}: .*", f" {name}: {value}", config)
    (folder / "recursor.yml").write_text(config)
    command = [
        "env",
        f"PQDNS_ENGINE={ENGINE}",
        RECURSOR.home / "pdns_recursor",
        f"--config-dir={folder}",
    ]
    with daemon(command, server, folder):
        yield server


@contextmanager
def capturing(link, path):
    """It sees packets before the firewall does."""
    command = [
        "tcpdump",
        "-i",
        link,
        "-w",
        path,
        "-U",
        "--immediate-mode",
        "-B",
        "16384",
        "-Z",
        "root",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tcpdump:
        try:
            assert any("listening on" in line for line in tcpdump.stderr)
            yield
            # For the replies that are under way.
            time.sleep(1)
        finally:
            tcpdump.terminate()
        assert "\n0 packets dropped" in tcpdump.stderr.read()


def counts_in(path):
    """The measures as docs/telemetry.md defines them, worked out from the packets alone."""
    counts, truncated, fragmented, buffers = Counter(), defaultdict(list), {}, {}
    for at, server, transport, is_fragment, data in _messages(path):
        message = dns.message.from_wire(data, question_only=bool(data[2] & 0x80))
        key = (server, message.question[0].name, message.question[0].rdtype)
        if message.flags & dns.flags.TC:
            counts["truncated"] += 1
            truncated[key].append(at)
        elif is_fragment:
            counts["fragmented"] += 1
            fragmented[key] = at, buffers[key]
        elif not message.flags & dns.flags.QR:
            counts[transport] += 1
            buffers[key] = message.payload
            if (
                transport == "tcp"
                and truncated[key]
                and at - truncated[key].pop() <= WINDOW_SECONDS
            ):
                counts["tcp_fallbacks"] += 1
            elif (earlier := fragmented.pop(key, None)) and at - earlier[0] <= WINDOW_SECONDS:
                over_udp = "smaller" if message.payload < earlier[1] else "unchanged"
                counts[f"repeated_{'over_tcp' if transport == 'tcp' else over_udp}"] += 1
    counts["never_retried"] = counts["truncated"] - counts["tcp_fallbacks"]
    return +counts


def _messages(path):
    """Each query, and the first packet of each UDP reply."""
    streams, segments = defaultdict(bytes), set()
    with path.open("rb") as file:
        for at, frame in dpkt.pcap.Reader(file):
            packet = dpkt.ethernet.Ethernet(frame).data
            if isinstance(packet, dpkt.ip.IP):
                is_fragment, offset = packet.mf, packet.offset
            elif isinstance(packet, dpkt.ip6.IP6):
                header = packet.extension_hdrs.get(dpkt.ip.IP_PROTO_FRAGMENT)
                is_fragment, offset = (True, header.frag_off) if header else (False, 0)
            else:
                continue
            inner = packet.data
            if isinstance(inner, dpkt.udp.UDP) and not offset:
                yield (
                    at,
                    packet.dst if inner.dport == 53 else packet.src,
                    "udp",
                    is_fragment,
                    inner.data,
                )
            elif isinstance(inner, dpkt.tcp.TCP) and inner.dport == 53 and inner.data:
                stream = (packet.dst, inner.sport)
                if (stream, inner.seq) not in segments:
                    segments.add((stream, inner.seq))
                    streams[stream] += inner.data
                while len(data := streams[stream]) > 2 and len(data) >= (
                    end := 2 + struct.unpack("!H", data[:2])[0]
                ):
                    streams[stream] = data[end:]
                    yield at, packet.dst, "tcp", False, data[2:end]

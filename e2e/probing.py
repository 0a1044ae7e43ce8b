"""What the probe's tests share: the command, what to expect of it, and a proxy that misbehaves."""

import json
import os
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager

import dns.flags
import dns.message
import dns.query
import dns.rcode
import dns.rdatatype

from pqdns import ALGORITHMS, resolvers
from pqdns.servers import Server
from testbed.paths import VENV

from . import wire
from .harness import eventually

NAMES = [row.name for row in ALGORITHMS]
CLASSICAL = {row.name for row in ALGORITHMS if not row.post_quantum}
AS_STOCK = {name: "validates" if name in CLASSICAL else "insecure" for name in NAMES}
HEALTHY_SECONDS, BROKEN_SECONDS = 10, 30


def everywhere(verdict):
    return dict.fromkeys(NAMES, verdict)


def verdicts(report):
    return {row["algorithm"]: row["verdict"] for row in report["algorithms"]}


def causes(report):
    return "\n".join("{algorithm} {verdict}: {cause}".format(**row) for row in report["algorithms"])


def found(report):
    return {name: finding["value"] for name, finding in report["findings"].items()}


def setup(bed, source=None, **options):
    """By default from a network of its own that is not listed, as a stranger's resolver is."""
    files = bed.bed.root_hints, bed.bed.trust_anchor
    return resolvers.Setup(*files, source or wire.stranger(), **options)


def wait_for_kits(bed, count=1):
    eventually(lambda: bed.api("probes/pool")["ready"] >= count, seconds=180)


def command(bed, *arguments, before=(), status=None):
    done = subprocess.run(
        [*before, VENV / "bin/pqdns", "probe", *map(str, arguments)],
        env=os.environ | {"PQDNS_URL": bed.url, "PQDNS_TOKEN": bed.token, "no_proxy": "*"},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def probe(bed, server, *arguments, **options):
    """The report, with the time that the command took and its exit status."""
    wait_for_kits(bed)
    return timed(bed, server, *arguments, **options)


def timed(bed, server, *arguments, **options):
    started = time.monotonic()
    done = command(bed, "--resolver", server, "--json", *arguments, **options)
    assert done.stdout, done.stderr
    seconds = time.monotonic() - started
    return json.loads(done.stdout) | {"seconds": seconds, "status": done.returncode}


def over_the_buffer(bed, buffer):
    """The algorithms with an answer that a stock resolver needs and UDP cannot bring, measured on
    the ordinary zones. It needs keys only for the algorithms that it knows."""

    def size(name, rdtype):
        return len(wire.tcp(bed.auth, wire.query(name, rdtype)).wire)

    return {
        name
        for name in NAMES
        if size(f"x.{name}.pq.example.", "A") > buffer
        or (name in CLASSICAL and size(f"{name}.pq.example.", "DNSKEY") > buffer)
    }


def set_ad(answer):
    answer.flags |= dns.flags.AD


def fail_unknown_algorithms(answer):
    known = {row.number for row in ALGORITHMS if row.name in CLASSICAL}
    rrsets = (each for each in answer.answer + answer.authority if each.covers)
    if any(rrsig.algorithm not in known for rrset in rrsets for rrsig in rrset):
        answer.set_rcode(dns.rcode.SERVFAIL)
        answer.answer.clear()


@contextmanager
def proxy(upstream, tamper):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            data, listener = self.request
            query = dns.message.from_wire(data)
            query.want_dnssec()
            answer = dns.query.tcp(query, upstream.address, 10, upstream.port)
            tamper(answer)
            answer.answer = [rrset for rrset in answer.answer if not rrset.covers]
            answer.authority.clear()
            listener.sendto(answer.to_wire(), self.client_address)

    with socketserver.ThreadingUDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield Server(*server.server_address)
        finally:
            server.shutdown()

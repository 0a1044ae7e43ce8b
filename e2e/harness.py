"""A running test bed, driven as a user drives it."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import dns.flags
import dns.message
import dns.query
import dns.rcode
import psycopg

from testbed import supervisor
from testbed.bed import Bed
from testbed.layout import API_PORT, POSTGRES_PORT
from testbed.paths import CHECKOUT

CHECK_SECONDS = 30
PASSPHRASE = "correct horse battery staple"
SETTINGS = {
    "NETWORK": "127.54.0",
    "WEB_PORT": "8054",
    "IPV6_PORT": "5403",
    "CHECK_SECONDS": str(CHECK_SECONDS),
    "PROBES_PER_HOUR": "8",
    "PROBE_POOL": "30",
}


DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(condition, seconds=3 * CHECK_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition did not come about in time"
        time.sleep(0.2)
    return result


def ask(address, name, rdtype, *, tcp=False, do=True, flags="RD AD", port=53):
    query = dns.message.make_query(name, rdtype, want_dnssec=do, flags=dns.flags.from_text(flags))
    if tcp:
        answer = dns.query.tcp(query, address, 10, port)
    else:
        answer, _ = dns.query.udp_with_fallback(query, address, 10, port)
    # PowerDNS shuffles signatures in among the records.
    answer.answer.sort(key=lambda rrset: bool(rrset.covers))
    return answer


def security(answer):
    if answer.rcode() == dns.rcode.SERVFAIL:
        return "bogus"
    assert answer.rcode() in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN)
    return "secure" if answer.flags & dns.flags.AD else "insecure"


@contextmanager
def fresh_bed(backup=None, **settings):
    # Not pytest's folder: PostgreSQL's user could not enter it.
    harness = Harness(Path(tempfile.mkdtemp(prefix="pqdns-test-")))
    try:
        harness.up(backup, **SETTINGS | settings)
        yield harness
    finally:
        harness.testbed("down")
        shutil.rmtree(harness.folder)


class Harness:
    opener, resolver_port = DIRECT, 53

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {"PQDNS_DATA": str(folder)}

    def testbed(self, *arguments, status=0, **settings):
        done = subprocess.run(
            [CHECKOUT / "testbed", *map(str, arguments)],
            env=self.environment | {f"PQDNS_{name}": value for name, value in settings.items()},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def up(self, backup=None, **settings):
        command = ("restore", backup) if backup else ("up", "--detach")
        self.greeting = self.testbed(*command, PASSPHRASE=PASSPHRASE, **settings).stdout
        self.bed, started = Bed(self.folder), self.status()
        self.url, self.token = started["web"], self.bed.secrets["token"]
        self.auth, self.resolver = started["auth"]["address"], started["resolver"]["address"]
        self.parent, self.strict = self.bed.address("parent"), started["strict_resolver"]["address"]

    def status(self):
        return json.loads(self.testbed("status", "--json", status=None).stdout)

    def run(self, *command, status=0):
        return self.testbed("run", *command, status=status).stdout

    def pid(self, service):
        return supervisor.processes(self.bed)[service]["pid"]

    @contextmanager
    def stopped(self, service):
        supervisor.control(self.bed).stopProcess(service)
        try:
            yield
        finally:
            supervisor.control(self.bed).startProcess(service)

    def database(self, role="signer"):
        return psycopg.connect(
            host=self.bed.address("storage"),
            port=POSTGRES_PORT,
            dbname="pqdns",
            user=role,
            password=self.bed.secrets[role.removeprefix("pdns_")],
            autocommit=True,
        )

    def http(self, path, *, method="GET", token=None, body=None, **query):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        data = json.dumps(body).encode() if body else None
        url = f"{self.url}{path}?{urllib.parse.urlencode(query)}"
        try:
            reply = self.opener.open(
                urllib.request.Request(url, data, headers, method=method), timeout=60
            )
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, reply.read().decode()

    def api(self, path, *, status=200, **options):
        code, text = self.http(f"/api/v1/{path}", **options)
        assert code == status, text
        return json.loads(text) if text else None

    def zone(self, name):
        return next(zone for zone in self.api("zones", with_parents=True) if zone["name"] == name)

    def totals(self, **query):
        counts = self.api("telemetry/summary", **query)
        return Counter({name: count for name, count in counts.items() if isinstance(count, int)})

    def edge_health(self):
        url = f"http://{self.bed.address('edge')}:{API_PORT}/health"
        with DIRECT.open(
            urllib.request.Request(url, headers={"X-API-Key": self.bed.secrets["api"]})
        ) as reply:
            return json.load(reply)

    def resign(self, name):
        self.api(f"zones/{name}/resign", method="POST", token=self.token, status=202)

    def flush(self, name):
        script = f"from signer.spreading import flush; flush('children', '{name.rstrip('.')}.')"
        self.testbed("manage", "shell", "-c", script)

    def wait_until_healthy(self):
        eventually(lambda: self.status()["healthy"])

"""./testbed itself. These restart the shared test bed, and leave it healthy."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
from pathlib import Path

import psycopg
import pytest

from testbed import supervisor
from testbed.layout import POSTGRES_PORT, REDIS_PORT
from testbed.paths import CHECKOUT

from .harness import ask, eventually, security

SERVICES = [
    "postgres",
    "redis",
    "root",
    "parent",
    "children",
    "resolver",
    "strict",
    "edge",
    "web",
    "worker",
    "drills",
    "witnesses",
    "scheduler",
    "alerts",
]


def identity(bed):
    return Path(bed.status()["trust_anchor"]).read_text(), [z["ds"] for z in bed.api("zones")]


def test_the_lines_that_up_prints_do_what_they_say(bed, run):
    lines = re.findall(r"^ +(dig .*)", bed.greeting, re.MULTILINE)
    falcon, secure, bogus = (run(*shlex.split(line, comments=True)).stdout for line in lines)
    assert re.search(r"RRSIG\s+TXT 203 ", falcon)
    assert re.search(r"flags:[a-z ]* ad", secure)
    assert "SERVFAIL" in bogus
    assert "EDE: 6" in bogus


def test_everything_listens_on_loopback_behind_a_secret(bed, run):
    pids = {bed.pid(service) for service in SERVICES}
    sockets = [
        line
        for line in run("ss", "-Hlntup").stdout.splitlines()
        if any(f"pid={pid}," in line for pid in pids)
    ]
    assert sockets
    assert all(line.split()[4].startswith(("127.", "[::1]")) for line in sockets)

    storage = bed.bed.address("storage")
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host=storage, port=POSTGRES_PORT, user="postgres", password="postgres")
    assert "NOAUTH" in run("redis-cli", "-h", storage, "-p", REDIS_PORT, "ping").stdout
    for private in ("secrets.json", "run", "logs", "postgres"):
        assert (bed.folder / private).stat().st_mode & 0o077 == 0


def test_status_fails_while_a_part_is_down(bed):
    with bed.stopped("scheduler"):
        assert re.search(r"scheduler +DOWN", bed.testbed("status", status=1).stdout)
    bed.wait_until_healthy()


@pytest.mark.parametrize(
    "service",
    [
        name if name == "resolver" else pytest.param(name, marks=pytest.mark.full)
        for name in SERVICES
    ],
)
def test_a_crashed_service_comes_back(bed, service):
    name = "ed25519.pq.example."
    os.kill(crashed := bed.pid(service), signal.SIGKILL)
    eventually(lambda: bed.pid(service) not in (0, crashed))
    bed.wait_until_healthy()
    before = bed.zone(name)["serial"]
    bed.resign(name)
    eventually(lambda: ask(bed.resolver, name, "SOA").answer[0][0].serial > before)


def test_after_a_long_stop_up_has_the_same_keys_and_fresh_signatures(bed):
    before, name = identity(bed), "falcon1024.pq.example."
    supervisor.control(bed.bed).stopProcess("worker")
    backdate = f"""
from datetime import timedelta
from django.utils import timezone
from signer import catalogue, publishing
for name in (".", "pq.example.", {name!r}):
    publishing.publish(catalogue.plans()[name], timezone.now() - timedelta(days=60))
"""
    bed.testbed("manage", "shell", "-c", backdate)
    assert security(ask(bed.resolver, name, "TXT")) == "bogus"

    pids = list(filter(None, map(bed.pid, SERVICES)))
    bed.testbed("down")
    assert not any(Path(f"/proc/{pid}").exists() for pid in pids)
    assert "down" in bed.testbed("status", status=1).stdout
    assert bed.run("sh", "-c", "echo ${PQDNS_TOKEN-unset}") == "unset\n"
    with socket.create_server(("127.0.0.1", int(bed.bed.settings["WEB_PORT"]))):
        refusal = bed.testbed("up", "--detach", status=1).stderr
        assert f"(process {os.getpid()})" in refusal
        assert "PQDNS_WEB_PORT=" in refusal

    bed.up()
    assert security(ask(bed.resolver, name, "TXT")) == "secure"
    assert identity(bed) == before


@pytest.mark.full
def test_data_of_the_first_release_opens_whole(bed):
    before = identity(bed)
    bed.testbed("manage", "resolver", "kept", "127.0.0.1#5300")
    for service in ("worker", "drills", "witnesses", "alerts"):
        supervisor.control(bed.bed).stopProcess(service)
    newer_apps = ("telemetry", "edge", "probe", "drills", "sessions", "operations")
    later = dict.fromkeys(newer_apps, "zero") | {"lookup": "0001"}
    with bed.database() as database:
        database.execute("DROP SCHEMA edge, findings CASCADE")
        database.execute("DELETE FROM signer_storedkey WHERE NOT is_current")
        for app, migration in (later | {"zones": "0001", "signer": "0001"}).items():
            bed.testbed("manage", "migrate", app, migration)
        # As that release made it: without the case's `fragments`.
        database.execute("UPDATE zones_zone SET fingerprint = md5(fingerprint)")
    secrets = bed.folder / "secrets.json"
    newer = ("edge", "grafana", "cookie", "runs", "secondary", "transfer", "grafana-admin")
    kept = {name: value for name, value in bed.bed.secrets.items() if name not in newer}
    secrets.write_text(json.dumps(kept))
    assert re.search(r"children .* up", bed.testbed("status", status=1).stdout)

    bed.up()
    assert identity(bed) == before
    assert bed.http("/zones/p256.pq.example/file")[0] == 200
    bed.testbed("manage", "resolver", "kept", "--remove")


def test_a_bad_setting_is_refused_before_anything_stops(bed):
    for setting, value in [("NETWORK", "192.0.2"), ("WEB_PORT", "eighty")]:
        assert f"PQDNS_{setting} must" in bed.testbed("up", status=1, **{setting: value}).stderr
    assert bed.status()["up"]


@pytest.mark.full
def test_root_and_parent_can_be_post_quantum_and_change_back(bed):
    before = identity(bed)
    bed.up(ROOT_ALGORITHM="mldsa44", PARENT_ALGORITHM="falcon512", LOOKUPS_PER_MINUTE="3")
    result = bed.api("lookup", name="p256.pq.example")
    algorithms = [link["keys"][0]["algorithm"] for link in result["chain"][:3]]
    assert (result["verdict"], algorithms) == ("secure", ["mldsa44", "falcon512", "p256"])
    assert 429 in {bed.http("/api/v1/lookup", name="pq.example")[0] for _ in range(8)}
    bed.up(ROOT_ALGORITHM="p256", PARENT_ALGORITHM="p256", LOOKUPS_PER_MINUTE="1200")
    assert identity(bed) == before


@pytest.mark.full
def test_up_in_the_foreground_takes_over_from_a_killed_supervisor_and_stops_on_a_signal(bed):
    orphan = bed.pid("children")
    os.kill(supervisor.control(bed.bed).getPID(), signal.SIGKILL)
    command = [CHECKOUT / "testbed", "up"]
    with subprocess.Popen(command, env=bed.environment, stdout=subprocess.PIPE, text=True) as up:
        assert any("The test bed is up" in line for line in up.stdout)
        assert bed.pid("children") != orphan
        up.terminate()
    assert (up.returncode, bed.status()["up"]) == (0, False)
    bed.up()

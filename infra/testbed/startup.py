"""Brings a built test bed up, one layer after another."""

import os
import shlex
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from . import ports, postgres, services, status, supervisor
from .bed import DOMAIN, Bed
from .console import Step, StepFailed, say, tail
from .forks import AUTH, RECURSOR
from .packages import TOOLS, search_path
from .paths import EDGE, ENGINE, PYTHON, VENV

START_SECONDS = 60
# Without one more zone done in this time, the worker is taken to be stuck.
STALL_SECONDS = 300
REPORT_SECONDS = 10


def start(bed: Bed) -> list[str]:
    """Gives a line for each zone that is not healthy. A failure leaves nothing running."""
    if supervisor.stop(bed):
        say("Stopped the running test bed, to start it afresh.")
    everything = services.all_services(bed)
    ports.check_free(everything)
    ports.grant_dns_port(EDGE)
    postgres.create(bed)
    _write_wrappers(bed)
    try:
        supervisor.launch(bed, everything)
        return _start_layers(bed)
    except BaseException:
        supervisor.stop(bed)
        raise


def manage_command(bed: Bed, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """Django's command line and its environment, with the worker's rights."""
    environment = os.environ | bed.environments.signer("worker") | {"PATH": search_path()}
    return [str(PYTHON), "-P", "-m", "django", *arguments], environment


def user_environment(bed: Bed) -> dict[str, str]:
    """For `./testbed run`."""
    folders = [bed.folder / "bin", VENV / "bin", AUTH.home, RECURSOR.home, search_path()]
    environment = os.environ | {
        "PATH": os.pathsep.join(map(str, folders)),
        "PQDNS_ENGINE": str(ENGINE),
    }
    if supervisor.processes(bed):
        environment |= {"PQDNS_URL": bed.url, "PQDNS_TOKEN": bed.secrets["token"]}
        environment |= {
            "PQDNS_AUTH": bed.address("children"),
            "PQDNS_SECONDARY": bed.address("children", 2) if bed.layout.secondaries else "",
            "PQDNS_AUTH_CONFIG": str(bed.run / "children/pdns.conf"),
            "PQDNS_BENCH_SOURCE": bed.address("bench"),
            "PQDNS_STOCK_POWERDNS": str(TOOLS / "pdns-server"),
            "PQDNS_STOCK_RECURSOR": str(TOOLS / "pdns-recursor/usr/sbin/pdns_recursor"),
            "PQDNS_RECURSOR_VERSION": RECURSOR.version,
            "PQDNS_RESOLVER": bed.address("resolver"),
            "PQDNS_STRICT_RESOLVER": bed.address("strict"),
            "PQDNS_ROOT_HINTS": str(bed.root_hints),
            "PQDNS_TRUST_ANCHOR": str(bed.trust_anchor),
        }
        environment["no_proxy"] = ",".join(filter(None, (os.environ.get("no_proxy"), "127.0.0.1")))
    return environment


def what_to_try(bed: Bed) -> str:
    auth, resolver, domain = bed.address("children"), bed.address("resolver"), DOMAIN.rstrip(".")
    tries = {
        f"dig @{auth} TXT falcon512.{domain} +dnssec": "a Falcon signature",
        f"dig @{resolver} TXT mldsa44.{domain} +dnssec": "AD set",
        f"dig @{resolver} TXT mldsa44-badsig.{domain}": "SERVFAIL, with an Extended DNS Error",
    }
    lines = "\n".join(f"    {command:<54}# {effect}" for command, effect in tries.items())
    return (
        f"\nThe test bed is up: {bed.url}\n\n{lines}\n\n"
        f"To test a resolver, run ./testbed run pqdns probe --resolver {resolver}\n"
        "To rehearse a migration, run "
        "./testbed run pqdns drill start algorithm --from p256 --to mldsa44 --wait\n"
        "For charts of what real resolvers do with these zones, run ./testbed manage traffic\n"
        f"To join it with your own resolver, use {bed.root_hints} and {bed.trust_anchor}."
    )


def _start_layers(bed: Bed) -> list[str]:
    step = Step("Starting the services", bed.logs / "prepare.log")
    _start(bed, services.storage(bed))
    database = postgres.client(bed)
    _wait(bed, "postgres", database.is_ready)
    database.set_up(bed.folder, step)
    command, environment = manage_command(bed, "prepare")
    step.run(command, env=environment | {"PQDNS_TOKEN": bed.secrets["token"]})
    bed.remember_settings()
    _start(bed, services.servers(bed))
    started = datetime.now(UTC)
    _start(bed, services.workers(bed))
    if problems := _wait_for_zones(bed, started):
        return problems
    _wait(bed, "worker", lambda: status.probes_ready(bed) > 0, STALL_SECONDS)
    return []


def _start(bed: Bed, layer: list[services.Service]) -> None:
    supervisor.start(bed, layer)
    for service in layer:
        _wait(bed, service.name, partial(status.is_listening, service))


def _wait(bed: Bed, name: str, is_ready: Callable[[], bool], seconds: int = START_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not is_ready():
        if time.monotonic() > deadline or _has_failed(bed, name):
            raise _failure(bed, name, "did not start")
        time.sleep(0.05)


def _has_failed(bed: Bed, name: str) -> bool:
    return bool(supervisor.processes(bed)[name]["statename"] in ("BACKOFF", "FATAL"))


def _failure(bed: Bed, name: str, what: str) -> StepFailed:
    log = bed.logs / f"{name}.log"
    return StepFailed(f"{name} {what}. The end of {log}:\n{tail(log)}")


def _wait_for_zones(bed: Bed, since: datetime) -> list[str]:
    """The worker checks a zone only once it is published and fresh."""
    say("Signing what is due, and checking every zone ...")
    done, moved_at, reported_at = set[str](), time.monotonic(), time.monotonic()
    while True:
        zones, now = status.fetch_zones(bed), time.monotonic()
        checked = {
            # An early check can grow old while the slow zones are signed. The next round renews it.
            zone["name"]
            for zone in zones
            if zone["health"] != "unknown" and datetime.fromisoformat(zone["checked_at"]) >= since
        }
        if zones and len(checked) == len(zones):
            return status.problems(zones)
        if not checked <= done:
            done, moved_at = done | checked, now
        if now - moved_at > STALL_SECONDS or _has_failed(bed, "worker"):
            raise _failure(bed, "worker" if zones else "web", "makes no progress")
        if now - reported_at > REPORT_SECONDS:
            reported_at = now
            say(f"  {len(done)} of {len(zones)} zones" if done else "  making keys")
        time.sleep(0.4)


def _write_wrappers(bed: Bed) -> None:
    """The forks' tools, pointed at this test bed."""
    wrappers = {
        "pdnsutil": [AUTH.home / "pdnsutil", f"--config-dir={bed.run}/children"],
        "rec_control": [RECURSOR.home / "rec_control", f"--config-dir={bed.run}/resolver"],
    }
    (bed.folder / "bin").mkdir(exist_ok=True)
    for name, command in wrappers.items():
        script = bed.folder / "bin" / name
        script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        script.chmod(0o755)

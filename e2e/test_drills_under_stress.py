"""Drills through crashes and doubled work, and the standing rollovers."""

import itertools
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from testbed import services
from testbed.paths import CHECKOUT

from . import drilling
from .drilling import ended, hurry, names, start, when
from .harness import ask, eventually, security
from .test_drills import CONSERVATIVE, MIGRATION, tags_of

pytestmark = pytest.mark.full


@contextmanager
def second_worker(bed):
    environment = services.base_environment() | bed.bed.environments.signer("worker")
    command = [CHECKOUT / "services/signer-worker/start", "drills"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as worker:
        try:
            yield
        finally:
            worker.kill()


def answers(bed):
    with suppress(OSError):
        return bed.http("/api/v1/drills")[0] == 200


def assert_whole(bed, report):
    assert (report["state"], names(report)) == ("done", CONSERVATIVE)
    drilling.assert_no_wait_was_skipped(report)
    assert len(tags_of(bed, report)) == 4
    assert security(ask(bed.resolver, report["zone"], "TXT")) == "secure"


def test_a_crash_in_any_phase_loses_no_key_and_skips_no_wait(bed):
    """Drills are started one after another, so that each crash finds them in several phases."""
    unhit, started = {victim: set(CONSERVATIVE) for victim in ("drills", "redis", "postgres")}, []
    for victim in itertools.islice(itertools.cycle(unhit), 45):
        started.append(start(bed, **MIGRATION))
        time.sleep(6)
        under_way = (each for each in bed.api("drills") if each["state"] == "running")
        phases = {each["phase"] for each in under_way if each["id"] in started}
        if phases & unhit[victim] and (len(started) > 3):
            unhit[victim] -= phases
            os.kill(killed := bed.pid(victim), signal.SIGKILL)
            eventually(lambda: bed.pid(victim) not in (0, killed) and answers(bed))  # noqa: B023
        if not any(unhit.values()):
            break
    assert not any(unhit.values())
    for report in (ended(bed, drill) for drill in started):
        assert_whole(bed, report)
        drilling.assert_nobody_broke(report)
    bed.wait_until_healthy()


def test_two_workers_and_doubled_tasks_step_a_zone_one_at_a_time(bed):
    drill = start(bed, **MIGRATION)
    repeat = f"""
import time
from signer.tasks import take_turn
for _ in range(600):
    take_turn.delay({drill!r})
    time.sleep(0.05)
"""
    with second_worker(bed), bed.database() as database:
        report = when(bed, drill, lambda report: report["phase"] == "new-signatures")
        # As a third worker would that had the zone.
        lock = ("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [f"roll {report['zone']}"])
        database.execute(*lock)
        time.sleep(2 * report["ttl"])
        assert bed.api(f"drills/{drill}")["phase"] == "new-signatures"
        database.execute("SELECT pg_advisory_unlock_all()")
        bed.testbed("manage", "shell", "-c", repeat)
        report = ended(bed, drill)
    assert_whole(bed, report)
    drilling.assert_nobody_broke(report)


def test_a_rollback_from_every_phase_is_safe(bed):
    drills = {phase: start(bed, **MIGRATION) for phase in CONSERVATIVE}
    for phase, drill in drills.items():
        drilling.reached(bed, drill, phase)
        drilling.order(bed, drill, "rollback")
    for phase, drill in drills.items():
        report, out = ended(bed, drill), CONSERVATIVE[: CONSERVATIVE.index(phase) + 1]
        assert (report["state"], names(report)) == ("rolled-back", out + out[-2::-1])
        drilling.assert_nobody_broke(report)


def test_old_keys_of_ordinary_zones_are_rolled_by_the_policy(bed):
    ages = {"ed25519.pq.example.": (91, False), "falcon512-nsec3.pq.example.": (366, True)}

    def keys(zone):
        return {key.flags: key for key in ask(bed.auth, zone, "DNSKEY").answer[0]}

    before = {zone: (keys(zone), bed.zone(zone)["ds"]) for zone in ages}
    bed.wait_until_healthy()
    with bed.database() as database:
        for zone, (days, ksk) in ages.items():
            database.execute(
                "UPDATE signer_storedkey SET made_at = now() - make_interval(days => %s) "
                "WHERE zone = %s AND ksk = %s",
                [days, zone, ksk],
            )
    for zone, (_, ksk) in ages.items():
        (drill,) = eventually(lambda: [each for each in bed.api("drills") if each["zone"] == zone])  # noqa: B023
        report = hurry(bed, drill["id"])
        assert (report["state"], report["kind"], report["ttl"]) == (
            "done",
            "ksk" if ksk else "zsk",
            300,
        )
        eventually(lambda: not ask(bed.auth, zone, "CDS").answer)  # noqa: B023
        (old, ds), new = before[zone], keys(zone)
        assert len(ask(bed.auth, zone, "DNSKEY").answer[0]) == 2
        assert (old[257] != new[257], old[256] != new[256]) == (ksk, not ksk)
        assert (bed.zone(zone)["ds"] != ds) == ksk
        assert len(tags_of(bed, report)) == 3
    bed.wait_until_healthy()


def test_the_rolling_zone_moves_on_at_its_next_turn(bed):
    def latest():
        return max(
            (each for each in bed.api("drills") if each["zone"].startswith("rolling.")),
            key=lambda each: each["started_at"],
        )

    first = hurry(bed, latest()["id"])
    earlier = f"""
from datetime import datetime, timedelta
from signer.drills import standing
from webapp.drills.models import Drill
started = Drill.objects.get(id={first["id"]!r}).started_at
standing._move_the_rolling_zone(started + timedelta(hours=1))
"""
    bed.testbed("manage", "shell", "-c", earlier)
    second = hurry(bed, latest()["id"])
    assert (second["from_algorithm"], second["to_algorithm"]) == (
        first["to_algorithm"],
        first["from_algorithm"],
    )
    assert "dnsmasq" in drilling.seen_by(second)
    assert (names(second), len(tags_of(bed, second))) == (CONSERVATIVE, 4)


def test_the_webapp_cannot_rewrite_the_audit_log(bed):
    for statement in ("UPDATE drills_auditentry SET actor = ''", "DELETE FROM drills_auditentry"):
        with (
            bed.database("webapp") as database,
            pytest.raises(psycopg.errors.InsufficientPrivilege),
        ):
            database.execute(statement)


def test_a_witness_that_dies_comes_back_and_leaves_no_orphan(bed):
    def resolvers():
        return (
            Path(f"/proc/{(pid := bed.pid('witnesses'))}/task/{pid}/children").read_text().split()
        )

    drill = start(bed, "zsk", "p256", paused=True)
    first = eventually(lambda: resolvers())
    os.kill(int(first[0]), signal.SIGKILL)
    eventually(lambda: not any(Path(f"/proc/{pid}").exists() for pid in first))
    drilling.order(bed, drill, "resume")
    assert all(each["phases"][-1]["secure"] for each in ended(bed, drill)["witnesses"])

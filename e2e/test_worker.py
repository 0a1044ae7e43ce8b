import os
import signal
from pathlib import Path

from .harness import ask, eventually, security

RECORDS = "pdns_children.records"


def serial(bed, name):
    return ask(bed.auth, name, "SOA").answer[0][0].serial


def rows(database, name):
    query = f"SELECT r.* FROM {RECORDS} r JOIN pdns_children.domains d ON d.id = domain_id "
    return database.execute(
        query + "WHERE d.name = %s ORDER BY r.id", [name.rstrip(".")]
    ).fetchall()


def test_the_schedule_renews_old_signatures_and_shows_zones_that_change_sides(bed):
    good, bad, old = (f"{label}.pq.example." for label in ("mayo1", "mayo1-badsig", "mayo2"))
    before = serial(bed, old)
    with bed.database() as database:
        database.execute(
            f"UPDATE {RECORDS} SET content = '192.0.2.99' WHERE name = %s AND type = 'A'",
            [f"www.{good[:-1]}"],
        )
        # Signs the broken zone properly, but leaves the worker thinking that nothing is due.
        repair = f"""
from dataclasses import replace
from django.utils import timezone
from signer import catalogue, publishing
from webapp.zones.models import Zone
plan = catalogue.plans()[{bad!r}]
flawless = plan.case.model_copy(update={{"flaw": None}})
publishing.publish(replace(plan, case=flawless), timezone.now())
Zone.objects.filter(name=plan.name).update(fingerprint=publishing._fingerprint(plan))
"""
        with bed.stopped("worker"):
            bed.testbed("manage", "shell", "-c", repair)
            eventually(lambda: security(ask(bed.resolver, bad, "TXT")) == "secure")
        # Only once the round that the worker starts with is over, so that this one is scheduled.
        eventually(lambda: bed.zone(good)["health"] == bed.zone(bad)["health"] == "broken")
        database.execute(
            "UPDATE zones_zone SET published_at = published_at - interval '8 days' WHERE name = %s",
            [old],
        )
        database.execute(f"DELETE FROM {RECORDS} WHERE name = 'www.p384.pq.example'")

    eventually(lambda: serial(bed, old) > before)
    eventually(lambda: bed.zone("p384.pq.example.")["health"] == "broken")
    for shown in (bed.testbed("status", status=1).stdout, bed.http("/")[1]):
        assert f"Expected secure, but www.{good} A, asked over TCP, is refused" in shown
        assert f"Expected bogus, but {bad} TXT, asked over TCP, is secure" in shown
    assert "3 of 151 zones broken" in bed.http("/")[1]

    bed.testbed("manage", "resign", good, bad, "P384.pq.example")
    bed.wait_until_healthy()


def test_a_worker_killed_in_mid_publication_leaves_the_old_zone_whole(bed):
    name = "mldsa65.pq.example."
    waiting = """
        SELECT count(*) FROM pg_locks held JOIN pg_locks wanted USING (pid)
        WHERE held.relation = %s::regclass AND held.mode = 'RowExclusiveLock' AND NOT wanted.granted
    """
    with bed.database() as watcher, bed.database() as blocker:
        old_rows, old_serial = rows(watcher, name), serial(bed, name)
        with blocker.transaction():
            # The worker gets here after it has replaced every record.
            blocker.execute("LOCK pdns_children.cryptokeys IN SHARE MODE")
            bed.resign(name)
            eventually(lambda: watcher.execute(waiting, [RECORDS]).fetchone()[0])
            os.kill(killed := bed.pid("worker"), signal.SIGKILL)
            eventually(lambda: bed.pid("worker") != killed)
        assert rows(watcher, name) == old_rows

    bed.run("rec_control", "wipe-cache", f"{name}$")
    for asked in (name, f"fresh.wild.{name}", f"absent.{name}"):
        assert security(ask(bed.resolver, asked, "TXT")) == "secure"
    assert serial(bed, name) == old_serial

    bed.resign(name)
    eventually(lambda: serial(bed, name) > old_serial)
    bed.wait_until_healthy()


def test_a_zone_that_cannot_be_signed_stays_served_and_says_why(bed):
    name = "ed448.pq.example."
    flip = "UPDATE signer_storedkey SET sealed_private_key = "
    flip += "set_bit(sealed_private_key, 200, 1 - get_bit(sealed_private_key, 200)) WHERE zone = %s"
    before = serial(bed, name)
    with bed.database() as database:
        database.execute(flip, [name])
        bed.resign(name)
        eventually(lambda: "vault key does not open" in bed.zone(name)["problem"])
        assert (serial(bed, name), security(ask(bed.resolver, name, "TXT"))) == (before, "secure")
        database.execute(flip, [name])
    bed.wait_until_healthy()
    assert serial(bed, name) > before


def test_the_migrations_match_the_models(bed):
    bed.testbed("manage", "makemigrations", "--check", "--dry-run")


def test_private_keys_are_encrypted_at_rest(bed):
    with bed.database() as database:
        sealed = database.execute("SELECT sealed_private_key FROM signer_storedkey").fetchall()
    assert len(sealed) > 300
    assert not any(b"Private" in key or b"Algorithm" in key for (key,) in sealed)


def test_only_the_worker_is_given_the_vault_key(bed):
    def has_it(service):
        return (
            bed.bed.secrets["vault"].encode()
            in Path(f"/proc/{bed.pid(service)}/environ").read_bytes()
        )

    services = ("worker", "drills", "scheduler", "web", "witnesses")
    assert list(filter(has_it, services)) == ["worker", "drills"]

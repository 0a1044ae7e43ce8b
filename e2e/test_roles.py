"""What each database role can reach, found by trying every table and view that there is."""

import psycopg
import pytest
from psycopg import errors, sql

from .harness import eventually

SERVERS = ("pdns_root", "pdns_parent", "pdns_children")
OF_THE_WEBAPP = "zones_zone zones_zonefile maintainers_token auth_user telemetry_exchange"
OF_THE_WEBAPP += " lookup_listedresolver edge_listedaddress"
OF_THE_WEBAPP += " probe_pooledkit probe_run probe_verdictcount"
OF_THE_WEBAPP += " drills_drill drills_phase drills_sighting drills_auditentry drills_rolledzone"
OF_THE_WEBAPP += " django_session edge_blockednetwork operations_secondary probe_checkup"
RELATIONS = """
    SELECT nspname, relname, relkind
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'v', 'm', 'p') AND nspname NOT IN ('pg_catalog', 'information_schema')
"""


def is_allowed(database, statement, schema, name):
    try:
        database.execute(sql.SQL(statement).format(sql.Identifier(schema, name)))
    except errors.InsufficientPrivilege:
        return False
    return True


def test_no_role_is_left_untested(bed):
    with bed.database() as database:
        logins = {
            name for (name,) in database.execute("SELECT rolname FROM pg_roles WHERE rolcanlogin")
        }
    assert logins == {"postgres", "signer", "webapp", "edge", "grafana", *SERVERS}


@pytest.mark.parametrize("role", ["webapp", "edge", "grafana", *SERVERS])
def test_a_role_reads_what_is_its_own_and_no_keys_accounts_or_tokens(bed, role):
    with bed.database(role) as database:
        everything = database.execute(RELATIONS).fetchall()
        readable = {
            (s, n) for s, n, _ in everything if is_allowed(database, "SELECT FROM {} LIMIT 0", s, n)
        }
    names = {name for _, name, _ in everything}
    assert {"signer_storedkey", "cryptokeys", "auth_user", "maintainers_token"} <= names
    schema = "findings" if role in ("webapp", "grafana") else role
    own = {
        (s, name)
        for s, name, kind in everything
        if s == schema and (kind == "v" or role in SERVERS)
    }
    assert own
    assert readable == own | {
        ("public", name) for name in OF_THE_WEBAPP.split() if role == "webapp"
    }


def test_grafanas_views_hold_no_raw_row_and_no_secret(bed):
    with bed.database() as database:
        behind = "SELECT table_name FROM information_schema.view_table_usage "
        behind += "WHERE view_schema = 'findings'"
        tables = {name for (name,) in database.execute(behind)}
    assert tables == {
        "zones_zone",
        *(f"drills_{t}" for t in ("drill", "phase", "sighting")),
        *(f"telemetry_{t}" for t in ("tally", "zonetotal", "network", "edge")),
    }


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM findings.tallies",
        "SELECT edge.store('x', 1, 1, '{}', '{}')",
        "SELECT viewers.restrain()",
        "SELECT pg_advisory_lock(1)",
        "SELECT lo_from_bytea(0, 'x')",
        "CREATE TEMPORARY TABLE filler ()",
        "CREATE TABLE public.filler ()",
        "LOCK findings.tallies",
    ],
)
def test_a_viewer_changes_and_locks_nothing(bed, statement):
    with bed.database("grafana") as database, pytest.raises(errors.InsufficientPrivilege):
        database.execute(f"BEGIN READ WRITE; {statement}")


def test_a_viewer_cannot_outlast_the_timeout_or_lock_grafana_out(bed):
    with bed.database("grafana") as database:
        with pytest.raises(errors.QueryCanceled):
            database.execute("SELECT pg_sleep(60)")
        database.execute("SET statement_timeout = 0")
        with pytest.raises(psycopg.OperationalError, match="terminating"):
            database.execute("SELECT pg_sleep(60)")
    with bed.database("grafana") as database:
        database.execute("SET default_transaction_read_only = off")
        database.execute(
            "ALTER ROLE grafana SET statement_timeout = 0; ALTER ROLE grafana PASSWORD 'taken'"
        )

    def timeout():
        try:
            with bed.database("grafana") as database:
                return database.execute("SHOW statement_timeout").fetchone()[0]
        except psycopg.OperationalError:
            return None

    assert eventually(timeout) == "3s"

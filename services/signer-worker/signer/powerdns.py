"""All that the worker does to PowerDNS's tables."""

import time
from collections.abc import Sequence

from django.conf import settings
from django.db import connection

from pqdns import Key, nsec3_label

from .building import CheckedZone
from .catalogue import Plan
from .rows import Row, rows_of, stored_name

KSK_FLAGS, ZSK_FLAGS = 257, 256
# services/auth names these two as well.
CATALOG, TRANSFER_KEY_NAME = "catalog.invalid.", "transfer"


def replace_zone(zone: CheckedZone) -> None:
    """The caller holds the transaction."""
    schema, case = _schema(zone.plan.server), zone.plan.case
    metadata = {"PRESIGNED": "1"} if zone.expires_at else {}
    if case.nsec3:
        metadata["NSEC3PARAM"] = f"1 {case.opt_out:d} 0 -"
    with connection.cursor() as cursor:
        # The id stays the same, because PowerDNS caches it.
        cursor.execute(
            f"INSERT INTO {schema}.domains (name, type) VALUES (%s, 'NATIVE') "
            "ON CONFLICT (name) DO UPDATE SET type = excluded.type RETURNING id",
            [stored_name(zone.plan.name)],
        )
        (domain,) = cursor.fetchone()

    _replace(f"{schema}.records", domain, Row._fields, rows_of(zone))
    _replace(f"{schema}.domainmetadata", domain, ("kind", "content"), list(metadata.items()))
    replace_keys(zone.plan, zone.online_keys)


def replace_keys(plan: Plan, keys: Sequence[Key]) -> None:
    """Those that PowerDNS signs with."""
    rows = [(KSK_FLAGS if key.ksk else ZSK_FLAGS, True, key.private_text()) for key in keys]
    _replace(f"{_schema(plan.server)}.cryptokeys", _id(plan), ("flags", "active", "content"), rows)


def remove_zone(server: str, name: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {_schema(server)}.domains WHERE name = %s", [stored_name(name)]
        )


def delegate(parent: Plan, children: Sequence[tuple[Plan, list[str]]], ttl: int) -> None:
    """Adds NS and DS records to a zone that PowerDNS signs itself, with NSEC3 and opt-out."""
    schema, rows = _schema(parent.server), []
    for child, ds in children:
        name, order = stored_name(child.name), nsec3_label(child.name) if ds else None
        rows.append(Row(name, "NS", child.name_server, ttl, 0, order, False))
        rows += [Row(name, "DS", data, ttl, 0, order, True) for data in ds]
    _copy(f"{schema}.records", _id(parent), Row._fields, rows)
    raise_serial(parent.server, parent.name)


def undelegate(parent: Plan, child: str) -> None:
    with connection.cursor() as cursor:
        table = f"{_schema(parent.server)}.records"
        cursor.execute(f"DELETE FROM {table} WHERE name = %s", [stored_name(child)])
    raise_serial(parent.server, parent.name)


def has_zone(plan: Plan) -> bool:
    with connection.cursor() as cursor:
        table = f"{_schema(plan.server)}.domains"
        cursor.execute(f"SELECT FROM {table} WHERE name = %s", [stored_name(plan.name)])
        return bool(cursor.rowcount)


def remove_delegated(parent: Plan, prefix: str) -> None:
    """Removes the zones below a parent whose names start so, and their delegations."""
    pattern = f"{prefix}%.{stored_name(parent.name)}"
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH gone AS (DELETE FROM {_schema('children')}.domains WHERE name LIKE %s "
            f"RETURNING name) DELETE FROM {_schema(parent.server)}.records "
            "WHERE name IN (SELECT name FROM gone)",
            [pattern],
        )
    raise_serial(parent.server, parent.name)


def serials(server: str, zone: str | None = None) -> dict[str, int]:
    """Of one zone or of all, but for the catalog."""
    one, names = ("AND name = %s", [stored_name(zone)]) if zone else ("", [])
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT name || '.', split_part(content, ' ', 3)::bigint "
            f"FROM {_schema(server)}.domains JOIN {_schema(server)}.records USING (name) "
            f"WHERE records.type = 'SOA' AND domains.type <> 'PRODUCER' {one}",
            names,
        )
        return dict(cursor.fetchall())


def raise_serial(server: str, zone: str) -> None:
    """For a zone that is not presigned, so that the secondaries fetch it again."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {_schema(server)}.records SET content = regexp_replace(content, ' \\d+ ', "
            "' ' || greatest(split_part(content, ' ', 3)::bigint + 1, %s) || ' ') "
            "WHERE name = %s AND type = 'SOA'",
            [int(time.time()), stored_name(zone)],
        )


def offer_transfers(server: str) -> None:
    """PowerDNS lists the catalog's members itself, whenever it is fetched (RFC 9432)."""
    schema, name = _schema(server), stored_name(CATALOG)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {schema}.tsigkeys (name, algorithm, secret) "
            "VALUES (%s, 'hmac-sha256', %s) "
            "ON CONFLICT (name, algorithm) DO UPDATE SET secret = excluded.secret",
            [TRANSFER_KEY_NAME, settings.TRANSFER_KEY],
        )
        cursor.execute(
            f"WITH made AS (INSERT INTO {schema}.domains (name, type) VALUES (%s, 'PRODUCER') "
            "ON CONFLICT DO NOTHING RETURNING id, name) "
            f"INSERT INTO {schema}.records (domain_id, name, type, content, ttl) "
            "SELECT id, name, 'SOA', 'invalid. invalid. 1 3600 600 604800 0', 0 FROM made",
            [name],
        )


def _id(plan: Plan) -> int:
    with connection.cursor() as cursor:
        table = f"{_schema(plan.server)}.domains"
        cursor.execute(f"SELECT id FROM {table} WHERE name = %s", [stored_name(plan.name)])
        return int(cursor.fetchone()[0])


def _replace(
    table: str, domain: int, columns: tuple[str, ...], rows: Sequence[tuple[object, ...]]
) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE domain_id = %s", [domain])
    _copy(table, domain, columns, rows)


def _copy(
    table: str, domain: int, columns: tuple[str, ...], rows: Sequence[tuple[object, ...]]
) -> None:
    statement = f"COPY {table} (domain_id, {', '.join(columns)}) FROM STDIN"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row((domain, *row))


def _schema(server: str) -> str:
    return connection.ops.quote_name(f"pdns_{server}")

"""All that the worker does to PowerDNS: its tables, and its caches."""

import logging
import urllib.parse
import urllib.request
from collections.abc import Sequence

from django.conf import settings
from django.db import connection

from pqdns import nsec3_label

from .building import CheckedZone
from .catalogue import Plan
from .rows import Row, rows_of, stored_name

log = logging.getLogger(__name__)
KSK_FLAGS, ZSK_FLAGS = 257, 256
FLUSH_TIMEOUT_SECONDS = 5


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

        def replace(table: str, columns: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
            cursor.execute(f"DELETE FROM {schema}.{table} WHERE domain_id = %s", [domain])
            _copy(f"{schema}.{table}", domain, columns, rows)

        replace("records", Row._fields, list(rows_of(zone)))
        replace("domainmetadata", ("kind", "content"), list(metadata.items()))
        replace(
            "cryptokeys",
            ("flags", "active", "content"),
            [(KSK_FLAGS if k.ksk else ZSK_FLAGS, True, k.private_text()) for k in zone.online_keys],
        )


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
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT id FROM {schema}.domains WHERE name = %s", [stored_name(parent.name)]
        )
        (domain,) = cursor.fetchone()
        _copy(f"{schema}.records", domain, Row._fields, rows)


def undelegate(parent: Plan, child: str) -> None:
    with connection.cursor() as cursor:
        table = f"{_schema(parent.server)}.records"
        cursor.execute(f"DELETE FROM {table} WHERE name = %s", [stored_name(child)])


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


def flush(server: str, name: str, *, with_recursors: bool = True) -> None:
    """Empties each cache at and below a name. The order stops one from refilling another."""
    query = urllib.parse.urlencode({"domain": name, "subtree": "true"})
    recursors = (settings.RESOLVER, settings.STRICT_RESOLVER) if with_recursors else ()
    for address in (settings.SERVERS[server], settings.EDGE, *recursors):
        url = f"http://{address}:{settings.API_PORT}/api/v1/servers/localhost/cache/flush?{query}"
        request = urllib.request.Request(url, method="PUT", headers={"X-API-Key": settings.API_KEY})
        try:
            urllib.request.urlopen(request, timeout=FLUSH_TIMEOUT_SECONDS).close()
        except OSError as error:
            # A server that is down has no cache, and the next check flushes again.
            log.warning("cannot flush %s at %s: %s", name, address, error)


def _copy(
    table: str, domain: int, columns: tuple[str, ...], rows: Sequence[tuple[object, ...]]
) -> None:
    statement = f"COPY {table} (domain_id, {', '.join(columns)}) FROM STDIN"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row((domain, *row))


def _schema(server: str) -> str:
    return connection.ops.quote_name(f"pdns_{server}")

"""All that the worker does to PowerDNS: its tables, and its caches."""

import logging
import urllib.parse
import urllib.request

from django.conf import settings
from django.db import connection

from .building import CheckedZone
from .rows import Row, rows_of, stored_name

log = logging.getLogger(__name__)
KSK_FLAGS, ZSK_FLAGS = 257, 256
FLUSH_TIMEOUT_SECONDS = 5


def replace_zone(zone: CheckedZone) -> None:
    """The caller holds the transaction."""
    schema, case = _schema(zone.plan.server), zone.plan.case
    metadata = {"PRESIGNED": "1"} if zone.expires_at else {}
    if case.nsec3:
        metadata["NSEC3PARAM"] = "1 0 0 -"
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
            with cursor.copy(
                f"COPY {schema}.{table} (domain_id, {', '.join(columns)}) FROM STDIN"
            ) as copy:
                for row in rows:
                    copy.write_row((domain, *row))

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


def flush(server: str, name: str) -> None:
    """Empties each cache at and below a name. The order stops one from refilling another."""
    query = urllib.parse.urlencode({"domain": name, "subtree": "true"})
    for address in (settings.SERVERS[server], settings.EDGE, settings.RESOLVER):
        url = f"http://{address}:{settings.API_PORT}/api/v1/servers/localhost/cache/flush?{query}"
        request = urllib.request.Request(url, method="PUT", headers={"X-API-Key": settings.API_KEY})
        try:
            urllib.request.urlopen(request, timeout=FLUSH_TIMEOUT_SECONDS).close()
        except OSError as error:
            # A server that is down has no cache, and the next check flushes again.
            log.warning("cannot flush %s at %s: %s", name, address, error)


def _schema(server: str) -> str:
    return connection.ops.quote_name(f"pdns_{server}")

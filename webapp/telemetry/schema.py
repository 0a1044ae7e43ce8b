"""The SQL views and functions, which are code and so are not kept in migrations."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import connection

SCHEMAS = ("edge", "findings")


@contextmanager
def views_set_aside() -> Iterator[None]:
    """A view would stop a migration from changing the columns that it reads."""
    with connection.cursor() as cursor:
        cursor.execute(f"DROP SCHEMA IF EXISTS {', '.join(SCHEMAS)} CASCADE")
        yield
        for schema in SCHEMAS:
            cursor.execute((Path(__file__).parent / f"sql/{schema}.sql").read_text())

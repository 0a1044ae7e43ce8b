from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import connection, transaction

from webapp.maintainers.models import Token
from webapp.settings import setting
from webapp.telemetry.schema import views_set_aside

from ... import catalogue, publishing


class Command(BaseCommand):
    help = "Migrate the database, make the root's keys, and write the root hints and trust anchor."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("hints", type=Path)
        parser.add_argument("anchor", type=Path)

    def handle(self, *_: Any, hints: Path, anchor: Path, **__: Any) -> None:
        try:
            catalogue.check_data()
        except (ValueError, OSError) as error:
            raise CommandError(error) from None
        with views_set_aside():
            call_command("migrate", verbosity=0, skip_checks=True)
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute((settings.CHECKOUT / "services/postgres/grants.sql").read_text())
        publishing.sync_catalogue()
        if token := setting("TOKEN"):
            Token.grant("testbed", token)
        hints.write_text(catalogue.root_hints())
        anchor.write_text(
            "".join(f"{ds}\n" for ds in publishing.ds_records(catalogue.plans()["."]))
        )

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection, transaction

from webapp.hosts import hosts, is_public
from webapp.maintainers.models import Token
from webapp.settings import setting
from webapp.telemetry.models import Edge
from webapp.telemetry.schema import views_set_aside
from webapp.zones.models import Zone

from ... import catalogue, powerdns, publishing, secondaries


class Command(BaseCommand):
    help = "Migrate the database. Locally, also write the root hints and the trust anchor."
    requires_system_checks = ()

    def handle(self, *_: Any, **__: Any) -> None:
        try:
            catalogue.check_data()
        except (ValueError, OSError) as error:
            raise CommandError(error) from None
        with views_set_aside():
            call_command("migrate", verbosity=0, skip_checks=True)
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute((settings.CHECKOUT / "services/postgres/grants.sql").read_text())
        if other := Zone.objects.filter(server="parent").exclude(name=settings.DOMAIN).first():
            raise CommandError(
                f"the stored keys and reports are those of {other.name}, not of {settings.DOMAIN} "
                "Set the domain back, or remove the data to start afresh."
            )
        publishing.sync_catalogue()
        for server in secondaries.SERVERS:
            powerdns.offer_transfers(server)
        Edge.objects.exclude(name__in=[host.name for host in hosts()]).delete()
        if token := setting("TOKEN"):
            Token.grant("testbed", token)
        if not is_public():
            anchors = publishing.ds_records(catalogue.plans()["."])
            Path(setting("ROOT_HINTS")).write_text(catalogue.root_hints())
            Path(setting("TRUST_ANCHOR")).write_text("".join(f"{ds}\n" for ds in anchors))

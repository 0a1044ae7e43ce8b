from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from pqdns import InputError
from pqdns.names import ascii_name
from webapp.zones.models import Zone

from ...interventions import switch


class Command(BaseCommand):
    help = "Switch test zones off or on, or show those that are off."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("state", nargs="?", choices=("off", "on"))
        parser.add_argument("zones", nargs="*", type=ascii_name)

    def handle(self, *_: Any, state: str | None, zones: list[str], **__: Any) -> None:
        if state and not zones:
            raise CommandError(f"say which zone to switch {state}")
        try:
            for name in zones:
                switch(name, is_off=state == "off")
        except InputError as error:
            raise CommandError(error) from None
        for zone in Zone.all.filter(is_off=True):
            self.stdout.write(f"{zone.name} is off")

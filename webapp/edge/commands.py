from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from pqdns import InputError

from .models import Network


class NetworkCommand(BaseCommand):
    model: type[Network]

    def add_arguments(self, parser: CommandParser) -> None:
        widest = "an address, or at most a /{} or /{}".format(*self.model.WIDEST.values())
        parser.add_argument("network", nargs="?", help=widest)
        parser.add_argument("--note", default="", help="whose it is")
        parser.add_argument("--remove", action="store_true")

    def handle(self, *_: Any, network: str | None, note: str, remove: bool, **__: Any) -> None:
        try:
            if remove and not self.model.remove(network or ""):
                raise CommandError(f"{network!r} is not {self.model.STATE}")
            if network and not remove:
                self.model.put(network, note)
        except InputError as error:
            raise CommandError(error) from None
        for row in self.model._default_manager.all():
            self.stdout.write(f"{row.network}  {row.note}".rstrip())

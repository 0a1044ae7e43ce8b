from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from pqdns import InputError

from ...models import ListedAddress


class Command(BaseCommand):
    help = "List an address that the edge is to trust without a cookie, or show the list."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("network", nargs="?", help="an address, or at most a /24 or /48")
        parser.add_argument("--note", default="", help="whose it is")
        parser.add_argument("--remove", action="store_true")

    def handle(self, *_: Any, network: str | None, note: str, remove: bool, **__: Any) -> None:
        try:
            if remove and not ListedAddress.remove(network or ""):
                raise CommandError(f"{network!r} is not listed")
            if network and not remove:
                ListedAddress.put(network, note)
        except InputError as error:
            raise CommandError(error) from None
        for listed in ListedAddress.objects.all():
            self.stdout.write(f"{listed.network}  {listed.note}".rstrip())

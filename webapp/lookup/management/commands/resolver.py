from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from pqdns import InputError

from ...models import ListedResolver


class Command(BaseCommand):
    help = "List a resolver for the lookup form to offer, or take it off the list."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        action = parser.add_mutually_exclusive_group(required=True)
        action.add_argument("server", nargs="?", help="ADDRESS or ADDRESS#PORT")
        action.add_argument("--remove", action="store_true")
        parser.add_argument(
            "--watch", action="store_true", help="probe it on a schedule, and publish its history"
        )

    def handle(self, *_: Any, name: str, server: str | None, watch: bool, **__: Any) -> None:
        try:
            if server:
                ListedResolver.put(name, server, watch=watch)
            elif not ListedResolver.remove(name):
                raise CommandError(f"no listed resolver is named {name!r}")
        except InputError as error:
            raise CommandError(error) from None

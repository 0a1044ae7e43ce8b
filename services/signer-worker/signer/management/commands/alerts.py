import sys
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from pqdns import InputError
from pqdns.lookup import NoAnswer
from webapp.operations.faults import faults

from ...alerts import routes
from ...models import AlertRoute


class Command(BaseCommand):
    help = "Show where alerts go and what is wrong now, or add a route. A URL of - is read in."

    def add_arguments(self, parser: CommandParser) -> None:
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--webhook", metavar="URL")
        action.add_argument("--email", metavar="ADDRESS")
        action.add_argument("--remove", metavar="NUMBER", type=int)
        parser.add_argument("--smtp", metavar="URL", help="smtp[s]://[USER:PASSWORD@]HOST[:PORT]")
        parser.add_argument("--sender", metavar="ADDRESS", default="", help="default: pqdns@DOMAIN")

    def handle(self, *_: Any, **given: Any) -> None:
        if bool(given["email"]) != bool(given["smtp"]):
            raise CommandError("--email and --smtp go together")
        if url := given["webhook"] or given["smtp"]:
            self._add(sys.stdin.readline() if url == "-" else url, given["email"], given["sender"])
        number = given["remove"]
        if number is not None and not AlertRoute.objects.filter(pk=number).delete()[0]:
            raise CommandError(f"there is no route {number}")
        listed = [f"{route.pk}  {route}" for route in AlertRoute.objects.all()]
        for line in (listed or ["Alerts go nowhere."]) + [fault.message for fault in faults()]:
            self.stdout.write(line)

    def _add(self, url: str, recipient: str | None, sender: str) -> None:
        """Only a route that has carried a message is kept."""
        try:
            route = routes.checked(url, recipient or "", sender)
            routes.send(route, "alerts will come here", [], [])
        except (InputError, NoAnswer) as error:
            raise CommandError(error) from None
        AlertRoute.objects.update_or_create(
            url=route.url, recipient=route.recipient, defaults={"sender": route.sender}
        )

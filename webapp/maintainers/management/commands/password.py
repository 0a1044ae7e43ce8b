import secrets
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser


class Command(BaseCommand):
    help = "Print a new password for a maintainer, and end the sessions of the old one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--revoke", action="store_true", help="only end the old one")

    def handle(self, *_: Any, name: str, revoke: bool, **__: Any) -> None:
        maintainer = User.objects.filter(username=name).first()
        if revoke and not maintainer:
            raise CommandError(f"there is no maintainer {name!r}")
        maintainer = maintainer or User(username=name)
        maintainer.set_password(password := None if revoke else secrets.token_urlsafe(16))
        maintainer.save()
        self.stdout.write(password or "")

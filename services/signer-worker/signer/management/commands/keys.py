from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from pqdns import InputError
from pqdns.lookup import NoAnswer
from pqdns.names import ascii_name

from ...interventions import keys_in_use, replace_key


class Command(BaseCommand):
    help = "Show a zone's keys, or replace one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("zone", type=ascii_name)
        parser.add_argument("--replace", metavar="TAG", type=int)
        parser.add_argument(
            "--at-once", action="store_true", help="with no rollover; warm caches fail for a TTL"
        )

    def handle(self, *_: Any, zone: str, replace: int | None, at_once: bool, **__: Any) -> None:
        if at_once and replace is None:
            raise CommandError("say which key, with --replace TAG")
        try:
            if replace is not None:
                self.stdout.write(replace_key(zone, replace, at_once=at_once))
                return
            for key in keys_in_use(zone):
                role = "KSK" if key.ksk else "ZSK"
                self.stdout.write(f"{key.tag:5}  {role}  {key.algorithm}  {key.made_at:%Y-%m-%d}")
        except (InputError, NoAnswer) as error:
            raise CommandError(error) from None

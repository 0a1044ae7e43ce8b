import random
import secrets
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.urls import reverse

from pqdns import resolvers
from pqdns.cli.output import print_table
from pqdns.drills.choices import OUTCOMES
from pqdns.drills.witness import outcome
from pqdns.errors import NoAnswer
from pqdns.lookup import Question
from pqdns.servers import Server

from ....hosts import is_public, ours
from ....settings import setting
from ....zones.models import Zone

LARGE_BUFFER = 4096
MAX_ROUNDS = 100
# Any faster, and the charts would show the edge's byte budget instead of the algorithms.
SECONDS_FOR_A_ZONE = 0.2


class Command(BaseCommand):
    help = (
        "Have each installed stock resolver ask every zone, so that the charts show real traffic."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--rounds", type=int, default=1, help="each starts with empty caches")

    def handle(self, *_: Any, rounds: int, **__: Any) -> None:
        if not 1 <= rounds <= MAX_ROUNDS:
            raise CommandError(f"--rounds must be from 1 to {MAX_ROUNDS}")
        if is_public():
            raise CommandError("made-up traffic would spoil a public test bed's figures")
        if not (installed := resolvers.installed()):
            raise CommandError("none of Unbound, BIND and Knot Resolver is installed")
        zones = list(Zone.objects.filter(server="children"))
        setups = [(None, zones), (LARGE_BUFFER, [zone for zone in zones if zone.fragments])]
        runs = [(stock, *setup) for stock in installed for setup in setups]

        def run(number: int) -> list[object]:
            stock, buffer, asked = runs[number]
            # Each is a network of its own, with its own budget and its own row of resolvers.
            network = f"{ours('resolver').address.rsplit('.', 2)[0]}.{200 + number}"
            files = Path(setting("ROOT_HINTS")), Path(setting("TRUST_ANCHOR"))
            verdicts: Counter[str] = Counter()
            for _ in range(rounds):
                with stock.running(resolvers.Setup(*files, f"{network}.1", buffer)) as server:
                    for zone in random.sample(asked, len(asked)):
                        verdicts.update(_verdict(server, *asks) for asks in _questions(zone))
                        time.sleep(SECONDS_FOR_A_ZONE)
            return [
                stock.title,
                buffer or "default",
                f"{network}.0/24",
                *(verdicts[v] for v in OUTCOMES),
            ]

        self.stdout.write(
            f"Asking {len(zones)} zones through {', '.join(stock.title for stock in installed)}, "
            f"for about {rounds * len(zones) * SECONDS_FOR_A_ZONE:.0f} seconds.\n"
            f"The charts fill at {settings.URL}{reverse('telemetry')}\n\n"
        )
        self.stdout.flush()
        try:
            with ThreadPoolExecutor(len(runs)) as pool:
                rows = list(pool.map(run, range(len(runs))))
        except NoAnswer as error:
            raise CommandError(error) from None
        print_table([["RESOLVER", "BUFFER", "NETWORK", *map(str.upper, OUTCOMES)], *rows])


def _questions(zone: Zone) -> list[tuple[str, str]]:
    missing = f"{secrets.token_hex(4)}.{zone.name}"
    return [(zone.name, "TXT"), (zone.name, "DNSKEY"), (missing, "A")]


def _verdict(server: Server, name: str, rdtype: str) -> str:
    return outcome(server, Question.from_text(name, rdtype, do=False))[0]

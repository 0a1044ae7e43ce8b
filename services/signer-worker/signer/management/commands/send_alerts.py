from typing import Any

from django.core.management import BaseCommand

from ...alerts.watching import watch


class Command(BaseCommand):
    help = "Watch for faults and send alerts. The test bed runs this by itself."
    requires_system_checks = ()

    def handle(self, *_: Any, **__: Any) -> None:
        watch()

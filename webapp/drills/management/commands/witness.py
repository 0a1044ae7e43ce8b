from typing import Any

from django.core.management import BaseCommand

from ...witnesses import watch


class Command(BaseCommand):
    help = "Run the drills' witnesses. The test bed does so as a service."
    requires_system_checks = ()

    def handle(self, *_: Any, **__: Any) -> None:
        watch()

import re
from typing import Self

from django.db import models

from pqdns import InputError
from pqdns.servers import Server

# What visitors call our recursors, and what the edge does.
OURS = {"pqdns": "resolver", "pqdns strict": "strict"}
OUR_RESOLVER, OUR_STRICT_RESOLVER = OURS


class ListedResolver(models.Model):
    """A resolver that visitors may ask, besides ours. Only a maintainer lists one."""

    name = models.CharField(max_length=64, unique=True)
    server = models.CharField(max_length=64)
    # It is probed on a schedule, and its history is published.
    watch = models.BooleanField(default=False)

    class Meta:
        ordering = ("name",)

    @classmethod
    def put(cls, name: str, server: str, *, watch: bool) -> Self:
        if name in OURS or not re.fullmatch(r"[A-Za-z0-9][\w. -]{0,63}", name):
            raise InputError(
                "a resolver's name has up to 64 letters, digits, dots, hyphens and spaces, "
                f"and is not {OUR_RESOLVER!r} or {OUR_STRICT_RESOLVER!r}"
            )
        fields = {"server": str(Server.from_text(server)), "watch": watch}
        return cls.objects.update_or_create(name=name, defaults=fields)[0]

    @classmethod
    def remove(cls, name: str) -> bool:
        return "\0" not in name and cls.objects.filter(name=name).delete()[0] > 0

import ipaddress
from typing import Self

from django.db import models

from pqdns import InputError

# Anyone can forge a listed address, so each must be one whose owner has agreed to large answers.
WIDEST = {4: 24, 6: 48}
# The edge walks the list for each query.
MAX_LISTED = 256
MAX_NOTE_LENGTH = 200


class ListedAddress(models.Model):
    """A sender that the edge trusts without a cookie. Only a maintainer lists one."""

    network = models.CharField(max_length=64, unique=True)
    note = models.CharField(max_length=MAX_NOTE_LENGTH)

    class Meta:
        ordering = ("network",)

    @classmethod
    def put(cls, typed: str, note: str) -> Self:
        network = _network(typed)
        if len(note) > MAX_NOTE_LENGTH or not note.isprintable():
            raise InputError(f"a note is one line of up to {MAX_NOTE_LENGTH} characters")
        if cls.objects.exclude(network=network).count() >= MAX_LISTED:
            raise InputError(f"{MAX_LISTED} addresses are listed already; take one off first")
        return cls.objects.update_or_create(network=network, defaults={"note": note})[0]

    @classmethod
    def remove(cls, typed: str) -> bool:
        return cls.objects.filter(network=_network(typed)).delete()[0] > 0


def _network(typed: str) -> str:
    try:
        network = ipaddress.ip_network(typed.strip())
    except ValueError as error:
        raise InputError(
            f"write an address, or a network like 192.0.2.0/24: {error}"[:200]
        ) from None
    if network.prefixlen < WIDEST[network.version]:
        raise InputError(f"{network} is too wide; list at most a /{WIDEST[network.version]}")
    first = network.network_address
    if isinstance(first, ipaddress.IPv6Address) and (first.scope_id or first.ipv4_mapped):
        raise InputError("write the address as packets carry it: with no %zone, and IPv4 as IPv4")
    return str(network)

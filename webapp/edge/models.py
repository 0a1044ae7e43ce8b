import ipaddress
from typing import ClassVar, Self

from django.db import connection, models

from pqdns import InputError

MAX_NOTE_LENGTH = 200


class Network(models.Model):
    """Senders that a maintainer has the edges treat apart."""

    # For each version of IP, the shortest prefix.
    WIDEST: ClassVar[dict[int, int]]
    MOST: ClassVar[int]
    STATE: ClassVar[str]

    network = models.CharField(max_length=64, unique=True)
    note = models.CharField(max_length=MAX_NOTE_LENGTH)

    class Meta:
        abstract = True
        ordering = ("network",)

    @classmethod
    def put(cls, typed: str, note: str) -> Self:
        network, rows = cls._read(typed), cls._default_manager
        if len(note) > MAX_NOTE_LENGTH or not note.isprintable():
            raise InputError(f"a note is one line of up to {MAX_NOTE_LENGTH} characters")
        if rows.exclude(network=network).count() >= cls.MOST:
            raise InputError(f"{cls.MOST} addresses are {cls.STATE} already; take one off first")
        return rows.update_or_create(network=network, defaults={"note": note})[0]

    @classmethod
    def remove(cls, typed: str) -> bool:
        return cls._default_manager.filter(network=cls._read(typed)).delete()[0] > 0

    @classmethod
    def _read(cls, typed: str) -> str:
        try:
            network = ipaddress.ip_network(typed.strip())
        except ValueError as error:
            raise InputError(
                f"write an address, or a network like 192.0.2.0/24: {error}"[:200]
            ) from None
        if network.prefixlen < (widest := cls.WIDEST[network.version]):
            raise InputError(f"{network} is too wide; give at most a /{widest}")
        first = network.network_address
        if isinstance(first, ipaddress.IPv6Address) and (first.scope_id or first.ipv4_mapped):
            raise InputError(
                "write the address as packets carry it: with no %zone, and IPv4 as IPv4"
            )
        return str(network)


class ListedAddress(Network):
    """A sender that the edge trusts without a cookie."""

    # Anyone can forge one, so each must be one whose owner has agreed to large answers.
    WIDEST: ClassVar = {4: 24, 6: 48}
    # The edge walks the list for each query.
    MOST, STATE = 256, "listed"


class BlockedNetwork(Network):
    """It gets no DNS answer, and no lookup, probe or login."""

    WIDEST: ClassVar = {4: 8, 6: 19}
    # Each edge reads them all every second.
    MOST, STATE = 2000, "blocked"

    @classmethod
    def covers(cls, address: str) -> bool:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT FROM edge_blockednetwork WHERE network::inet >>= %s::inet", [address]
            )
            return bool(cursor.rowcount)

"""A server's address, written ADDRESS or ADDRESS#PORT."""

import ipaddress
from typing import NamedTuple, Self

from ._native import InputError

DNS_PORT = 53


class Server(NamedTuple):
    address: str
    port: int = DNS_PORT
    # The address to ask it from; by default the system chooses.
    source: str | None = None

    @classmethod
    def from_text(cls, text: str) -> Self:
        address, has_port, port = text.strip().removeprefix("@").partition("#")
        try:
            server = cls(str(ipaddress.ip_address(address)), int(port) if has_port else DNS_PORT)
        except ValueError:
            raise InputError(f"{text!r} is not a server: write ADDRESS or ADDRESS#PORT") from None
        if not 0 < server.port < 1 << 16:
            raise InputError(f"{text!r} has a port outside 1 to 65535")
        return server

    @classmethod
    def of_the_system(cls) -> Self:
        import dns.resolver

        try:
            return cls.from_text(str(dns.resolver.Resolver().nameservers[0]))
        except dns.resolver.NoResolverConfiguration:
            raise InputError("this system names no resolver; give one with --resolver") from None

    @property
    def for_dig(self) -> str:
        return f"@{self.address}" + f" -p {self.port}" * (self.port != DNS_PORT)

    def __str__(self) -> str:
        return self.address if self.port == DNS_PORT else f"{self.address}#{self.port}"

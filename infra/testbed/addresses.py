"""Reads the domain and the addresses of a public test bed, as a maintainer types them."""

import ipaddress
import re
from typing import NamedTuple

from .console import StepFailed

# Every signature carries it, and a probe adds 40 characters.
MAX_DOMAIN_LENGTH = 100
LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"


class Address(NamedTuple):
    public: str
    # The machine's own, which differs behind one-to-one NAT.
    local: str


def domain(typed: str) -> str:
    name = re.sub(r"^https?://|/$", "", typed.lower()).removesuffix(".")
    if not name.isascii():
        raise StepFailed(f"PQDNS_DOMAIN: write {typed!r} in its xn-- form, as the registrar does")
    if not re.fullmatch(rf"({LABEL}\.)+{LABEL}", name) or len(name) > MAX_DOMAIN_LENGTH:
        raise StepFailed(
            f"PQDNS_DOMAIN must be a name like pq.example.org, of up to {MAX_DOMAIN_LENGTH} "
            f"characters, not {typed!r}"
        )
    return f"{name}."


def one(setting: str, typed: str) -> str:
    try:
        address = ipaddress.ip_address(typed.strip().strip("[]"))
    except ValueError:
        raise StepFailed(f"PQDNS_{setting}: {typed.strip()!r} is not an IP address") from None
    if address.is_unspecified or address.is_multicast or "%" in typed:
        raise StepFailed(f"PQDNS_{setting}: {address} is not the address of one machine")
    return str(address)


def private(setting: str, typed: str) -> str:
    if ":" in (address := one(setting, typed)):
        raise StepFailed(f"PQDNS_{setting}: the private address must be an IPv4 address")
    return address


def several(setting: str, typed: str) -> list[Address]:
    """Each is ADDRESS or PUBLIC=LOCAL. The IPv4 ones come out first."""
    found = []
    for word in re.sub(r"\s*=\s*", "=", typed).replace(",", " ").split():
        public, _, local = word.partition("=")
        found.append(Address(one(setting, public), one(setting, local or public)))
        if (":" in found[-1].public) != (":" in found[-1].local):
            raise StepFailed(f"PQDNS_{setting}: {word} joins an IPv4 and an IPv6 address")
    if all(":" in address.public for address in found):
        raise StepFailed(f"PQDNS_{setting} needs an IPv4 address, beside any IPv6 one")
    return sorted(found, key=lambda address: ":" in address.public)

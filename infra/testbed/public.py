"""Lays out a public test bed, from the maintainer's settings and docker-compose.yml."""

import difflib
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from . import addresses
from .addresses import Address
from .console import StepFailed
from .layout import (
    API_PORT,
    BACKEND_PORT,
    COPIED,
    DNS_PORT,
    POSTGRES_PORT,
    RECURSORS,
    REDIS_PORT,
    Front,
    Host,
    Layout,
    Place,
)
from .paths import CHECKOUT
from .settings import SHARED, check_numbers

REQUIRED = ("DOMAIN", "PARENT_ADDRESSES", "CHILDREN_ADDRESSES")
OPTIONAL = ("RESOLVER_ADDRESSES", "STRICT_ADDRESSES", "PRIVATE_ADDRESS", "ROOT_SERVERS", "ROOT_DS")
DEFAULTS = SHARED | {"GRAFANA": "1", "ACME_URL": "https://acme-v02.api.letsencrypt.org/directory"}
NOT_SETTINGS = ("RUN", "PASSPHRASE", "ENV_FILE")
SECONDARY = re.compile(r"NS([2-9]|[1-9]\d)")
RECURSOR_PORTS = {"resolver": 5300, "strict": 5301}
WEB_PORT = 8053
# What runs in the machine's own network meets on this part of its loopback.
LOOPBACK = "127.53.53"
SETTINGS_FOLDER = Path("/settings")
NOT_ON_THE_INTERNET = [
    *"0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12".split(),
    *"192.168.0.0/16 224.0.0.0/3 ::/0".split(),
]


@cache
def compose() -> Any:
    return yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())


def address_of(service: str, network: str) -> str:
    return str(compose()["services"][service]["networks"][network]["ipv4_address"])


def gateway_of(network: str) -> str:
    """The machine's own address in it."""
    return str(_addressing(network)["gateway"])


def read_settings(environment: Mapping[str, str]) -> dict[str, str]:
    given = {
        name.removeprefix("PQDNS_"): value.strip()
        for name, value in environment.items()
        if name.startswith("PQDNS_") and value.strip()
    }
    known = (*REQUIRED, *OPTIONAL, *DEFAULTS, *NOT_SETTINGS)
    for name in given.keys() - known:
        if not SECONDARY.fullmatch(name):
            like = "".join(f"; is it PQDNS_{n}?" for n in difflib.get_close_matches(name, known, 1))
            raise StepFailed(f"PQDNS_{name} is not a setting of a public test bed{like}")
    if missing := [f"PQDNS_{name}" for name in REQUIRED if name not in given]:
        raise StepFailed(f"set {' and '.join(missing)}; .env.example explains each")
    if ("ROOT_SERVERS" in given) != ("ROOT_DS" in given):
        raise StepFailed("a root of your own needs both PQDNS_ROOT_SERVERS and PQDNS_ROOT_DS")
    settings = DEFAULTS | {name: text for name, text in given.items() if name not in NOT_SETTINGS}
    check_numbers(settings)
    return settings


def lay_out(settings: Mapping[str, str]) -> Layout:
    domain = addresses.domain(settings["DOMAIN"])
    names = sorted(filter(SECONDARY.fullmatch, settings), key=lambda name: int(name[2:]))
    if names and "PRIVATE_ADDRESS" not in settings:
        raise StepFailed("set PQDNS_PRIVATE_ADDRESS, where the secondaries reach this machine")
    private = addresses.private("PRIVATE_ADDRESS", settings.get("PRIVATE_ADDRESS", "127.0.0.1"))
    senders = (*RECURSORS, "worker", "drills", "web", "witnesses")
    sources = {service: address_of(service, "outside") for service in senders}
    primary = _primary(settings, private, sources)
    secondaries = [_secondary(name, settings[name], primary, private) for name in names]

    places = [p for host in (primary, *secondaries) for f in host.fronts.values() for p in f.public]
    _check_apart(places)
    for host in (primary, *secondaries):
        _check_apart([place for front in host.fronts.values() for place in front.listen])
    asked = [place.address for place in places] + root_servers(settings)
    return Layout(
        domain,
        f"https://{domain.rstrip('.')}",
        primary,
        secondaries,
        redis=Place(address_of("redis", "queue"), REDIS_PORT),
        web=Place(address_of("web", "site"), WEB_PORT),
        sources=sources,
        root_hints=SETTINGS_FOLDER / "root.hints",
        trust_anchor=SETTINGS_FOLDER / "root.ds",
        never_asked=NOT_ON_THE_INTERNET + [f"!{a}" for a in dict.fromkeys(asked) if ":" not in a],
        more={"PROXY": gateway_of("site"), "GRAFANA": settings["GRAFANA"]},
    )


def _check_apart(places: list[Place]) -> None:
    if twice := [place.address for place, count in Counter(places).items() if count > 1]:
        raise StepFailed(
            f"{twice[0]} is given twice. A server that held both the parent and the children "
            "would never send a referral, so each needs an address of its own"
        )


def root_servers(settings: Mapping[str, str]) -> list[str]:
    """Empty under the real root."""
    typed = settings.get("ROOT_SERVERS")
    return [each.public for each in addresses.several("ROOT_SERVERS", typed)] if typed else []


def _primary(settings: Mapping[str, str], private: str, sources: Mapping[str, str]) -> Host:
    def given(server: str) -> list[Address]:
        name = f"{server.upper()}_ADDRESSES"
        return addresses.several(name, settings[name]) if name in settings else []

    fronts = {}
    for name in COPIED:
        inner = address_of(name, "authority")
        fronts[name] = front = _front(given(name), DNS_PORT, inner, Place(inner, API_PORT))
        front.transfers = _published(name, private)
        front.transfer_address = address_of(name, "replication")
    for name, port in RECURSOR_PORTS.items():
        inner = address_of(name, "recursion")
        where = (given(name), DNS_PORT) if given(name) else (given("children"), port)
        fronts[name] = _front(*where, inner, Place(inner, API_PORT))
    fronts["resolver"].proxied = Place(f"{LOOPBACK}.10", BACKEND_PORT)

    own = {
        "check": [sources["worker"], sources["drills"]],
        "lookup": [sources["web"]],
        "witness": [sources["witnesses"]],
        "recursor": [sources[name] for name in RECURSORS],
    }
    listed = [address for each in own.values() for address in each]
    # Past NAT, all our queries bear the machine's address. Anyone can forge that: it is not listed.
    own["recursor"] += [place.address for name in COPIED for place in fronts[name].public]
    return Host(
        "ns1",
        control=Place(gateway_of("control"), API_PORT),
        fronts=fronts,
        database=Place(address_of("postgres", "database"), POSTGRES_PORT),
        trusted=_addressing("authority")["subnet"] + ", " + _addressing("recursion")["subnet"],
        own=own,
        listed=listed,
    )


def _secondary(setting: str, typed: str, primary: Host, primary_address: str) -> Host:
    first, *servers = typed.strip(";").split(";")
    if len(servers) != len(COPIED):
        raise StepFailed(
            f"PQDNS_{setting} has three parts, with semicolons between: its private address, "
            "its parent's addresses and its children's"
        )
    private = addresses.private(setting, first)
    fronts = {
        name: _front(
            addresses.several(setting, servers[n]),
            DNS_PORT,
            f"{LOOPBACK}.{2 + n}",
            Place(private, API_PORT + 1 + n),
        )
        for n, name in enumerate(COPIED)
    }
    from_primary = [place.address for name in COPIED for place in primary.fronts[name].public]
    return Host(
        setting.lower(),
        control=Place(private, API_PORT),
        fronts=fronts,
        database=_published("postgres", primary_address),
        trusted=f"{primary_address}, {private}",
        own={"recursor": [*from_primary, primary_address]},
        listed=[],
        folder=Path("/zones"),
    )


def _front(given: list[Address], port: int, backend: str, api: Place) -> Front:
    listen, public = ([Place(a.local, port) for a in given], [Place(a.public, port) for a in given])
    return Front(listen, public, Place(backend, BACKEND_PORT), api)


def _published(service: str, private: str) -> Place:
    return Place(private, int(compose()["services"][service]["ports"][0].split(":")[-2]))


def _addressing(network: str) -> Any:
    return compose()["networks"][network]["ipam"]["config"][0]

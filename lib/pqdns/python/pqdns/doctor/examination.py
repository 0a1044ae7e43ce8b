"""Runs every check."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Literal

from .._native import InputError
from ..errors import NoAnswer
from ..servers import Server
from . import grafana, registry, service
from .site import Site
from .verdicts import Skipped, Wrong

State = Literal["ok", "bad", "unknown", "skipped"]


@dataclass
class Check:
    name: str
    state: State
    detail: str


@dataclass
class Diagnosis:
    domain: str | None
    # For the registrar.
    name_servers: dict[str, list[str]]
    ds: list[str]
    checks: list[Check]


def examine(url: str, resolver: Server, domain: str | None = None) -> Diagnosis:
    """The resolver is only asked where the registry's servers are."""
    try:
        site = Site.at(url)
    except NoAnswer as error:
        # The usual cause is that the registrar has not delegated the domain yet.
        checks = [Check("site", "bad", str(error))]
        if domain:
            checks.append(_run("delegation", partial(registry.is_delegated, resolver, domain)))
        return Diagnosis(domain, {}, [], checks)
    if domain not in (None, site.domain):
        raise InputError(f"the test bed at {url} serves {site.domain}, not {domain}")
    wanted: dict[str, Callable[[], str]] = {
        "site": lambda: f"{url} answers",
        "delegation": partial(registry.delegation, site, resolver),
        "DS": partial(registry.ds, site, resolver),
        **{
            f"IPv{version} over {transport}": partial(service.reach, site, version, transport)
            for version in (4, 6)
            for transport in ("UDP", "TCP")
        },
        "DoT and DoH": partial(service.encrypted, site),
        "zones": partial(service.zones, site),
        "secondaries": partial(service.secondaries, site),
        "not an open resolver": partial(service.closed, site),
        "no large UDP without proof": partial(service.no_amplifier, site),
        "Grafana": partial(grafana.panels, site),
    }
    with ThreadPoolExecutor(len(wanted)) as pool:
        checks = list(pool.map(_run, wanted, wanted.values()))
    return Diagnosis(site.domain, site.name_servers, site.ds, checks)


def _run(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", check())
    except Wrong as fault:
        return Check(name, "bad", str(fault))
    except Skipped as reason:
        return Check(name, "skipped", str(reason))
    except NoAnswer as error:
        return Check(name, "unknown", str(error))

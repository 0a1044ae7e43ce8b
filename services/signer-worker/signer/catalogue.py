"""Which zones exist and what they hold: the data in zones/, crossed with the algorithm table."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from django.conf import settings
from pydantic import BaseModel, ConfigDict

from pqdns import ALGORITHMS, Algorithm, algorithm_named
from pqdns.probe import kit
from webapp import hosts
from webapp.drills.policy import policy

NURSERIES = ("probe", "drill")
Security = Literal["secure", "insecure", "bogus"]


class Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Flaw(Data):
    made_by: Literal["flipping", "stripping", "backdating"]
    # What `verify` must report for each RRset, and all that it may report.
    shows_as: str
    spares_keys: bool = False
    in_partner: bool = False
    # In the signatures of every algorithm.
    in_all: bool = False
    only_type: str | None = None
    # For backdating. Unbound forgives a signature up to a day past its end.
    days_ago: int = 3


class Case(Data):
    about: str
    records: tuple[str, ...]
    expect: Security
    without_algorithm: Security
    signed: bool = True
    only: Literal["post_quantum", "signs_online"] | None = None
    partner: str | None = None
    nsec3: bool = False
    opt_out: bool = False
    online: bool = False
    fragments: bool = False
    flaw: Flaw | None = None

    @property
    def is_plain(self) -> bool:
        return self.signed and not (self.flaw or self.partner or self.online)


class Probe(Data):
    name: str
    type: str
    answer: frozenset[str]
    rcode: str = "NOERROR"
    size_as: str | None = None


@dataclass(frozen=True)
class Plan:
    name: str
    server: str
    case_name: str
    case: Case
    algorithm: Algorithm | None

    @property
    def algorithms(self) -> list[str]:
        own = [self.algorithm.name] if self.algorithm else []
        return [*own, self.case.partner] if self.case.partner else own

    @property
    def children(self) -> list["Plan"]:
        below = {"root": "parent", "parent": "children"}.get(self.server)
        listed = [plan for plan in plans().values() if plan.server == below]
        return [*listed, *map(nursery, NURSERIES)] if self.name == settings.DOMAIN else listed

    @property
    def name_server(self) -> str:
        return f"{'ns' if self.server == 'parent' else 'auth'}.{settings.DOMAIN}"

    @property
    def server_records(self) -> list[str]:
        """The addresses that it must hold, and the NS records that go with them."""
        domain, named = settings.DOMAIN, hosts.name_servers()
        if self.name not in (".", domain):
            return []
        lines = [f"{domain} NS {name}" for name in named]
        if self.name == domain:
            site = hosts.primary().fronts["parent"].addresses
            named |= {domain: site, f"www.{domain}": site}
            named[f"ns.{domain}"] = hosts.addresses_of("parent")
            named[f"auth.{domain}"] = hosts.addresses_of("children")
        pairs = ((name, address) for name, addresses in named.items() for address in addresses)
        return lines + [f"{name} {'AAAA' if ':' in at else 'A'} {at}" for name, at in pairs]

    @property
    def probes(self) -> list[Probe]:
        return [probe for records in self.case.records for probe in _probes().get(records, [])]

    def records(self, serial: int, **more: object) -> str:
        """As a zone file, without delegations."""
        page = (
            f"/algorithms/{self.algorithm.name}"
            if self.server == "children" and self.algorithm and self.case_name != "drill"
            else ""
        )
        fields = {
            **more,
            "serial": serial,
            "title": self.algorithm.title if self.algorithm else "pqdns",
            "about": self.case.about,
            "expect": self.case.expect,
            "url": settings.URL + page,
        }
        return "\n".join(_filled_in(f"records/{name}.zone", **fields) for name in self.case.records)


@cache
def cases() -> dict[str, Case]:
    return {name: Case(**row) for name, row in tomllib.loads(_read("cases.toml")).items()}


@cache
def plans() -> dict[str, Plan]:
    """Parents before their children."""
    found = [] if hosts.is_public() else [_above(".", "root", settings.ROOT_ALGORITHM)]
    found.append(_above(settings.DOMAIN, "parent", settings.PARENT_ALGORITHM))
    for algorithm in ALGORITHMS:
        for name, case in cases().items():
            if case.signed and (not case.only or getattr(algorithm, case.only)):
                label = algorithm.name if name == "valid" else f"{algorithm.name}-{name}"
                found.append(Plan(f"{label}.{settings.DOMAIN}", "children", name, case, algorithm))
    for name, case in cases().items():
        if not case.signed:
            found.append(Plan(f"{name}.{settings.DOMAIN}", "children", name, case, None))
    return {plan.name: plan for plan in found}


@cache
def nursery(label: str) -> Plan:
    """A parent of short-lived zones. PowerDNS signs it, so a new one costs two rows. With opt-out,
    no cached denial can cover a later one, and no list of the unused ones can be had."""
    above = _above(f"{label}.{settings.DOMAIN}", "parent", kit.CLASSICAL)
    switches = {"records": ("nursery",), "online": True, "nsec3": True, "opt_out": True}
    return replace(above, case=above.case.model_copy(update=switches))


def root_hints() -> str:
    return _filled_in("root.hints")


def check_data() -> None:
    """Raises at start-up what would otherwise stop every round."""
    _probes()
    for name in policy().cases:
        if name not in cases() or not cases()[name].is_plain:
            raise ValueError(f"zones/rollovers.toml: {name!r} is not a plain, presigned case")
    for plan in plans().values():
        plan.records(serial=0)


def _filled_in(name: str, **fields: object) -> str:
    addresses = {f"{front}_address": hosts.shown(front).address for front in hosts.primary().fronts}
    try:
        return _read(name).format(domain=settings.DOMAIN, **addresses, **fields)
    except (LookupError, ValueError) as error:
        raise ValueError(
            f"zones/{name}: cannot fill in {error}; write a literal brace twice"
        ) from None


def _above(name: str, server: str, algorithm: str) -> Plan:
    case = Case(
        about=f"the {server}", records=(server,), expect="secure", without_algorithm="insecure"
    )
    return Plan(name, server, server, case, algorithm_named(algorithm))


@cache
def _probes() -> dict[str, list[Probe]]:
    table = tomllib.loads(_read("questions.toml"))
    return {records: [Probe(**row) for row in rows] for records, rows in table.items()}


@cache
def _read(name: str) -> str:
    return (settings.ZONE_DATA / name).read_text()

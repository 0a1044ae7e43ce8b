"""Checks what the registrar has published."""

import dns.name
import dns.rdatatype
from dns.rdtypes.ANY.DNSKEY import DNSKEY

from ..delegation import ask_registry
from ..keys import data_of_ds
from ..lookup.chain import is_digest_of
from ..lookup.exchange import Question, ask
from ..servers import Server
from .site import Site
from .verdicts import Wrong, expect_none


def is_delegated(resolver: Server, domain: str) -> str:
    said = ask_registry(resolver, domain)
    expect_none(
        [f"{name} does not delegate {domain}" for name in said if not said[name].name_servers]
    )
    return f"it is delegated to {_listed(next(iter(said.values())).name_servers)}"


def delegation(site: Site, resolver: Server) -> str:
    said = ask_registry(resolver, site.domain)
    wanted = {name: set(addresses) for name, addresses in site.name_servers.items()}
    expect_none(
        [
            f"{registry} has {_listed(found.name_servers)}"
            for registry, found in said.items()
            if found.name_servers != wanted
        ]
    )
    return f"the NS records and the glue are right at {', '.join(said)}"


def ds(site: Site, resolver: Server) -> str:
    zone, said = dns.name.from_text(site.domain), ask_registry(resolver, site.domain)
    question = Question(zone, dns.rdatatype.DNSKEY, recurse=False, tcp=True)
    answer = ask(site.servers("parent")[0], question).message.answer
    keys = [key for rrset in answer for key in rrset if isinstance(key, DNSKEY)]
    wanted = {int(data_of_ds(line).split()[0]) for line in site.ds}
    for registry, found in said.items():
        if not found.ds:
            raise Wrong(f"{registry} has no DS, so no zone is secure")
        for record in found.ds:
            if not any(is_digest_of(record, zone, key) for key in keys):
                raise Wrong(f"{registry} has a DS, {record.key_tag}, that matches no key")
        if {record.key_tag for record in found.ds} != wanted:
            raise Wrong(f"the key is changing: {registry} must have the DS below and no other")
    return f"it matches the key at {', '.join(said)}"


def _listed(name_servers: dict[str, set[str]]) -> str:
    each = (f"{name} ({' '.join(sorted(at)) or 'no glue'})" for name, at in name_servers.items())
    return ", ".join(sorted(each)) or "no delegation"

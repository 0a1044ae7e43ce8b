"""What a domain's registry says of it, asked of each of the registry's own servers."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import dns.name
import dns.rdataclass
from dns.message import Message
from dns.rdatatype import AAAA, DS, NS, A, RdataType
from dns.rrset import RRset

from .errors import NoAnswer
from .lookup.exchange import Question, ask
from .servers import Server


class Delegation(NamedTuple):
    # With their glue.
    name_servers: dict[str, set[str]]
    ds: RRset


def ask_registry(resolver: Server, domain: str) -> dict[str, Delegation]:
    """By the server that said so. The resolver only finds them: its cache would hide a change."""
    zone = above = dns.name.from_text(domain)
    servers: list[str] = []
    while not servers:
        if above == dns.name.root:
            raise NoAnswer(f"{resolver} finds no zone above {domain}")
        servers = _looked_up(resolver, above := above.parent(), NS)
    with ThreadPoolExecutor() as pool:
        found = pool.map(lambda name: _ask_one(resolver, dns.name.from_text(name), zone), servers)
        return dict(zip(servers, found, strict=True))


def _ask_one(resolver: Server, name: dns.name.Name, zone: dns.name.Name) -> Delegation:
    failure = NoAnswer(f"{resolver} finds no address for {name}")
    for address in (each for kind in (A, AAAA) for each in _looked_up(resolver, name, kind)):
        server = Server(address, source=resolver.source if ":" not in address else None)
        try:
            # Over TCP: it is hard to forge, and has room for all the glue.
            referral, ds = (
                ask(server, Question(zone, kind, recurse=False, tcp=True)).message
                for kind in (NS, DS)
            )
        except NoAnswer as error:
            failure = error
            continue
        targets = [each.target for each in _rrset(referral, referral.authority, zone, NS)]
        glue = {
            str(target).lower(): {
                str(each)
                for kind in (A, AAAA)
                for each in _rrset(referral, referral.additional, target, kind)
            }
            for target in targets
        }
        return Delegation(glue, _rrset(ds, ds.answer, zone, DS))
    raise failure


def _looked_up(resolver: Server, name: dns.name.Name, kind: RdataType) -> list[str]:
    message = ask(resolver, Question(name, kind, do=False, cd=True)).message
    return sorted(map(str, _rrset(message, message.answer, name, kind)))


def _rrset(message: Message, section: list[RRset], name: dns.name.Name, kind: RdataType) -> RRset:
    return message.find_rrset(section, name, dns.rdataclass.IN, kind, create=True)

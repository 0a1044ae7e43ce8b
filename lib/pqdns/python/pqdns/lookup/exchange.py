"""One question to one server, as dig would ask it."""

import shlex
import time
from dataclasses import dataclass
from typing import Any, Self

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.query
import dns.rdatatype

from .._native import InputError
from ..errors import NoAnswer
from ..names import pasted_name
from ..servers import Server
from ..sizes import SAFE_UDP_BYTES

BUFFER_SIZES = range(512, 1 << 16)
TIMEOUT_SECONDS = 4.0


@dataclass(frozen=True)
class Question:
    name: dns.name.Name
    rdtype: dns.rdatatype.RdataType
    do: bool = True
    cd: bool = False
    ad: bool = True
    recurse: bool = True
    tcp: bool = False
    bufsize: int = SAFE_UDP_BYTES

    def __post_init__(self) -> None:
        if self.bufsize not in BUFFER_SIZES:
            raise InputError(f"the buffer size must be from 512 to 65535, not {self.bufsize}")

    @classmethod
    def from_text(cls, name: str, rdtype: str = "A", **options: Any) -> Self:
        """From a name and a type as a person typed them."""
        cleaned = pasted_name(name)
        try:
            parsed_name = dns.name.from_text(cleaned)
        except dns.exception.DNSException as error:
            raise InputError(f"{cleaned[:80]!r} is not a domain name: {error}") from None
        return cls(parsed_name, _record_type(rdtype), **options)

    def to_message(self) -> dns.message.QueryMessage:
        wanted = {dns.flags.RD: self.recurse, dns.flags.CD: self.cd, dns.flags.AD: self.ad}
        flags = sum(flag for flag, is_set in wanted.items() if is_set)
        return dns.message.make_query(
            self.name, self.rdtype, want_dnssec=self.do, payload=self.bufsize, flags=flags
        )

    def to_dig(self, server: Server) -> str:
        name = self.name.to_text(omit_final_dot=True)
        options = {
            "+dnssec": self.do,
            "+cdflag": self.cd,
            "+noadflag": not self.ad,
            "+norecurse": not self.recurse,
            "+tcp": self.tcp,
            f"+bufsize={self.bufsize}": self.bufsize != SAFE_UDP_BYTES,
        }
        words = ["dig", *server.for_dig.split()]
        # After -q, a name such as "-f" or "mx" cannot be taken for an option or a type.
        is_plain = name[0].isalnum() and "." in name
        words += [dns.rdatatype.to_text(self.rdtype), *([name] if is_plain else ["-q", name])]
        return shlex.join(words + [option for option, is_set in options.items() if is_set])


@dataclass(frozen=True)
class Reply:
    message: dns.message.Message
    size: int
    transport: str
    truncated: bool
    milliseconds: float


def ask(server: Server, question: Question) -> Reply:
    """Over UDP, and again over TCP if that answer is truncated."""
    query, started = question.to_message(), time.perf_counter()
    where = (server.address, TIMEOUT_SECONDS, server.port, server.source)
    message, transport, truncated = None, "tcp" if question.tcp else "udp", False
    try:
        if transport == "udp":
            try:
                message = dns.query.udp(query, *where, raise_on_truncation=True)
            except dns.message.Truncated:
                transport, truncated = "tcp", True
        message = message or dns.query.tcp(query, *where)
    except (OSError, EOFError, dns.exception.DNSException) as error:
        after = ", after a truncated answer over UDP" if truncated else ""
        cause = f"no answer from {server} over {transport.upper()}{after}: {error}"
        raise NoAnswer(cause) from None
    elapsed = round(1000 * (time.perf_counter() - started), 1)
    return Reply(message, len(message.wire or b""), transport, truncated, elapsed)


def _record_type(typed: str) -> dns.rdatatype.RdataType:
    text = typed.strip().upper() or "A"
    try:
        rdtype = dns.rdatatype.from_text(f"TYPE{text}" if text.isdigit() else text)
    except (dns.exception.DNSException, ValueError):
        raise InputError(f"{typed[:40]!r} is not a record type") from None
    if dns.rdatatype.is_metatype(rdtype) and rdtype != dns.rdatatype.ANY:
        raise InputError(f"{dns.rdatatype.to_text(rdtype)} cannot be looked up")
    return rdtype

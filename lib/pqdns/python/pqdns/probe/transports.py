"""The resolver under test, and how a query gets to it."""

import socket
import ssl
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast
from urllib.parse import urlsplit

import dns.exception
import dns.flags
import dns.inet
import dns.message
import dns.query
from dns.message import Message

from .._native import InputError
from ..servers import Server

if TYPE_CHECKING:
    from httpx2 import Client

TLS_PORT = 853
RESEND_SECONDS = 2.0
FORMS = "write ADDRESS, ADDRESS#PORT, tcp://ADDRESS, tls://ADDRESS or https://HOST/dns-query"


@dataclass(frozen=True)
class Trust:
    """For DoT and DoH. By default, the system's authorities and the resolver's own address."""

    ca_file: Path | None = None
    name: str | None = None

    def context(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise InputError(f"{self.ca_file}: cannot read a PEM certificate: {error}") from None


@dataclass(frozen=True)
class Resolver:
    transport: str
    # A URL for DoH.
    place: Server | str
    trust: Trust

    @classmethod
    def from_text(cls, typed: str, trust: Trust | None = None) -> Self:
        scheme, has_scheme, rest = typed.strip().partition("://")
        transport, rest = (scheme.lower(), rest) if has_scheme else ("udp", scheme)
        trust = trust or Trust()
        if transport == "https":
            return cls(transport, _url(f"https://{rest}"), trust)
        try:
            server = Server.from_text(rest)
        except InputError:
            raise InputError(_unknown(typed)) from None
        if transport not in ("udp", "tcp", "tls"):
            raise InputError(_unknown(typed))
        is_default_tls = transport == "tls" and "#" not in rest
        return cls(transport, server._replace(port=TLS_PORT) if is_default_tls else server, trust)

    @classmethod
    def of_the_system(cls) -> Self:
        return cls("udp", Server.of_the_system(), Trust())

    @property
    def host(self) -> str:
        place = self.place
        return str(urlsplit(place).hostname) if isinstance(place, str) else place.address

    def __str__(self) -> str:
        if isinstance(self.place, str) or self.transport == "udp":
            return str(self.place)
        return f"{self.transport}://{self.place.address}#{self.place.port}"

    def ask(self, query: Message, seconds: float) -> Message:
        """Raises TimeoutError, another OSError, or one of dnspython's errors."""
        if isinstance(self.place, str):
            return self._over_https(self.place, query, seconds)
        address, port, _ = self.place
        if self.transport == "tls":
            name = self.trust.name or address
            context = self._tls_context
            return dns.query.tls(
                query, address, seconds, port, ssl_context=context, server_hostname=name
            )
        if self.transport == "udp":
            answer = _over_udp(self.place, query, seconds)
            if not answer.flags & dns.flags.TC:
                return answer
        return dns.query.tcp(query, address, seconds, port)

    @cached_property
    def _tls_context(self) -> ssl.SSLContext:
        return self.trust.context()

    @cached_property
    def _session(self) -> "Client":
        import httpx2

        return httpx2.Client(http2=True, verify=self._tls_context, trust_env=False)

    def _over_https(self, url: str, query: Message, seconds: float) -> Message:
        import httpx2

        headers = dict.fromkeys(("Accept", "Content-Type"), "application/dns-message")
        try:
            reply = self._session.post(
                url,
                content=query.to_wire(),
                headers=headers,
                timeout=seconds,
                extensions={"sni_hostname": self.trust.name} if self.trust.name else {},
            )
        except httpx2.TimeoutException:
            raise TimeoutError from None
        except httpx2.HTTPError as error:
            raise OSError(str(error)) from None
        if not reply.is_success:
            raise OSError(f"HTTP status {reply.status_code}")
        return dns.message.from_wire(reply.content)


def _unknown(typed: str) -> str:
    return f"{typed.strip()[:80]!r} is not a resolver: {FORMS}"


def _url(text: str) -> str:
    try:
        parts = urlsplit(text)
        is_whole = parts.hostname and parts.port != 0 and text.isprintable() and " " not in text
    except ValueError:
        is_whole = False
    if not is_whole:
        raise InputError(_unknown(text))
    return parts._replace(path=parts.path or "/dns-query").geturl()


def _over_udp(server: Server, query: Message, seconds: float) -> Message:
    """One socket for all sends, so that a late answer to the first still counts."""
    deadline = time.monotonic() + seconds
    with socket.socket(dns.inet.af_for_address(server.address), socket.SOCK_DGRAM) as udp:
        udp.setblocking(False)
        # Connected, so that a closed port is told at once.
        udp.connect((server.address, server.port))
        while (left := deadline - time.monotonic()) > 0:
            udp.send(query.to_wire())
            try:
                until = time.time() + min(left, RESEND_SECONDS)
                received = dns.query.receive_udp(udp, None, until, ignore_errors=True, query=query)
                return cast(Message, received[0])
            except dns.exception.Timeout:
                continue
    raise TimeoutError

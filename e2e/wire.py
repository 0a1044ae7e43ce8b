"""Queries made by hand, from any loopback address, with no retry."""

import itertools
import os
import socket
import struct

import dns.edns
import dns.flags
import dns.message
import dns.query

TIMEOUT_SECONDS = 5
_networks = itertools.count(1)


def stranger():
    """An address that is not listed, in a /24 that no other test uses."""
    high, low = divmod(next(_networks), 256)
    return f"127.{60 + high}.{low}.77"


def network_of(address):
    return address.rpartition(".")[0] + ".0/24"


def cookie(value=None):
    return dns.edns.GenericOption(dns.edns.COOKIE, value or os.urandom(8))


def cookie_in(answer):
    return b"".join(option.to_wire() for option in answer.get_options(dns.edns.COOKIE))


def query(name, rdtype="TXT", *, buffer=1232, do=True, options=(), **more):
    """A buffer of None means no EDNS."""
    if buffer is None:
        return dns.message.make_query(name, rdtype, **more)
    return dns.message.make_query(
        name, rdtype, want_dnssec=do, payload=buffer, options=list(options), **more
    )


def udp(address, message, source=None, port=53):
    return dns.query.udp(message, address, TIMEOUT_SECONDS, port, source)


def tcp(address, message, source=None, port=53):
    return dns.query.tcp(message, address, TIMEOUT_SECONDS, port, source)


def is_cut(answer):
    return bool(answer.flags & dns.flags.TC)


def proof(address, source, port=53):
    """A cookie that is valid for this source."""
    return cookie(cookie_in(tcp(address, query(".", options=[cookie()]), source, port)))


def framed(*messages):
    return b"".join(message.to_wire(prepend_length=True) for message in messages)


def connect(address, source):
    return socket.create_connection((address, 53), TIMEOUT_SECONDS, (source, 0))


def read_messages(stream, count):
    with stream.makefile("rb") as file:
        lengths = (struct.unpack("!H", file.read(2))[0] for _ in range(count))
        return [dns.message.from_wire(file.read(length)) for length in lengths]


def datagram_socket(address, source):
    sender = socket.socket(type=socket.SOCK_DGRAM)
    sender.settimeout(TIMEOUT_SECONDS)
    sender.bind((source, 0))
    sender.connect((address, 53))
    return sender

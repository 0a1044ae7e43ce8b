"""Starts stock resolvers on a test bed's root. All else is left at each one's defaults."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .daemons import daemon, free_server
from .servers import Server

# Copied into each resolver's folder, so that no path needs quoting in three languages.
HINTS, ANCHOR, CONFIG = "root.hints", "root.ds", "resolver.conf"


@dataclass(frozen=True)
class Setup:
    root_hints: Path
    trust_anchor: Path
    # The address that its queries come from.
    source: str
    buffer: int | None = None


@dataclass(frozen=True)
class Stock:
    title: str
    command: tuple[str, ...]
    configure: Callable[[Setup, Server], str]

    @contextmanager
    def running(self, setup: Setup) -> Iterator[Server]:
        with tempfile.TemporaryDirectory(prefix="pqdns-resolver-") as scratch:
            folder, server = Path(scratch), free_server()
            shutil.copy(setup.root_hints, folder / HINTS)
            shutil.copy(setup.trust_anchor, folder / ANCHOR)
            (folder / CONFIG).write_text(self.configure(setup, server))
            with daemon(self.command, server, folder):
                yield server


def _unbound(setup: Setup, server: Server) -> str:
    return f"""
        server:
            interface: {server.address}@{server.port}
            outgoing-interface: {setup.source}
            do-ip6: no
            do-not-query-localhost: no
            root-hints: "{HINTS}"
            trust-anchor-file: "{ANCHOR}"
            username: ""
            chroot: ""
            pidfile: ""
            directory: ""
            use-syslog: no
            {f"edns-buffer-size: {setup.buffer}" if setup.buffer else ""}
    """


def _bind(setup: Setup, server: Server) -> str:
    records = (
        line.partition(" DS ")[2].split() for line in setup.trust_anchor.read_text().splitlines()
    )
    anchors = " ".join('. static-ds {} {} {} "{}";'.format(*fields) for fields in records)
    return f"""
        options {{
            listen-on port {server.port} {{ {server.address}; }};
            query-source address {setup.source};
            dnssec-validation yes;
            pid-file none;
            session-keyfile none;
            {f"edns-udp-size {setup.buffer};" if setup.buffer else ""}
        }};
        controls {{ }};
        trust-anchors {{ {anchors} }};
        zone "." {{ type hint; file "{HINTS}"; }};
    """


def _knot_resolver(setup: Setup, server: Server) -> str:
    return f"""
        net.listen('{server.address}', {server.port})
        net.outgoing_v4('{setup.source}')
        net.ipv6 = false
        option('ALLOW_LOCAL', true)
        modules.load('hints > iterate')
        hints.root_file('{HINTS}')
        trust_anchors.remove('.')
        trust_anchors.add_file('{ANCHOR}', true)
        {f"net.bufsize({setup.buffer})" if setup.buffer else ""}
    """


UNBOUND = Stock("Unbound", ("unbound", "-d", "-c", CONFIG), _unbound)
BIND = Stock("BIND", ("named", "-g", "-4", "-c", CONFIG), _bind)
KNOT_RESOLVER = Stock("Knot Resolver", ("kresd", "-n", "-c", CONFIG, "."), _knot_resolver)
STOCK = (UNBOUND, BIND, KNOT_RESOLVER)


def installed() -> list[Stock]:
    return [stock for stock in STOCK if shutil.which(stock.command[0])]

"""Starts stock resolvers on a test bed's root. All else is left at each one's defaults."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from .daemons import daemon, free_server
from .keys import data_of_ds
from .servers import Server

# Copied into each resolver's folder, so that no path needs quoting in three languages.
HINTS, ANCHOR, CONFIG = "root.hints", "root.ds", "recursor.conf"
ANCHOR_IN_LUA = "anchor.lua"


@dataclass(frozen=True)
class Setup:
    root_hints: Path
    trust_anchor: Path
    # The address that its queries come from.
    source: str
    buffer: int | None = None
    # For a forwarder. The default is an Unbound that validates nothing.
    upstream: Server | None = None
    # More lines, in the resolver's own language.
    extra: str = ""


@dataclass(frozen=True)
class Stock:
    title: str
    command: tuple[str, ...]
    configure: Callable[[Setup, Server], str]
    version_option: str = "-V"
    is_forwarder: bool = False
    # It keeps keys at least this long, whatever their TTL.
    least_ttl: int = 0

    @property
    def is_installed(self) -> bool:
        return bool(shutil.which(self.command[0]))

    def version(self) -> str:
        told = subprocess.run(
            [self.command[0], self.version_option], capture_output=True, text=True
        )
        found = re.search(r"\d+\.\d+(\.\d+)?", told.stdout + told.stderr)
        return found[0] if found else "unknown"

    @contextmanager
    def running(self, setup: Setup, server: Server | None = None) -> Iterator[Server]:
        with tempfile.TemporaryDirectory(prefix="pqdns-resolver-") as scratch, ExitStack() as stack:
            if self.is_forwarder and not setup.upstream:
                plain = UNBOUND.running(replace(setup, extra='module-config: "iterator"'))
                setup = replace(setup, upstream=stack.enter_context(plain))
            folder, server = Path(scratch), server or free_server()
            shutil.copy(setup.root_hints, folder / HINTS)
            shutil.copy(setup.trust_anchor, folder / ANCHOR)
            added = (f"addTA('.', '{' '.join(fields)}')" for fields in _anchors(setup))
            (folder / ANCHOR_IN_LUA).write_text("\n".join(["clearTA()", *added]))
            lines = self.configure(setup, server).splitlines()
            (folder / CONFIG).write_text("".join(f"{line.strip()}\n" for line in lines))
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
            {setup.extra}
    """


def _bind(setup: Setup, server: Server) -> str:
    anchors = " ".join('. static-ds {} {} {} "{}";'.format(*fields) for fields in _anchors(setup))
    return f"""
        options {{
            listen-on port {server.port} {{ {server.address}; }};
            query-source address {setup.source};
            dnssec-validation yes;
            pid-file none;
            session-keyfile none;
            {f"edns-udp-size {setup.buffer};" if setup.buffer else ""}
            {setup.extra}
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
        {setup.extra}
    """


def _powerdns_recursor(setup: Setup, server: Server) -> str:
    return f"""
        local-address={server.address}:{server.port}
        query-local-address={setup.source}
        dont-query=
        hint-file={HINTS}
        lua-config-file={ANCHOR_IN_LUA}
        dnssec=validate
        security-poll-suffix=
        socket-dir=.
        write-pid=no
        disable-syslog=yes
        {f"edns-outgoing-bufsize={setup.buffer}" if setup.buffer else ""}
        {setup.extra}
    """


def _dnsmasq(setup: Setup, server: Server) -> str:
    return f"""
        listen-address={server.address}
        port={server.port}
        bind-interfaces
        no-resolv
        no-hosts
        server={setup.upstream}
        {f"edns-packet-max={setup.buffer}" if setup.buffer else ""}
        {setup.extra}
    """


def _validating_dnsmasq(setup: Setup, server: Server) -> str:
    anchors = (f"trust-anchor=.,{','.join(fields)}" for fields in _anchors(setup))
    return "\n".join([_dnsmasq(setup, server), "dnssec", *anchors])


def _anchors(setup: Setup) -> list[list[str]]:
    lines = setup.trust_anchor.read_text().splitlines()
    return [data_of_ds(line).split() for line in lines]


UNBOUND = Stock("Unbound", ("unbound", "-d", "-c", CONFIG), _unbound)
BIND = Stock("BIND", ("named", "-g", "-4", "-c", CONFIG), _bind)
KNOT_RESOLVER = Stock("Knot Resolver", ("kresd", "-n", "-c", CONFIG, "."), _knot_resolver)
POWERDNS_RECURSOR = Stock(
    "PowerDNS Recursor",
    # Under ./testbed run, the one on the PATH is our fork.
    (os.environ.get("PQDNS_STOCK_RECURSOR", "pdns_recursor"), "--config-dir=."),
    _powerdns_recursor,
    "--version",
)
_DNSMASQ = ("dnsmasq", "--no-daemon", f"--conf-file={CONFIG}")
DNSMASQ = Stock(
    "dnsmasq", _DNSMASQ, _validating_dnsmasq, "--version", is_forwarder=True, least_ttl=60
)
FORWARDING_DNSMASQ = Stock("dnsmasq", _DNSMASQ, _dnsmasq, "--version", is_forwarder=True)
# PowerDNS Recursor is not among these, as it loops on the `nosig` zones.
STOCK = (UNBOUND, BIND, KNOT_RESOLVER)
EVERY = (*STOCK, POWERDNS_RECURSOR, DNSMASQ)


def installed() -> list[Stock]:
    return [stock for stock in STOCK if stock.is_installed]

"""A stand-in for the internet, in namespaces of our own: a root, a registry, a resolver, a
certificate authority, and machines behind one-to-one NAT as in a cloud."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import dns.dnssec
import dns.query
import dns.resolver
import dns.update

from pqdns import resolvers
from pqdns.daemons import daemon
from pqdns.servers import Server
from testbed.packages import HOSTING
from testbed.paths import CACHE

from .. import lab
from ..harness import ask, eventually

ROOT, REGISTRY, AUTHORITY, RESOLVER = (f"198.18.0.{last}" for last in (1, 2, 3, 53))
CLIENTS = ("198.19.1.1", "198.19.2.1", "198.19.3.1")
TLD, TTL = "example.", 5


class Machine(NamedTuple):
    number: int
    namespace: object

    def public(self, n):
        return f"198.18.{self.number}.{n}"

    def private(self, n=1):
        return f"10.53.{self.number}.{n}"

    def ipv6(self, n):
        return f"2001:2:{self.number}::{n}"

    def addresses(self, n):
        """As a setting gives them."""
        return f"{self.public(n)}={self.private(n)}, {self.ipv6(n)}"


class Internet:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        # Programs here find our resolver at the address where they look for this machine's.
        usual = dns.resolver.Resolver().nameservers[0]
        lab.sh(f"""
            for address in {ROOT} {REGISTRY} {AUTHORITY} {RESOLVER} {" ".join(CLIENTS)} {usual}; do
                ip address replace $address dev lo
            done
            ip address add 2001:2::1 dev lo
            sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1
            ip route add 198.18.0.0/15 dev lo src {CLIENTS[0]}
            nft add table ip nat
            nft add chain ip nat in '{{ type nat hook prerouting priority -100; }}'
            nft add chain ip nat here '{{ type nat hook output priority -100; }}'
            nft add chain ip nat out '{{ type nat hook postrouting priority 100; }}'
        """)
        tld_ds = self._serve(REGISTRY, TLD, f"@ NS ns\nns A {REGISTRY}")
        self.root_ds = self._serve(
            ROOT,
            ".",
            f"@ NS ns.root.\nns.root. A {ROOT}\n{TLD} NS ns.{TLD}\nns.{TLD} A {REGISTRY}\n"
            f"{TLD} DS {tld_ds}",
        )
        self.root_hints, self.trust_anchor = folder / "root.hints", folder / "root.ds"
        self.root_hints.write_text(f". 3600 IN NS ns.root.\nns.root. 3600 IN A {ROOT}\n")
        self.trust_anchor.write_text(f". IN DS {self.root_ds}\n")
        # It forgets soon, so that a domain resolves as soon as it is delegated and served.
        extra = f"""
            interface: {usual}
            access-control: 0.0.0.0/0 allow
            cache-max-ttl: {TTL}
            infra-host-ttl: {TTL}
            val-bogus-ttl: {TTL}
        """
        setup = resolvers.Setup(self.root_hints, self.trust_anchor, RESOLVER, extra=extra)
        stack.enter_context(resolvers.UNBOUND.running(setup, Server(RESOLVER)))
        self.certificate = self._certify()
        self.settings = {
            "ROOT_SERVERS": ROOT,
            "ROOT_DS": self.root_ds,
            "ACME_URL": f"https://{AUTHORITY}/acme/local/directory",
        }

    def machine(self, number):
        with lab.new_namespace() as router:
            machine = Machine(number, self.stack.enter_context(open("/proc/thread-self/ns/net")))  # noqa: SIM115
            outside = Path(f"/proc/self/fd/{router.fileno()}")
            subprocess.run(
                f"ip link add eth0 type veth peer name to{number} netns {outside}".split(),
                pass_fds=[router.fileno()],
                check=True,
            )
            for n in range(1, 5):
                lab.sh(f"ip address add {machine.private(n)}/24 dev eth0")
                lab.sh(f"ip address add {machine.ipv6(n)}/64 dev eth0 nodad")
            lab.sh(f"""
                ip link set eth0 up
                ip route add default via {machine.private(254)}
                ip route add default via {machine.ipv6(254)}
            """)
        lab.sh(f"""
            ip address add {machine.private(254)}/24 dev to{number}
            ip address add {machine.ipv6(254)}/64 dev to{number} nodad
            ip link set to{number} up
        """)
        for public, private in ((machine.public(n), machine.private(n)) for n in range(1, 5)):
            lab.sh(f"""
                nft add rule ip nat in ip daddr {public} dnat to {private}
                nft add rule ip nat here ip daddr {public} dnat to {private}
                nft add rule ip nat out ip saddr {private} ct status dnat snat to {public}
            """)
        return machine

    def register(self, domain, records):
        """The registry then has these lines for the domain, and no others."""
        change = dns.update.UpdateMessage(TLD)
        for name in (domain, *(f"ns{n}.{domain}" for n in range(1, 4))):
            change.delete(name)
        for name, _, kind, data in (line.split(maxsplit=3) for line in records):
            change.add(name, TTL, kind, data)
        assert dns.query.tcp(change, REGISTRY, 10).rcode() == 0

    def _serve(self, address, zone, records):
        """Knot signs it. Gives its DS."""
        (folder := self.folder / address).mkdir()
        (folder / "zone").write_text(f"$TTL {TTL}\n@ SOA ns host 1 60 60 600 {TTL}\n{records}\n")
        (folder / "knot.conf").write_text(
            f"server:\n  listen: {address}@53\n  rundir: {folder}\n"
            f"database:\n  storage: {folder}\n"
            "acl:\n  - id: registrar\n    action: update\n"
            f"zone:\n  - domain: {zone}\n    file: {folder}/zone\n    dnssec-signing: on\n"
            "    acl: registrar\n"
        )
        self.stack.enter_context(daemon(["knotd", "-c", "knot.conf"], Server(address), folder))
        keys = eventually(lambda: ask(address, zone, "DNSKEY").answer)[0]
        (ksk,) = (key for key in keys if key.flags == 257)
        return dns.dnssec.make_ds(zone, ksk, "SHA256").to_text(chunksize=0)

    def _certify(self):
        """Caddy's own ACME server. Its root is kept, since an image of ours must trust it."""
        (folder := CACHE / "engines/authority").mkdir(parents=True, exist_ok=True)
        for made_afresh in ("acme_server", "certificates"):
            shutil.rmtree(folder / "caddy" / made_afresh, ignore_errors=True)
        (folder / "Caddyfile").write_text(f"""{{
            admin off
            persist_config off
            skip_install_trust
            default_bind {AUTHORITY}
            default_sni {AUTHORITY}
        }}
        https://{AUTHORITY} {{
            tls internal
            acme_server
        }}""")
        command = ["env", f"XDG_DATA_HOME={folder}", HOSTING / "bin/caddy", "run"]
        self.stack.enter_context(daemon(command, Server(AUTHORITY, 443), folder))
        return folder / "caddy/pki/authorities/local/root.crt"


@contextmanager
def stand_in_internet(folder):
    """This thread stays in it. Also gives the namespace that it came from."""
    with lab.new_namespace() as outer, ExitStack() as stack:
        yield Internet(folder, stack), outer

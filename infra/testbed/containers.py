"""The commands of the one-off containers, `setup` and `prepare`."""

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from os import environ
from pathlib import Path

from . import backup, public, store
from .console import Step, StepFailed, say
from .database import Database
from .environments import Environment, Environments, prefixed
from .layout import BACKEND_PORT, Layout, Place
from .paths import PYTHON
from .settings import SHARED

DATA = Path("/data")
INVITATION = DATA / "invitation.json"
# Each service's volume is mounted below this, and in that service at /settings.
HANDED_OUT = Path("/services")
REAL_ROOT = Path("/usr/share/dns")
# A PROXY header needs both its ends in one family, so dnsdist listens in each.
DOH, DOH_FOR_IPV6 = Place(f"{public.LOOPBACK}.30", 5384), Place("::1", 5384)
TLS_PORT, GRAFANA_PORT = 853, 3000


def set_up() -> None:
    settings = public.read_settings(environ)
    layout, root = public.lay_out(settings), _root_files(settings)
    told = Environments(layout, _shared(settings), store.complete_secrets(DATA))
    others = _of_the_rest(layout, settings, told.secrets) | {"prepare": told.signer("prepare")}
    _hand_out(told.of_the_primary() | others, root)
    say("Give the registrar these, and then run pqdns doctor for the DS:")
    for host in layout.hosts:
        name = f"{host.name}.{layout.domain}"
        say(f"{layout.domain} IN NS {name}")
        for address, _ in host.fronts["parent"].public:
            say(f"{name} IN {'AAAA' if ':' in address else 'A'} {address}")


def prepare() -> None:
    step = Step("Preparing the database", Path(environ["PQDNS_RUN"], "log"))
    _database().set_up(DATA, step)
    if subprocess.run([PYTHON, "-P", "-m", "django", "prepare"], check=False).returncode:
        raise StepFailed("the database could not be prepared")


def invite(name: str) -> None:
    settings, secrets = public.read_settings(environ), store.complete_secrets(DATA)
    if name.lower() not in [host.name for host in public.lay_out(settings).secondaries]:
        raise StepFailed(f"there is no secondary {name!r}: set PQDNS_NS2, PQDNS_NS3 and so on")
    invitation = prefixed(**settings) | {key: secrets[key] for key in store.SHARED_WITH_SECONDARIES}
    print(json.dumps({"name": name.lower(), **invitation}))


def join() -> None:
    try:
        invitation = dict(json.loads(sys.stdin.buffer.read()))
    except (ValueError, TypeError):
        invitation = {}
    if not invitation.keys() >= {"name", *store.SHARED_WITH_SECONDARIES}:
        raise StepFailed("that is not an invitation: send what `setup invite NAME` printed")
    store.save(INVITATION, invitation)
    set_up_secondary()


def set_up_secondary() -> None:
    if not (invitation := store.load(INVITATION)):
        raise StepFailed("this secondary has no invitation yet; docs/hosting.md says how to join")
    settings = public.read_settings(invitation)
    layout = public.lay_out(settings)
    host = next(host for host in layout.secondaries if host.name == invitation["name"])
    _hand_out(Environments(layout, _shared(settings), invitation).of_a_secondary(host), {})


def _shared(settings: Mapping[str, str]) -> dict[str, str]:
    return {name: settings[name] for name in SHARED}


def _database() -> Database:
    place = Place(environ["PQDNS_DB_HOST"], int(environ["PQDNS_DB_PORT"]))
    return Database(place, store.load(DATA / "secrets.json"))


def _of_the_rest(
    layout: Layout, settings: Mapping[str, str], secrets: Mapping[str, str]
) -> dict[str, Environment]:
    """The services that a local test bed lacks, or starts in another way."""
    name, port = layout.domain.rstrip("."), layout.primary.database.port
    listen = [place.address for place in layout.primary.fronts["parent"].listen]
    return {
        "postgres": {"PGPORT": str(port)} | prefixed(DB_PASSWORD=secrets["postgres"]),
        "caddy": prefixed(
            HOST=name,
            LISTEN=" ".join(f"[{address}]" if ":" in address else address for address in listen),
            ACME_URL=settings["ACME_URL"],
            WEB=layout.web,
            GRAFANA=Place(public.address_of("grafana", "site"), GRAFANA_PORT),
            DOH=DOH,
            DOH_FOR_IPV6=DOH_FOR_IPV6,
            HEALTH_ADDRESS=f"{public.LOOPBACK}.31",
            HEALTH_URL=f"http://{public.LOOPBACK}.31:{public.WEB_PORT}",
        ),
        "dnsdist": prefixed(
            HOST=name,
            LISTEN=" ".join(str(Place(address, TLS_PORT)) for address in listen),
            PLAIN=DOH._replace(port=BACKEND_PORT),
            DOH=f"{DOH} {DOH_FOR_IPV6}" if ":" in listen[-1] else DOH,
            EDGE=layout.primary.fronts["resolver"].proxied,
        ),
        "grafana": {
            "GF_SERVER_ROOT_URL": f"{layout.url}/grafana/",
            "GF_SECURITY_ADMIN_PASSWORD": secrets["grafana-admin"],
            "GF_SECURITY_SECRET_KEY": secrets["grafana-admin"],
        }
        | prefixed(
            DB_HOST=public.address_of("postgres", "dashboards"),
            DB_PORT=port,
            GRAFANA_PASSWORD=secrets["grafana"],
        ),
    }


def _root_files(settings: Mapping[str, str]) -> dict[str, str]:
    if not (servers := public.root_servers(settings)):
        return {name: (REAL_ROOT / name).read_text() for name in ("root.hints", "root.ds")}
    anchor = re.fullmatch(
        r"(?:.*\sDS\s+)?(\d+\s+\d+\s+\d+)\s+([\s0-9A-Fa-f]+)", settings["ROOT_DS"]
    )
    if not anchor:
        raise StepFailed("PQDNS_ROOT_DS must be one DS record: key tag, algorithm, type, digest")
    glue = [f"ns.root. 3600000 IN {'AAAA' if ':' in each else 'A'} {each}\n" for each in servers]
    return {
        "root.hints": "".join([". 3600000 IN NS ns.root.\n", *glue]),
        "root.ds": f". IN DS {anchor[1]} {''.join(anchor[2].split())}\n",
    }


def _hand_out(environments: Mapping[str, Environment], files: Mapping[str, str]) -> None:
    for service, environment in environments.items():
        lines = "".join(f"{name}={shlex.quote(value)}\n" for name, value in environment.items())
        for name, text in {"environment": lines, **files}.items():
            # A service that is running may read it at any time.
            (partial := HANDED_OUT / service / "partial").write_text(text)
            partial.replace(partial.with_name(name))


def _folders() -> None:
    mounts = (mount.split(":")[1] for mount in public.compose()["services"]["setup"]["volumes"])
    print("\n".join(mounts))


def main() -> int:
    parser = argparse.ArgumentParser(prog="docker compose run --rm -T setup")
    add = parser.add_subparsers(required=True, metavar="COMMAND").add_parser
    commands = {
        "primary": (set_up, "give each service its settings and secrets"),
        "secondary": (set_up_secondary, "the same on a secondary"),
        "invite": (invite, "print what the secondary NAME needs, secrets included"),
        "join": (join, "on a secondary, read its invitation from standard input"),
        "restore": (lambda: backup.unpack(DATA, "-"), "read a backup from standard input"),
        "backup": (lambda: backup.write(DATA, _database(), "-"), "in `prepare`: print a backup"),
        "prepare": (prepare, "in `prepare`: migrate the database"),
        "folders": (_folders, "list the folders that `setup` writes to"),
    }
    for name, (function, meaning) in commands.items():
        command = add(name, help=meaning)
        command.set_defaults(function=function)
        if function is invite:
            command.add_argument("name", metavar="NAME")
    arguments = vars(parser.parse_args())
    try:
        arguments.pop("function")(**arguments)
    except StepFailed as error:
        say(f"error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

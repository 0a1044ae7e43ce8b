"""A test bed in containers, driven as its maintainer drives it."""

import json
import os
import re
import shutil
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import psycopg

from testbed.layout import POSTGRES_PORT
from testbed.packages import HOSTING
from testbed.paths import CHECKOUT, VENV
from testbed.public import address_of

from .. import lab
from ..harness import PASSPHRASE, SETTINGS, Harness, eventually
from .engine import IMAGES

UNLOCKED = {"PQDNS_PASSPHRASE": PASSPHRASE}
SHARED = {name: SETTINGS[name] for name in ("CHECK_SECONDS", "PROBES_PER_HOUR", "PROBE_POOL")}


def terraform_in(folder):
    """Copies the source, and gives a folder of providers under the names that it asks for."""
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=CHECKOUT)
    for name in filter(lambda name: (CHECKOUT / name).exists(), listed.decode().splitlines()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name)
    (packed,) = HOSTING.glob("plugins/*/hashicorp")
    for maker in ("hashicorp", "kreuzwerker"):
        copy = folder / "plugins" / packed.parent.name / maker
        shutil.copytree(packed, copy, copy_function=os.symlink)
    return folder / "plugins"


class Stack(Harness):
    def __init__(self, internet, machine, engine, folder, domain, **settings):
        self.internet, self.machine, self.engine, self.domain = internet, machine, engine, domain
        self.folder, self.url = folder, f"https://{domain.rstrip('.')}"
        self.parent, self.auth, self.resolver, self.strict = map(machine.public, (1, 2, 3, 4))
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.settings = SHARED | internet.settings | {"GRAFANA": "0"} | settings
        self.settings |= {
            "DOMAIN": domain,
            "PARENT_ADDRESSES": machine.addresses(1),
            "CHILDREN_ADDRESSES": machine.addresses(2),
        }

    def compose(self, *arguments, environment=None, **options):
        lines = [f"PQDNS_{name}={value}" for name, value in self.settings.items()]
        (path := self.folder / "env").write_text("\n".join(lines))
        told = IMAGES | {"PQDNS_ENV_FILE": str(path)} | (environment or {})
        command = ["docker", "compose", "--progress=quiet", "--env-file", path, *arguments]
        return self.engine.run(*command, cwd=CHECKOUT, environment=told, **options)

    def execute(self, service, *command, **options):
        return self.engine.run("docker", "exec", "-i", f"pqdns-{service}-1", *command, **options)

    def containers(self):
        names = self.engine.docker("ps", "--all", "--format={{.Names}}").split()
        found = json.loads(self.engine.docker("inspect", *names))
        return {each["Name"].split("-")[-2]: each for each in found}

    def delegate(self, printed, ds=()):
        """Gives the registrar what was printed, and waits for the site and its certificate."""
        self.records = re.findall(r"\S+ IN (?:NS|A|AAAA) \S+", printed)
        self.internet.register(self.domain, [*self.records, *ds])
        eventually(self._is_served, seconds=120)
        # Or it would be minutes before it tried again.
        self.engine.docker("restart", "pqdns-caddy-1")
        eventually(self._answers, seconds=120)
        self.token = self.testbed("manage", "token", "tests").stdout.strip()

    def secure(self):
        self.internet.register(self.domain, self.records + eventually(lambda: self.doctor()["ds"]))
        eventually(lambda: self.status()["healthy"], seconds=600)
        eventually(lambda: self.api("probes/pool")["ready"], seconds=300)

    def doctor(self):
        done = self.testbed("run", "pqdns", "doctor", self.domain, "--json", status=None)
        assert done.stdout, done.stderr
        found = json.loads(done.stdout)
        checks = {check["name"]: check for check in found["checks"]}
        states = {name: check["state"] for name, check in checks.items()}
        return found | {"checks": checks, "states": states, "status": done.returncode}

    def testbed(self, verb, *arguments, status=0):
        if verb == "manage":
            return self.execute("worker", "manage", *arguments, status=status)
        assert verb == "run"
        told = {"PQDNS_URL": self.url, "PQDNS_TOKEN": getattr(self, "token", "")}
        program = VENV / "bin" / arguments[0]
        return self.engine.run(program, *arguments[1:], status=status, environment=told)

    def status(self):
        zones = self.api("zones", with_parents=True)
        return {"healthy": all(zone["health"] == "healthy" for zone in zones), "zones": zones[1:]}

    @contextmanager
    def stopped(self, *services):
        names = [f"pqdns-{service}-1" for service in services]
        self.engine.docker("stop", *names)
        try:
            yield
        finally:
            self.engine.docker("start", *names)

    def secrets(self):
        shown = self.compose("run", "--rm", "-T", "--entrypoint=cat", "setup", "/data/secrets.json")
        return json.loads(shown.stdout)

    def database(self, role="signer"):
        address, password = address_of("postgres", "database"), self.secrets()[role]
        with lab.inside(self.machine.namespace):
            return psycopg.connect(
                f"host={address} port={POSTGRES_PORT} dbname=pqdns user={role} password={password}",
                autocommit=True,
            )

    def _is_served(self):
        return self.engine.run("getent", "hosts", self.domain, status=None).stdout

    def _answers(self):
        with suppress(OSError):
            return self.http("/api/v1/site")[0] == 200

"""Debian's Docker engine in a network namespace of its own, with stand-ins for official images."""

import os
import platform
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from testbed.forks import AUTH, RECURSOR, apt_mirrors
from testbed.packages import HOSTING, TOOLS
from testbed.paths import CACHE, CHECKOUT

DEBIAN = TOOLS / "docker.io/usr"
BASE = "stand-in/base"
ADD_PACKAGES = "COPY add-packages /usr/local/sbin/"
# Each has the programs, user, folders and entry point of the official one that our images use.
STAND_INS = {
    "POSTGRES": """
        RUN add-packages postgresql && ln -s /usr/lib/postgresql/*/bin/* /usr/local/bin/ \\
            && install -d -o postgres /var/lib/postgresql/data
        ENV PGDATA=/var/lib/postgresql/data
        VOLUME /var/lib/postgresql/data
    """,
    "REDIS": """
        RUN add-packages redis-server
        VOLUME /data
        WORKDIR /data
    """,
    "CADDY": """
        RUN add-packages libcap2-bin wget
        COPY caddy /usr/bin/
        RUN setcap cap_net_bind_service=+ep /usr/bin/caddy
        COPY authority.crt /usr/local/share/ca-certificates/
        RUN update-ca-certificates
    """,
    "PROMETHEUS": """
        RUN add-packages prometheus wget && install -d -o nobody /prometheus
        VOLUME /prometheus
        WORKDIR /prometheus
        ENTRYPOINT ["/usr/bin/prometheus"]
    """,
    # It is built and never started.
    "GRAFANA": "",
}
IMAGES = {f"{name}_IMAGE": f"stand-in/{name.lower()}" for name in ("BASE", *STAND_INS)}


class Engine:
    def __init__(self, folder):
        self.folder, self.host = folder, f"unix://{folder}/docker.sock"
        self.environment = os.environ | {
            "DOCKER_HOST": self.host,
            "DOCKER_CONFIG": str(folder),
            "PATH": f"{HOSTING / 'bin'}:{os.environ['PATH']}",
            "CHECKPOINT_DISABLE": "1",
        }
        (folder / "cli-plugins").mkdir()
        for plugin in ("docker-buildx", "docker-compose"):
            (folder / "cli-plugins" / plugin).symlink_to(HOSTING / "bin" / plugin)

    def run(self, *command, status=0, environment=None, text=True, **options):
        done = subprocess.run(
            list(map(str, command)),
            env=self.environment | (environment or {}),
            capture_output=True,
            text=text,
            timeout=3600,
            **options,
        )
        assert status in (None, done.returncode), f"{done.stdout[-3000:]}{done.stderr[-3000:]}"
        return done

    def docker(self, *arguments, **options):
        return self.run(DEBIAN / "bin/docker", *arguments, **options).stdout

    def build(self, *arguments, proxy):
        """RUN steps get their packages through the proxy. The namespace has no other way out."""
        through = [f"--build-arg={scheme}_proxy={proxy}" for scheme in ("http", "https")]
        options = ["--network=host", "--progress=plain", *through, *arguments]
        self.docker("build", *options, environment={"DOCKER_BUILDKIT": "1"})

    def make_stand_ins(self, proxy, authority):
        with tempfile.TemporaryDirectory() as scratch:
            context = Path(scratch)
            shutil.copy(HOSTING / "bin/caddy", context)
            shutil.copy(CHECKOUT / "infra/docker/add-packages", context)
            shutil.copy(authority, context / "authority.crt")
            for name, steps in STAND_INS.items():
                (context / "Dockerfile").write_text(f"FROM {BASE}\n{ADD_PACKAGES}\n{steps}")
                self.build("--tag", IMAGES[f"{name}_IMAGE"], context, proxy=proxy)

    def import_base(self, archive):
        if not self.docker("images", "--quiet", BASE):
            self.docker("import", archive, BASE)

    def share_forks(self, proxy):
        """The image's build finds them in its cache, by the same hash of what went into them."""
        with tempfile.TemporaryDirectory() as scratch:
            for fork in (AUTH, RECURSOR):
                shutil.copytree(fork.home, Path(scratch, fork.home.name))
            mounts = "--mount=type=cache,id=pqdns,target=/cache --mount=target=/forks"
            steps = (
                f"FROM {BASE}\nRUN {mounts} mkdir -p /cache/forks && cp -r /forks/*-* /cache/forks"
            )
            Path(scratch, "Dockerfile").write_text(steps)
            self.build("--tag", "stand-in/forks", scratch, proxy=proxy)


def base_archive():
    """A minimal system of this machine's release, which trusts what this machine trusts."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    archive = CACHE / f"engines/{release}.tar"
    if len(mirrors := sorted(apt_mirrors(), key=lambda url: "security" in url)) < 2:
        pytest.skip("the base image is made from Debian's mirrors, and apt does not list them")
    if not archive.exists():
        archive.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
            script = f"""
                debootstrap --variant=minbase --include=ca-certificates {release} root {mirrors[0]}
                echo deb {mirrors[-1]} {release}-security main >>root/etc/apt/sources.list
                grep -rh -A99 'BEGIN CERT' /usr/local/share/ca-certificates \\
                    >root/usr/local/share/ca-certificates/local.crt || true
                chroot root update-ca-certificates
                printf '[global]\\ncert = /etc/ssl/certs/ca-certificates.crt\\n' >root/etc/pip.conf
                printf '#!/bin/sh\\nexit 101\\n' >root/usr/sbin/policy-rc.d
                chmod +x root/usr/sbin/policy-rc.d
                rm -r root/var/cache/apt/archives/*.deb root/usr/share/doc root/usr/share/locale
                tar -C root -cf base.tar . && mv base.tar {archive}
            """
            command = ["unshare", "--mount", "sh", "-ec", script]
            subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    return archive


@contextmanager
def running_engine(name, resolver):
    """In this thread's namespace. Only the stand-ins and the build cache outlast it."""
    with tempfile.TemporaryDirectory(prefix="pqdns-engine-") as scratch:
        engine = Engine(folder := Path(scratch))
        (folder / "daemon.json").write_text("{}")
        options = {
            "host": engine.host,
            "config-file": folder / "daemon.json",
            "data-root": CACHE / "engines" / name,
            "exec-root": folder / "exec",
            "pidfile": folder / "pid",
            "dns": resolver,
        }
        # With a /run of its own, it cannot meet the machine's containerd.
        apart = 'mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /opt && exec dockerd "$@"'
        command = ["setpriv", "--pdeathsig", "TERM", "unshare", "--mount", "sh", "-c", apart, "-"]
        command += [f"--{option}={value}" for option, value in options.items()]
        path = {"PATH": f"{DEBIAN}/sbin:{DEBIAN}/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
        with (
            (folder / "log").open("w") as log,
            subprocess.Popen(command, env=path, stdout=log, stderr=log) as daemon,
        ):
            try:
                while engine.run(DEBIAN / "bin/docker", "info", status=None).returncode:
                    if daemon.poll() is not None:
                        said = (folder / "log").read_text().splitlines()[-1]
                        pytest.skip(f"no Docker engine can start on this machine: {said}")
                    time.sleep(0.3)
                _clear(engine)
                yield engine
                _clear(engine)
            finally:
                daemon.terminate()


def _clear(engine):
    if containers := engine.docker("ps", "--all", "--quiet").split():
        engine.docker("rm", "--force", *containers)
    if ours := engine.docker("images", "pqdns/*", "--format={{.Repository}}").split():
        engine.docker("rmi", *ours)
    for kind in ("network", "volume", "image"):
        engine.docker(kind, "prune", "--force")

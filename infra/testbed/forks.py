"""Fetch, patch and build the two PowerDNS forks, cached by what went into them."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
import tomllib
import urllib.request
from pathlib import Path

from .console import Step, StepFailed, say
from .paths import CACHE, CHECKOUT, LOGS

COMPILER_FLAGS = "-O2 -g0"
UPSTREAM = "https://downloads.powerdns.com/releases"
BYTES_PER_JOB = 4 << 30


class Fork:
    def __init__(self, service: str) -> None:
        self.service = service
        self.manifest = f"services/{service}/fork.toml"
        self.recipe = tomllib.loads((CHECKOUT / self.manifest).read_text())
        self.version: str = self.recipe["release"]["version"]
        self.package: str = self.recipe["package"]

    @property
    def home(self) -> Path:
        system = platform.freedesktop_os_release().get("VERSION_ID")
        inputs = [self.recipe[key] for key in ("release", "patches", "configure", "make", "keep")]
        digest = hashlib.sha256(json.dumps([inputs, COMPILER_FLAGS, system]).encode())
        for patch in self.recipe["patches"]:
            digest.update((CHECKOUT / patch["file"]).read_bytes())
        return CACHE / "forks" / f"{self.service}-{self.version}-{digest.hexdigest()[:12]}"

    def build(self) -> None:
        home = self.home
        if home.exists():
            return
        tarball = self._tarball()
        home.parent.mkdir(parents=True, exist_ok=True)
        step = Step(
            f"Building {self.recipe['title']}", LOGS / f"{self.service}.log", self._progress
        )
        with tempfile.TemporaryDirectory(dir=home.parent, prefix="building-") as scratch:
            source, kept = Path(scratch, f"{self.package}-{self.version}"), Path(scratch, "kept")
            step.run(["tar", "xf", tarball, "--no-same-owner", "-C", scratch])
            for patch in self.recipe["patches"]:
                step.run(["patch", "-p1", "-i", CHECKOUT / patch["file"]], source / patch["inside"])
            env = {**os.environ, "CFLAGS": COMPILER_FLAGS, "CXXFLAGS": COMPILER_FLAGS}
            # The recursor's makefile looks for its Rust library in cargo's default place.
            env.pop("CARGO_TARGET_DIR", None)
            flags = ["--disable-dependency-tracking", *self.recipe["configure"]]
            step.run(["./configure", *flags], source, env)
            for arguments in self.recipe["make"]:
                step.run(["make", f"-j{_jobs()}", *arguments], source, env)
            kept.mkdir()
            for path in self.recipe["keep"]:
                shutil.copy(source / path, kept)
            kept.rename(home)
        step.done()

    def _progress(self, log: str) -> str:
        compiled = len(re.findall(r"^  (?:CXX|CC) ", log, re.MULTILINE))
        return f": {min(99, 100 * compiled // self.recipe['build_steps'])}%"

    def _tarball(self) -> Path:
        tarball = CACHE / "sources" / f"{self.recipe['release']['sha256']}.tar.bz2"
        if not tarball.exists():
            content = self._download()
            tarball.parent.mkdir(parents=True, exist_ok=True)
            partial = tarball.with_suffix(".partial")
            partial.write_bytes(content)
            partial.rename(tarball)
        return tarball

    def _download(self) -> bytes:
        in_pool = f"pool/main/p/{self.package}/{self.package}_{self.version}.orig.tar.bz2"
        urls = [mirror + in_pool for mirror in apt_mirrors()]
        urls.append(f"{UPSTREAM}/{self.package}-{self.version}.tar.bz2")
        say(f"Fetching {self.recipe['title']} {self.version} ...")
        failures = []
        for url in urls:
            try:
                with urllib.request.urlopen(url, timeout=60) as reply:
                    content: bytes = reply.read()
            except OSError as error:
                failures.append(f"    {url}: {error}")
                continue
            if hashlib.sha256(content).hexdigest() == self.recipe["release"]["sha256"]:
                return content
            failures.append(f"    {url}: its SHA-256 is not the pinned one")
        raise StepFailed(
            f"cannot get the source of {self.recipe['title']} {self.version}:\n"
            + "\n".join(failures)
            + "\nDebian drops a tarball when it ships the next one. If that is the cause, put the "
            f"current version and its SHA-256 in the `release` line of {self.manifest}."
        )


def apt_mirrors() -> list[str]:
    listed = subprocess.run(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"],
        capture_output=True,
        text=True,
        check=True,
    )
    return [uri for uri in dict.fromkeys(listed.stdout.split()) if re.match("http.*/debian", uri)]


def _jobs() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return max(1, min(os.cpu_count() or 1, memory // BYTES_PER_JOB))


AUTH, RECURSOR = Fork("auth"), Fork("recursor")

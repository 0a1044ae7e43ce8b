"""Installs what the machine lacks."""

import os
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Sequence
from pathlib import Path

from .console import Step, StepFailed, say
from .paths import CACHE, CHECKOUT, IS_ROOT, LOGS

BOOST = "context program-options serialization filesystem container system thread"
TO_BUILD = [
    *"build-essential bison bzip2 ca-certificates cmake flex patch pkgconf ragel".split(),
    *"libboost-dev libclang-dev liblmdb-dev libluajit-5.1-dev libpq-dev libssl-dev".split(),
    "python3-venv",
    *(f"libboost-{part}-dev" for part in BOOST.split()),
]
TO_RUN = "bind9-dnsutils gettext-base iproute2 libcap2-bin postgresql redis-server scrypt".split()
# Knot Resolver cannot run from another folder, and its package starts no resolver.
TO_BENCH = ["dnsperf", "knot-resolver"]
TO_TEST = [*TO_BENCH, *"bind9-utils knot-dnssecutils ldnsutils".split()]
TO_TEST_FULLY = "debootstrap iptables nftables qemu-user tcpdump".split()
# Programs that are not installed on the machine itself.
TOOLS = CACHE / "tools"
ON_THE_PATH = ("unbound", "bind9", "knot", "pdns-recursor", "dnsmasq-base")
OPENSSL_WITH_PQ = (3, 5)
HOSTING = TOOLS / "hosting"
TO_TEST_HOSTING = [
    *"caddy docker-buildx docker-cli docker-compose terraform tflint".split(),
    *(f"terraform-provider-{name}" for name in ("archive", "aws", "docker")),
]


def as_root(command: Sequence[str | Path], purpose: str) -> list[str | Path]:
    """Says what sudo is for, and asks for the password now, while the terminal is ours."""
    if IS_ROOT:
        return list(command)
    line = shlex.join(map(str, command))
    if not shutil.which("sudo"):
        raise StepFailed(
            f"root is needed {purpose}, and there is no sudo. Run as root:\n    {line}"
        )
    say(f"Using sudo {purpose}:\n    {line}")
    if subprocess.run(["sudo", "true"], check=False).returncode:
        raise StepFailed(f"sudo was refused. Have this run as root, then try again:\n    {line}")
    return ["sudo", *command]


def install(
    *, to_run: bool = True, for_tests: bool = False, full: bool = False, for_bench: bool = False
) -> None:
    if not shutil.which("apt-get"):
        raise StepFailed("./testbed installs its tools with apt-get, so it needs Debian or Ubuntu")
    wanted = TO_BUILD + TO_RUN * to_run + TO_TEST * for_tests + TO_TEST_FULLY * full
    wanted += TO_BENCH * for_bench
    if for_tests and not (shutil.which("chromium") or shutil.which("chromium-browser")):
        wanted.append("chromium | chromium-browser")
    apt(_missing(wanted))
    _install_rust(for_tests)
    # For the tests that compare our ML-DSA and SLH-DSA with OpenSSL's.
    if for_tests and _version("openssl", "version") < OPENSSL_WITH_PQ:
        _from_conda_forge("a current OpenSSL", TOOLS / "openssl", ["openssl>=3.5"])
    if full and not all(any(HOSTING.glob(f"conda-meta/{name}-*")) for name in TO_TEST_HOSTING):
        _from_conda_forge("Terraform and Compose", HOSTING, TO_TEST_HOSTING)


def search_path() -> str:
    """The user's PATH, with the programs of the cache first and the system's folders last."""
    first = [
        TOOLS / "openssl/bin",
        *(TOOLS / name / "usr/sbin" for name in ON_THE_PATH),
    ]
    last = [Path.home() / ".cargo/bin", "/usr/sbin", "/sbin"]
    return os.pathsep.join(map(str, [*first, os.environ["PATH"], *last]))


def _output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def _missing(packages: Sequence[str]) -> list[str]:
    listed = _output("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n", *packages)
    return [name for name in packages if f"installed {name}" not in listed.splitlines()]


def apt(packages: Sequence[str]) -> None:
    if not packages:
        return
    script = "apt-get update; apt-get satisfy -y --no-install-recommends --no-remove "
    run_apt(f'{script}"{", ".join(packages)}"')


def run_apt(script: str) -> None:
    command = as_root(
        ["env", "DEBIAN_FRONTEND=noninteractive", "sh", "-c", script], "to install packages"
    )
    step = Step("Installing packages", LOGS / "packages.log")
    step.run(command)
    step.done()


def _version(program: str, option: str = "--version") -> tuple[int, ...]:
    found = shutil.which(program, path=search_path())
    numbers = re.search(r"(\d+)\.(\d+)", _output(found, option)) if found else None
    return tuple(map(int, numbers.groups())) if numbers else ()


def _install_rust(with_linters: bool) -> None:
    needed = tomllib.loads((CHECKOUT / "Cargo.toml").read_text())["workspace"]["package"][
        "rust-version"
    ]

    def is_ready() -> bool:
        linters = not with_linters or (_version("cargo-clippy") and _version("rustfmt"))
        return _version("cargo") >= tuple(map(int, needed.split("."))) and bool(linters)

    if is_ready():
        return
    if not shutil.which("rustup", path=search_path()):
        # Debian 12 has a current Rust under these names; later releases and Ubuntu have rustup.
        if _output("apt-cache", "show", "rustc-web"):
            apt(["rustc-web", "cargo-web", "rust-web-clippy", "rustfmt-web"])
        else:
            apt(["rustup"])
    if (rustup := shutil.which("rustup", path=search_path())) and not _version("cargo"):
        Step("Installing Rust", LOGS / "rust.log").run([rustup, "default", "stable"])
    if not is_ready():
        raise StepFailed(
            f"Rust {needed} or later is needed, with clippy and rustfmt for the tests. "
            "Run: rustup update stable && rustup component add clippy rustfmt"
        )


def _from_conda_forge(title: str, folder: Path, packages: Sequence[str]) -> None:
    """Without micromamba, the tests that need these say so."""
    if shutil.which("micromamba"):
        step = Step(f"Fetching {title}", LOGS / f"{folder.name}.log")
        channel = ["--override-channels", "--channel", "conda-forge"]
        step.run(["micromamba", "create", "-y", "-p", folder, *channel, *packages])

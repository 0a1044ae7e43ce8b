"""Signing and verifying zones. A source is a path, or the text itself as bytes."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from os import PathLike
from typing import NamedTuple, Protocol

from . import _native
from .names import ascii_name

Source = bytes | str | PathLike[str]

CLOCK_SKEW_SECONDS = 3600
VALID_SECONDS = 30 * 86400


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


class SignReport(NamedTuple):
    records: int
    signatures: int
    warnings: list[str]


class Fault(NamedTuple):
    kind: str
    name: str
    type: str
    algorithm: int | None
    file: str
    line: int
    message: str


class VerifyReport(NamedTuple):
    records: int
    signatures: int
    algorithms: list[int]
    unsupported_algorithms: list[int]
    fault_count: int
    faults: list[Fault]
    largest_answer: int

    @property
    def valid(self) -> bool:
        return not (self.fault_count or self.unsupported_algorithms)


class _Options(NamedTuple):
    inception: int
    expiration: int
    nsec3: bool
    opt_out: bool
    key_signers: Sequence[_native.Key] | None


def sign_zone(
    source: Source,
    origin: str,
    keys: Sequence[_native.Key],
    output: Writable,
    *,
    nsec3: bool = False,
    opt_out: bool = False,
    key_signers: Sequence[_native.Key] | None = None,
    inception: datetime | None = None,
    expiration: datetime | None = None,
    threads: int = 0,
    progress: Callable[[float], object] | None = None,
) -> SignReport:
    """Writes the signed zone: one record to a line, with tabs between its five columns.

    With `key_signers`, those sign the source's own DNSKEY set, `keys` sign all else, and no key is
    added or taken out.
    """
    start = int(inception.timestamp() if inception else time.time() - CLOCK_SKEW_SECONDS)
    end = int(expiration.timestamp() if expiration else max(start, time.time()) + VALID_SECONDS)
    # RFC 4034 §3.1.5: the two are compared as 32-bit serial numbers.
    if not 0 < end - start < 1 << 31:
        raise _native.InputError("the expiration must follow the inception, by under 68 years")

    def write(text: bytes, share_done: float) -> None:
        output.write(text)
        if progress:
            progress(share_done)

    options = _Options(start, end, nsec3, opt_out, key_signers)
    return SignReport(**_native.sign(source, ascii_name(origin), keys, options, threads, write))


def verify_zone(
    source: Source,
    origin: str,
    *,
    at: datetime | None = None,
    max_faults: int = 100,
    threads: int = 0,
) -> VerifyReport:
    """Checks the signatures under every algorithm of the DNSKEY set, and the denial chain."""
    now = int(at.timestamp() if at else time.time())
    report = _native.verify(source, ascii_name(origin), now, max_faults, threads)
    report["faults"] = [Fault(**fault) for fault in report["faults"]]
    return VerifyReport(**report)

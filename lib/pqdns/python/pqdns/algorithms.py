"""pqsig's algorithm table, as Python sees it."""

from functools import lru_cache
from typing import NamedTuple

from . import _native


class Algorithm(NamedTuple):
    name: str
    number: int
    public_key_bytes: int
    signature_bytes: int
    status: str
    title: str
    mnemonic: str
    note: str
    library: str
    post_quantum: bool
    experimental_number: bool
    signs_online: bool
    combined_key: bool
    flippable_byte: int


ALGORITHMS = tuple(Algorithm(**row) for row in _native.algorithms())


@lru_cache
def algorithm_named(typed: str) -> Algorithm:
    """Also takes other spellings of a name (ML-DSA-44), a mnemonic or a number."""
    found = [row for row in ALGORITHMS if _squeezed(typed) in _spellings(row)]
    if len(found) == 1:
        return found[0]
    names = ", ".join(row.name for row in found or ALGORITHMS)
    cause = "names more than one algorithm" if found else "is not an algorithm"
    raise _native.InputError(f"{typed!r} {cause}; choose from {names}")


def algorithm_label(number: int, *, key_bytes: int = 0, signature_bytes: int = 0) -> str:
    """What to call an algorithm seen on the wire. A size tells the RSA rows apart."""
    rows = [row for row in ALGORITHMS if row.number == number]
    if len(rows) == 1:
        return rows[0].name
    for row in rows:
        if row.public_key_bytes == key_bytes or row.signature_bytes == signature_bytes:
            return row.name
    return rows[0].mnemonic.lower() if rows else f"algorithm {number}"


def _spellings(row: Algorithm) -> set[str]:
    return {_squeezed(text) for text in (row.name, row.mnemonic, row.title, str(row.number))}


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))

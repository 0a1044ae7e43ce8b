"""Each kind of rollover as a list of stages.

Any mix of records from two neighbouring stages validates. So a roll is safe if caches have let go
of one stage before the next but one begins, and is just as safe backwards.
"""

import secrets
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from .._native import InputError, dnskey_answer_bytes
from ..algorithms import algorithm_named
from ..sizes import MAX_MESSAGE_BYTES
from .choices import METHODS, MISTAKES

Role = Literal["ksk", "zsk", "csk"]
# A key is known by a label, ROLE/ALGORITHM/TOKEN, before it is made.
Keys = frozenset[str]


def new_label(role: Role, algorithm: str) -> str:
    return f"{role}/{algorithm}/{secrets.token_hex(4)}"


def role_of(label: str) -> str:
    return label.split("/")[0]


def algorithm_of(label: str) -> str:
    return label.split("/")[1]


@dataclass(frozen=True)
class Content:
    """What the zone serves. `ds` is what its CDS and CDNSKEY records ask of the parent."""

    keys: Keys
    key_signers: Keys
    data_signers: Keys
    ds: Keys
    flaw: Literal["unsigned", "expired"] | None = None

    @property
    def labels(self) -> Keys:
        return self.keys | self.key_signers | self.data_signers | self.ds


@dataclass(frozen=True)
class Stage:
    name: str
    title: str
    content: Content
    # A mistake, or the stage that repairs it. A rollback passes over both.
    detour: Literal["mistake", "repair"] | None = None


class KeySet(NamedTuple):
    """One algorithm's keys. A combined key is both."""

    ksk: Keys
    zsk: Keys

    @classmethod
    def new(cls, algorithm: str, *, is_combined: bool) -> Self:
        if is_combined:
            return cls(*[frozenset({new_label("csk", algorithm)})] * 2)
        return cls(*(frozenset({new_label(role, algorithm)}) for role in ("ksk", "zsk")))

    @classmethod
    def of(cls, content: Content, algorithm: str) -> Self:
        signers = (content.key_signers, content.data_signers)
        return cls(
            *(frozenset(k for k in keys if algorithm_of(k) == algorithm) for keys in signers)
        )

    @property
    def all(self) -> Keys:
        return self.ksk | self.zsk

    @property
    def alone(self) -> Content:
        return Content(self.all, self.ksk, self.zsk, self.ksk)


def first_keys(kind: str, algorithm: str) -> KeySet:
    is_combined = kind == "csk" or (kind not in ("zsk", "ksk") and _needs_one_key(algorithm))
    return KeySet.new(algorithm, is_combined=is_combined)


def lay_out(
    kind: str, old: KeySet, to: str, method: str | None = None, mistake: str | None = None
) -> tuple[Stage, ...]:
    """A roll of a zone that is signed with `old` alone."""
    method, was = _method(kind, method), algorithm_of(min(old.ksk))
    changes_algorithm = kind in ("algorithm", "dual")
    if changes_algorithm and was == to:
        raise InputError(f"a drill of kind {kind} needs another algorithm than {was} to go to")
    if not changes_algorithm and algorithm_named(was).number != algorithm_named(to).number:
        raise InputError(f"a {kind} roll keeps its algorithm; to go to {to}, use kind algorithm")
    fresh = first_keys(kind, to)
    new = {"zsk": old._replace(zsk=fresh.zsk), "ksk": old._replace(ksk=fresh.ksk)}.get(kind, fresh)
    steps = {"zsk": _zsk, "ksk": _ksk, "csk": _csk}.get(kind, _algorithm)(old, new, method)
    if kind == "dual":
        steps = [*steps[:2], _both_ds(old, new)]
    return _checked(_with_mistake(_staged(old.alone, steps), mistake, new))


def lay_out_exit(dual: Content, kept: str, mistake: str | None = None) -> tuple[Stage, ...]:
    """From a dual zone to one of its two algorithms."""
    (dropped,) = {algorithm_of(label) for label in dual.keys} - {kept}
    old, new = KeySet.of(dual, dropped), KeySet.of(dual, kept)
    if mistake in ("early-ds", "early-key-removal"):
        raise InputError(f"{mistake} needs a new key, and a dual zone has both of its own already")
    return _with_mistake(_staged(dual, _algorithm(old, new, "conservative")[2:]), mistake, new)


def largest_key_answer(content: Content) -> int:
    """Of DNSKEY and CDNSKEY. Three signatures of any two algorithms fit, so a denial does."""
    signatures = [algorithm_named(algorithm_of(k)).signature_bytes for k in content.key_signers]
    return max(
        dnskey_answer_bytes(
            [algorithm_named(algorithm_of(label)).public_key_bytes for label in keys], signatures
        )
        for keys in (content.keys, content.ds)
    )


class _Step(NamedTuple):
    name: str
    title: str
    changes: dict[str, Keys]


def _zsk(old: KeySet, new: KeySet, _: str) -> list[_Step]:
    """RFC 6781 §4.1.1.1."""
    return [
        _Step("new-key", "Publish the new ZSK", {"keys": old.all | new.all}),
        _Step("new-signatures", "Sign with the new ZSK", {"data_signers": new.zsk}),
        _Step("old-key-gone", "Withdraw the old ZSK", {"keys": new.all}),
    ]


def _ksk(old: KeySet, new: KeySet, method: str) -> list[_Step]:
    """RFC 6781 §4.1.2, and RFC 7583 §3.3.2."""
    if method == "double-ds":
        return [
            _both_ds(old, new),
            _Step("new-key", "Replace the KSK", _only(new)),
            _Step("old-ds-gone", "Withdraw the old DS", {"ds": new.ksk}),
        ]
    return [
        _Step("new-key", "Publish the new KSK, and sign the keys with both", _both(old, new)),
        _Step("new-ds", "Replace the DS", {"ds": new.ksk}),
        _Step("old-key-gone", "Withdraw the old KSK", _only(new)),
    ]


def _csk(old: KeySet, new: KeySet, _: str) -> list[_Step]:
    """RFC 6781 §4.1.3, with the data signed by one key at a time."""
    switch = {"data_signers": new.zsk, "ds": new.ksk}
    return [
        _Step("new-key", "Publish the new key, and sign the keys with both", _both(old, new)),
        _Step("new-ds", "Sign with the new key, and replace the DS", switch),
        _Step("old-key-gone", "Withdraw the old key", _only(new)),
    ]


def _algorithm(old: KeySet, new: KeySet, method: str) -> list[_Step]:
    """RFC 6781 §4.1.4."""
    doubled, single = {"data_signers": old.zsk | new.zsk}, {"data_signers": new.zsk}
    ds = _Step("new-ds", "Replace the DS", {"ds": new.ksk})
    if method == "liberal":
        return [
            _Step("new-key", "Publish the new keys and signatures", _both(old, new) | doubled),
            ds,
            _Step("old-key-gone", "Withdraw the old keys and signatures", _only(new) | single),
        ]
    return [
        _Step("new-signatures", "Add signatures of the new algorithm", doubled),
        _Step("new-key", "Publish the new keys", _both(old, new)),
        ds,
        _Step("old-key-gone", "Withdraw the old keys", _only(new)),
        _Step("old-signatures-gone", "Withdraw the old signatures", single),
    ]


def _both(old: KeySet, new: KeySet) -> dict[str, Keys]:
    return {"keys": old.all | new.all, "key_signers": old.ksk | new.ksk}


def _only(new: KeySet) -> dict[str, Keys]:
    return {"keys": new.all, "key_signers": new.ksk}


def _both_ds(old: KeySet, new: KeySet) -> _Step:
    return _Step("new-ds", "Add the new DS", {"ds": old.ksk | new.ksk})


def _staged(first: Content, steps: list[_Step]) -> list[Stage]:
    stages = [Stage("initial", "Serve the zone as it was", first)]
    for name, title, changes in steps:
        stages.append(Stage(name, title, replace(stages[-1].content, flaw=None, **changes)))
    return stages


def _with_mistake(stages: list[Stage], mistake: str | None, new: KeySet) -> tuple[Stage, ...]:
    if not mistake:
        return tuple(stages)
    if mistake not in MISTAKES:
        raise InputError(f"{mistake[:40]!r} is not a mistake; choose from {', '.join(MISTAKES)}")
    first, last = stages[0].content, len(stages) - 1
    if mistake in ("early-ds", "early-key-removal") and new.ksk == first.ds:
        raise InputError(f"{mistake} needs a drill that changes the DS, and a zsk roll does not")
    if mistake == "early-ds":
        after, wrong = 0, replace(first, ds=new.ksk)
    elif mistake == "early-key-removal":
        after = max(n for n, stage in enumerate(stages) if stage.content.ds == first.ds)
        wrong = replace(new.alone, ds=first.ds)
    else:
        flaw: Literal["unsigned", "expired"] = "expired" if mistake == "expired" else "unsigned"
        after, wrong = last, replace(stages[last].content, flaw=flaw)
    detour = (
        Stage(mistake, MISTAKES[mistake].title, wrong, "mistake"),
        Stage("repair", "Undo the mistake", stages[after].content, "repair"),
    )
    return (*stages[: after + 1], *detour, *stages[after + 1 :])


def _checked(stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
    worst = max(stages, key=lambda stage: largest_key_answer(stage.content))
    if (size := largest_key_answer(worst.content)) > MAX_MESSAGE_BYTES:
        raise InputError(
            f"in phase {worst.name}, the answer with the keys would take up to {size:,} bytes, "
            f"and a DNS message holds {MAX_MESSAGE_BYTES:,}"
        )
    return stages


def _method(kind: str, method: str | None) -> str:
    if method and method not in METHODS[kind]:
        raise InputError(f"kind {kind} has no method {method[:40]!r}: {', '.join(METHODS[kind])}")
    return method or METHODS[kind][0]


def _needs_one_key(algorithm: str) -> bool:
    return algorithm_named(algorithm).combined_key

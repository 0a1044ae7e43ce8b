"""Makes the zone for each part of a kit. No I/O."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from pqdns import Algorithm, Key, algorithm_named
from pqdns._native import ds_data, key_tag
from pqdns.keys import data_of_ds
from pqdns.probe.kit import CLASSICAL, DUAL_ROLES, FRESH, RUNGS, Kit, Part, Question
from webapp.hosts import shown

from ..building import CheckedZone, build
from ..catalogue import Plan, cases
from ..records import Record

# Of the numbers that are ours, the one that no algorithm will get.
UNASSIGNED = 227
SHA256 = 2
CASES = {
    "broken": "badsig",
    "broken-reference": "badsig",
    "broken-for-plain-clients": "badsig",
    "unsigned": "unsigned",
    **{role: role for role in DUAL_ROLES},
}
# On the wire: a record without its data, and an RRSIG's fields before the signer's name.
RECORD_BYTES, RRSIG_FIELD_BYTES = 12, 18
# The header, the question's type and class, an A record, and an OPT record with a cookie.
AROUND_AN_ADDRESS = 12 + 4 + 16 + 39


class Delegated(NamedTuple):
    zone: CheckedZone
    ds: list[str]


def make(
    kit: Kit, part: Part, keys: Mapping[str, Sequence[Key]], now: datetime, lifetime: timedelta
) -> Delegated:
    """`keys` are by algorithm. A cache knows a key by its owner, so all zones can share them."""
    name, case_name = kit.zone(part), CASES.get(part.role, "valid")
    shape = "probe-fresh" if part in FRESH else "probe-standing"
    case = cases()[case_name].model_copy(update={"records": (shape,)})
    algorithm = algorithm_named(CLASSICAL if part.role == "padded" else part.algorithm)
    plan = Plan(name, "children", case_name, case, algorithm)
    own = [key.for_zone(name) for each in plan.algorithms for key in keys[each]]
    rungs = {kit.name(Question(part, str(size))): size for size in RUNGS if part.role == "ladder"}
    lines = [f"{rung} A {shown('children').address}" for rung in rungs]
    zone = build(plan, "\n".join([plan.records(int(now.timestamp())), *lines]), own, now, lifetime)

    if part.role == "unknown-algorithm":
        return _renumbered(zone)
    if part.role == "padded":
        zone = _padded(zone, own, _like(algorithm_named(part.algorithm)))
    elif rungs:
        zone = _padded(zone, own, _to_sizes(rungs, name))
    return Delegated(zone, [data_of_ds(key.ds) for key in own if key.ksk and case.signed])


def _like(row: Algorithm) -> Callable[[str, str], int]:
    ours = algorithm_named(CLASSICAL)

    def key_bytes(each: Algorithm) -> int:
        return (1 if each.combined_key else 2) * (RECORD_BYTES + 4 + each.public_key_bytes)

    def lacking(_: str, covered: str) -> int:
        of_keys = key_bytes(row) - key_bytes(ours) if covered == "DNSKEY" else 0
        return row.signature_bytes - ours.signature_bytes + of_keys

    return lacking


def _to_sizes(sizes: Mapping[str, int], zone: str) -> Callable[[str, str], int]:
    signed = _rrsig_bytes(zone) + algorithm_named(CLASSICAL).signature_bytes

    def lacking(owner: str, covered: str) -> int:
        size = sizes.get(owner, 0) if covered == "A" else 0
        return size - AROUND_AN_ADDRESS - (len(owner) + 1) - signed

    return lacking


def _padded(
    zone: CheckedZone, keys: Sequence[Key], lacking: Callable[[str, str], int]
) -> CheckedZone:
    """With a signature of no key beside each true one, which RFC 6840 §5.12 has validators pass
    over. Unlike other padding, it goes only where signatures go."""
    tag = min({0, 1, 2} - {key.tag for key in keys})
    padding = []
    for record in zone.records:
        if (
            record.signs
            and (length := lacking(*record.signs[:2]) - _rrsig_bytes(zone.plan.name)) > 0
        ):
            *fields, _, signer, _ = record.data.split(" ")
            filler = base64.b64encode(b"\xff" * length).decode()
            padding.append(record._replace(data=" ".join([*fields, str(tag), signer, filler])))
    return replace(zone, records=zone.records + padding)


def _rrsig_bytes(signer: str) -> int:
    return RECORD_BYTES + RRSIG_FIELD_BYTES + len(signer) + 1


def _renumbered(zone: CheckedZone) -> Delegated:
    """Nobody can check its signatures, so they need only have the right form."""
    tags, ds, records = {}, [], list[Record]()
    for record in (record for record in zone.records if record.type == "DNSKEY"):
        flags, protocol, number, public = record.data.split(" ")
        old, new = (
            int(flags).to_bytes(2) + bytes([int(protocol), each]) + base64.b64decode(public)
            for each in (int(number), UNASSIGNED)
        )
        tags[str(key_tag(old))] = tag = str(key_tag(new))
        records.append(record._replace(data=f"{flags} {protocol} {UNASSIGNED} {public}"))
        if int(flags) & 1 and (data := ds_data(record.name, new, SHA256)):
            ds.append(f"{tag} {UNASSIGNED} {SHA256} {data[4:].hex()}")
    for record in (record for record in zone.records if record.type != "DNSKEY"):
        fields = record.data.split(" ")
        if record.signs:
            fields[1], fields[6] = str(UNASSIGNED), tags[fields[6]]
        records.append(record._replace(data=" ".join(fields)))
    return Delegated(replace(zone, records=records), ds)

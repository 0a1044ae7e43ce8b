"""Signs a zone, gives it the flaw that its case asks for, and checks it. No I/O."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pqdns import Algorithm, Key, algorithm_named, generate_keys, sign_zone, verify_zone
from pqdns.sizes import MAX_MESSAGE_BYTES
from pqdns.zones import CLOCK_SKEW_SECONDS

from . import records
from .catalogue import Flaw, Plan
from .records import Record

SIGNING_TYPES = {"RRSIG", "DNSKEY", "NSEC", "NSEC3", "NSEC3PARAM"}


class Unfit(Exception):
    """The zone has other faults than those that its case declares."""


@dataclass(frozen=True)
class CheckedZone:
    """It comes from `build`, and only such a zone can be published."""

    plan: Plan
    records: list[Record]
    # For a zone that PowerDNS signs itself.
    online_keys: Sequence[Key]
    expires_at: datetime | None
    # For download. Where PowerDNS signs, it has the same keys but signatures of ours.
    file: bytes


def build(
    plan: Plan,
    text: str,
    keys: Sequence[Key],
    now: datetime,
    lifetime: timedelta,
    key_signers: Sequence[Key] | None = None,
    threads: int = 0,
) -> CheckedZone:
    """`key_signers` and `threads` are as in `sign_zone`."""
    flaw, start = plan.case.flaw, now
    if flaw and flaw.made_by == "backdating":
        start = now - lifetime - timedelta(days=flaw.days_ago)
    # A zone that is published without signatures gets the same checks, under keys made for that.
    output, keys = io.BytesIO(), keys or generate_keys(plan.name, "p256")
    sign_zone(
        text.encode(),
        plan.name,
        keys,
        output,
        nsec3=plan.case.nsec3,
        opt_out=plan.case.opt_out,
        key_signers=key_signers,
        threads=threads,
        inception=start - timedelta(seconds=CLOCK_SKEW_SECONDS),
        expiration=start + lifetime,
    )
    signed = records.from_text(output.getvalue())

    declared: set[tuple[str, str, str, int | None]] = set()
    if flaw:
        victim = algorithm_named(plan.algorithms[-1 if flaw.in_partner else 0])
        targets = {record for record in signed if _is_target(record, flaw, victim)}
        declared = {(flaw.shows_as, *record.signs) for record in targets if record.signs}
        if flaw.made_by == "stripping":
            signed = [record for record in signed if record not in targets]
        elif flaw.made_by == "flipping":
            signed = [_flipped(each, victim) if each in targets else each for each in signed]
    _check(plan, signed, declared, now)

    if plan.case.signed and not plan.case.online:
        return CheckedZone(plan, signed, (), start + lifetime, records.to_text(signed))
    data = [record for record in signed if record.type not in SIGNING_TYPES]
    file = records.to_text(signed if plan.case.signed else data)
    return CheckedZone(plan, data, keys if plan.case.online else (), None, file)


def _is_target(record: Record, flaw: Flaw, victim: Algorithm) -> bool:
    if not record.signs:
        return False
    _, covered, number = record.signs
    is_spared = covered == "DNSKEY" if flaw.spares_keys else flaw.only_type not in (None, covered)
    return (flaw.in_all or number == victim.number) and not is_spared


def _flipped(rrsig: Record, algorithm: Algorithm) -> Record:
    fields, _, encoded = rrsig.data.rpartition(" ")
    signature = bytearray(base64.b64decode(encoded))
    signature[algorithm.flippable_byte] ^= 1
    return rrsig._replace(data=f"{fields} {base64.b64encode(signature).decode()}")


def _check(
    plan: Plan, signed: list[Record], declared: set[tuple[str, str, str, int | None]], now: datetime
) -> None:
    report = verify_zone(records.to_text(signed), plan.name, at=now, max_faults=len(declared) + 1)
    found = {(f.kind, f.name, f.type, f.algorithm): f.message for f in report.faults}
    if undeclared := [message for fault, message in found.items() if fault not in declared]:
        raise Unfit(f"it has a fault that its case does not declare: {undeclared[0]}")
    if report.fault_count != len(declared) or found.keys() != declared:
        raise Unfit(f"its case declares {len(declared)} faults, but it has {report.fault_count}")
    if report.largest_answer > MAX_MESSAGE_BYTES:
        raise Unfit(
            f"an answer could take {report.largest_answer} bytes, more than a message holds"
        )

"""A rollover's stage as keys and records."""

from collections.abc import Iterable
from typing import NamedTuple

from pqdns import Key
from pqdns.drills.stages import Content

from .. import vault


class Signing(NamedTuple):
    key_signers: list[Key]
    data_signers: list[Key]
    # DNSKEY, CDS and CDNSKEY, as lines of a zone file.
    records: list[str]


def signing_for(zone: str, content: Content) -> Signing:
    stored = vault.labelled(zone, content.labels)
    opened = {
        label: vault.unseal(stored[label]) for label in content.key_signers | content.data_signers
    }

    def keys(labels: Iterable[str]) -> list[Key]:
        return [opened[label] for label in sorted(labels)]

    records = [stored[label].dnskey for label in sorted(content.keys)]
    for key in (stored[label] for label in sorted(content.ds)):
        records += [key.ds.replace(" DS ", " CDS "), key.dnskey.replace(" DNSKEY ", " CDNSKEY ")]
    return Signing(keys(content.key_signers), keys(content.data_signers), records)

"""Zone keys, with their private halves encrypted under a key that is not in the database."""

import os
from collections.abc import Sequence, Set

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.db import transaction

from pqdns import Key, generate_keys
from pqdns.drills.stages import algorithm_of, role_of

from .locks import locked
from .models import StoredKey

# A sealed key is this byte, a nonce, and the .private file under AES-256-GCM.
FORMAT = b"\x01"
NONCE_BYTES = 12


class CannotUnseal(Exception):
    """The vault key is not the one that sealed this key, or the row was changed."""


def keys_for(zone: str, algorithms: Sequence[str]) -> list[StoredKey]:
    """Makes those that the zone does not have yet."""
    current = StoredKey.objects.filter(zone=zone, is_current=True, algorithm__in=algorithms)
    if len({key.algorithm for key in current}) < len(set(algorithms)):
        with locked(f"keys {zone}"):
            for algorithm in algorithms:
                if not current.filter(algorithm=algorithm).exists():
                    made = generate_keys(zone, algorithm, _tags(zone))
                    StoredKey.objects.bulk_create(map(_sealed, made))
        current = current.all()
    return list(current)


def labelled(zone: str, labels: Set[str]) -> dict[str, StoredKey]:
    """A rollover's keys. Each is stored before it is used, so none can be lost."""
    with locked(f"keys {zone}"):
        found = {key.label: key for key in StoredKey.objects.filter(zone=zone, label__in=labels)}
        for label in labels - found.keys():
            is_ksk = role_of(label) != "zsk"
            key = Key.generate(zone, algorithm_of(label), ksk=is_ksk, avoid_tags=_tags(zone))
            found[label] = stored = _sealed(key)
            stored.label, stored.is_current = label, False
            stored.save()
    return found


def replace(old: StoredKey) -> None:
    """Takes a key out of use. If no other has its role, a new one does."""
    with locked(f"keys {old.zone}"), transaction.atomic():
        StoredKey.objects.filter(pk=old.pk).update(is_current=False)
        role = {"zone": old.zone, "algorithm": old.algorithm, "ksk": old.ksk}
        if not StoredKey.objects.filter(is_current=True, **role).exists():
            new = Key.generate(old.zone, old.algorithm, ksk=old.ksk, avoid_tags=_tags(old.zone))
            _sealed(new).save()


def _tags(zone: str) -> list[int]:
    return list(StoredKey.objects.filter(zone=zone).values_list("tag", flat=True))


def unseal(stored: StoredKey) -> Key:
    sealed = bytes(stored.sealed_private_key).removeprefix(FORMAT)
    nonce, ciphertext = sealed[:NONCE_BYTES], sealed[NONCE_BYTES:]
    try:
        private = _cipher().decrypt(nonce, ciphertext, stored.dnskey.encode())
    except InvalidTag:
        raise CannotUnseal(
            f"the vault key does not open key {stored.tag} of {stored.zone}"
        ) from None
    return Key.from_text(f"{stored.zone}{stored.tag}", stored.dnskey, private.decode())


def _sealed(key: Key) -> StoredKey:
    nonce = os.urandom(NONCE_BYTES)
    # The public record is bound in, so that a sealed key cannot be moved to another row.
    ciphertext = _cipher().encrypt(nonce, key.private_text().encode(), key.dnskey.encode())
    return StoredKey(
        zone=key.zone,
        algorithm=key.algorithm,
        tag=key.tag,
        ksk=key.ksk,
        dnskey=key.dnskey,
        ds=key.ds,
        sealed_private_key=FORMAT + nonce + ciphertext,
    )


def _cipher() -> AESGCM:
    return AESGCM(bytes.fromhex(settings.VAULT_KEY))

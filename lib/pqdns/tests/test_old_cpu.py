"""The package on an old CPU."""

import json
import platform
import sys

import pytest

from pqdns import ALGORITHMS, Key, verify_message

pytestmark = pytest.mark.full

SIGN_AND_VERIFY = """
import json, sys, pqdns
name, public, signature = json.load(sys.stdin)
key = pqdns.Key.generate("example.", name)
assert pqdns.verify_message(key.number, bytes.fromhex(public), b"new", bytes.fromhex(signature))
print(key.public_key.hex(), key.sign(b"old").hex())
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="AVX2 is an x86 matter")
@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda row: row.name)
def test_a_cpu_without_avx_agrees_with_this_one(run, algorithm):
    key = Key.generate("example.", algorithm.name)
    given = json.dumps([algorithm.name, key.public_key.hex(), key.sign(b"new").hex()])
    done = run("qemu-x86_64", "-cpu", "Nehalem", sys.executable, "-c", SIGN_AND_VERIFY, input=given)
    public, signature = map(bytes.fromhex, done.stdout.split())
    assert verify_message(algorithm.number, public, b"old", signature)

"""Every number of the mode "moves", on which saved models depend, over many games."""

import hashlib

import pins
import pytest
from testkit import PIGS, TURKEY

from turkeypigs_env import GameBatch

# What `digest` gives under ad45d58. The mode uses only arithmetic that all CPUs round alike.
RELEASED = {TURKEY: "c343a66ac1bc28b2", PIGS: "615eb395d7b852da"}


def digest(game):
    everything = hashlib.sha256()
    for name, options in pins.SETUPS.values():
        if name == game:
            batch = GameBatch(game, 32, seed=0, observation="moves", **options)
            batch.reset()
            for _ in range(200):
                everything.update(batch.step(batch.random_actions()).observations)
            everything.update(batch.observe_all())
    return everything.hexdigest()[:16]


@pytest.mark.parametrize("game", RELEASED)
def test_no_number_has_changed(game):
    assert digest(game) == RELEASED[game]

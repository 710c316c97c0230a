"""What `make lint` cannot see of the layout: circles, compiled code, and pickles."""

import graphlib
import pickle
import re

import grimp
import numpy as np
import pytest
from support import ROOT, aec, decisions, run_python

from turkeypigs_env import GameBatch, load_policy
from turkeypigs_env.games import get_game
from turkeypigs_env.players.network import compute_features
from turkeypigs_env.players.pigs import features as pigs_features
from turkeypigs_env.players.turkey import features as turkey_features
from turkeypigs_env.support import cache, memory, pickles

FEATURES = """
import numpy as np, turkeypigs_env as library
from turkeypigs_env.players.network import compute_features
policy = library.load_policy("random", {game!r})
with np.load("decisions.npz") as saved:
    seen, masks = saved["seen"], saved["masks"]
games = policy.determinize(seen, masks, np.zeros(len(seen), np.uint64))
np.save("features.npy", compute_features(policy.setup.game, games, np.arange(len(games)))[0])
"""


def test_no_circle_of_modules_counting_the_packages_own():
    graph = grimp.build_graph("turkeypigs_env", cache_dir=None, exclude_type_checking_imports=True)
    # A replay shows its own review, and an OpenSpiel bot is a spec. Both import when asked.
    graph.remove_import(importer="turkeypigs_env.replays", imported="turkeypigs_env.reviews.page")
    graph.remove_import(
        importer="turkeypigs_env.policies.per_game", imported="turkeypigs_env.openspiel.entrants"
    )
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_the_rules_draw_no_chance(game):
    rules = get_game(game).rules
    assert not {"draw", "shuffle", "draws"} & vars(rules).keys()


def test_a_pickle_of_a_later_format_is_refused(game, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(pickles, "PICKLE_FORMAT", pickles.PICKLE_FORMAT + 1)
        data = pickle.dumps(aec(game))
    with pytest.raises(ValueError, match="newer version"):
        pickle.loads(data)


def test_a_released_batch_opens_where_a_new_one_would_be_refused(game, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10_000)
    monkeypatch.setattr(memory, "_NOT_WORTH_ASKING", 0)
    with pytest.raises(ValueError, match="memory"):
        GameBatch(game, 4)
    stored = ROOT / f"tests/stored/a09fc59/{game}/pickles/batch.pkl"
    assert len(pickle.loads(stored.read_bytes()).state()) == 4


def test_only_the_packages_that_the_cache_watches_hold_compiled_code():
    holders = {
        path.relative_to(ROOT / "turkeypigs_env").parts[0]
        for path in (ROOT / "turkeypigs_env").rglob("*.py")
        if re.search(r"^ *@(jit|inline|vectorised|(atomic_)?kernel)$", path.read_text(), re.M)
    }
    assert holders == set(cache.COMPILED_PACKAGES)


def test_every_reading_of_a_moves_slot_has_one_size():
    assert turkey_features.COOP_MOVE.itemsize == turkey_features.FEED_MOVE.itemsize
    assert (
        turkey_features.COOP_MOVE.fields["preview"] == turkey_features.FEED_MOVE.fields["preview"]
    )
    readings = (pigs_features.PURCHASE, pigs_features.PLACEMENT, pigs_features.WOLF_TARGET)
    assert len({reading.itemsize for reading in readings}) == 1


@pytest.mark.slow
def test_the_named_inputs_are_the_same_uncompiled(game):
    """There a field named like a method of NumPy's records, such as `size`, would be lost."""
    seen, masks = (rows[::9] for rows in decisions(game, 6, 90))
    np.savez("decisions.npz", seen=seen, masks=masks)
    run_python("-c", FEATURES.format(game=game), NUMBA_DISABLE_JIT=1)
    policy = load_policy("random", game)
    games = policy.determinize(seen, masks, np.zeros(len(seen), np.uint64))
    expected = compute_features(policy.setup.game, games, np.arange(len(games)))[0]
    np.testing.assert_allclose(np.load("features.npy"), expected, atol=1e-4)

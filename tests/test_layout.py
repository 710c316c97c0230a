"""What `make lint` cannot see of the layout: circles through packages, aliases, and pickles."""

import graphlib
import importlib
import pickle

import grimp
import numpy as np
import pytest
from support import PIGS, ROOT, aec, decisions, run_python

from turkeypigs_env import GameBatch, load_policy
from turkeypigs_env.aliases import ALIASES
from turkeypigs_env.games import get_game
from turkeypigs_env.players.network import compute_features
from turkeypigs_env.players.pigs import features as pigs_inputs
from turkeypigs_env.players.turkey import features as turkey_inputs
from turkeypigs_env.support import compiled, memory, pickles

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
    graph = grimp.build_graph("turkeypigs_env", cache_dir=None)
    # A replay shows its own review, so it imports that layer, though only when asked.
    graph.remove_import(importer="turkeypigs_env.replays", imported="turkeypigs_env.reviews.page")
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_the_rules_draw_no_chance(game):
    rules = get_game(game).rules
    assert not {"draw", "shuffle", "draws"} & vars(rules).keys()


@pytest.mark.parametrize("old", [old for old in ALIASES if ":" not in old and "ray" not in old])
def test_an_old_path_gives_the_moved_module_itself(old):
    moved = importlib.import_module(f"turkeypigs_env.{ALIASES[old]}".rstrip("."))
    assert importlib.import_module(f"turkeypigs_env.{old}") is moved
    assert moved.__spec__.name == moved.__name__


def test_what_the_released_scripts_reach_through_a_game(game):
    assert get_game(game).heuristic.STYLES["balanced"] == load_policy("heuristic", game).style
    if game == PIGS:
        env = aec(PIGS, seed=1)
        (g,) = env.setup.copy(env._live.games)
        env.setup.game.rules.apply(g, 31), env.step(31)
        assert env.setup.snapshot(g) == env.snapshot()
        assert env.setup.game.features.layout.size == 439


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


@pytest.mark.parametrize("compile_", [compiled.jit, compiled.inline, compiled.kernel])
def test_code_that_the_cache_does_not_watch_cannot_be_compiled(compile_):
    with pytest.raises(RuntimeError, match=r"policies\.loading\.load_policy cannot be compiled"):
        compile_(load_policy)


def test_every_reading_of_a_moves_slot_has_one_size():
    assert turkey_inputs.COOP_MOVE.itemsize == turkey_inputs.FEED_MOVE.itemsize
    assert turkey_inputs.COOP_MOVE.fields["preview"] == turkey_inputs.FEED_MOVE.fields["preview"]
    readings = (pigs_inputs.PURCHASE, pigs_inputs.PLACEMENT, pigs_inputs.WOLF_TARGET)
    assert len({reading.itemsize for reading in readings}) == 1


def test_the_named_inputs_are_the_same_uncompiled(game):
    """There a field named like a method of NumPy's records, such as `size`, would be lost."""
    seen, masks = (rows[::9] for rows in decisions(game, 6, 90))
    np.savez("decisions.npz", seen=seen, masks=masks)
    run_python("-c", FEATURES.format(game=game), NUMBA_DISABLE_JIT=1)
    policy = load_policy("random", game)
    games = policy.determinize(seen, masks, np.zeros(len(seen), np.uint64))
    expected = compute_features(policy.setup.game, games, np.arange(len(games)))[0]
    np.testing.assert_allclose(np.load("features.npy"), expected, atol=1e-4)

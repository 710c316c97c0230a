"""The inputs of the networks that `train` makes, and their compiled form."""

import numpy as np
import pytest
from testkit import TURKEY, cards, decisions, run_python, turkey_position

from turkeypigs_env import GameBatch, load_policy
from turkeypigs_env.games import seeds
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.games.turkey.state import DIET_CARD
from turkeypigs_env.jit import kernel
from turkeypigs_env.players import compute_features, get_players
from turkeypigs_env.players.policy_net import network, pigs_features, turkey_features
from turkeypigs_env.players.policy_net.turkey_features import COOP_MOVE
from turkeypigs_env.policies.tables import Tables

FEATURES = """
import numpy as np, turkeypigs_env as library
from turkeypigs_env.jit import kernel
from turkeypigs_env.players import compute_features
policy = library.load_policy("random", {game!r})
with np.load("decisions.npz") as saved:
    seen, masks = saved["seen"], saved["masks"]
games = policy.determinize(seen, masks, np.zeros(len(seen), np.uint64))
np.save("features.npy", compute_features(policy.setup.game, games, np.arange(len(games)))[0])
"""


def previews(**fields):
    """By action card and model of the others: the win share, and the chance to be eliminated."""
    hands = [cards(beer=4, corn=5), cards(cake=2), cards(sugar=2), cards(beer=1, chocolate=6)]
    position = turkey_position(hands, phase="choose", diet="beer", fat=[3, 0, 0, 3], **fields)
    setup = Setup(TURKEY, {})
    rows, _ = compute_features(setup.game, setup.restore(position), np.arange(1))
    moves = get_players(setup.game).features.unpack(rows)[1][0]
    outcomes = moves.view(COOP_MOVE)[:, 0]["preview"]
    return np.stack([outcomes["win_share"], outcomes["eliminated"]], axis=-1)


def test_the_preview_shows_that_only_a_diet_escapes_the_last_weighing():
    shown = previews(deck=["thanksgiving"])
    assert shown[DIET_CARD].tolist() == [[1, 0], [1, 0]]
    assert shown[:DIET_CARD].tolist() == [[[0, 1], [0, 1]]] * 5


def test_the_preview_does_not_know_the_order_of_the_deck():
    deck = ["beer", "corn", "thanksgiving", "cake", "cake", "beer", "sugar"]
    coops = [cards(sugar=1, corn=1)] * 5
    first, second = (previews(deck=order, coops=coops) for order in (deck, deck[::-1]))
    assert first.any()
    assert first.tolist() == second.tolist()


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


def test_the_compiled_network_gives_numpys_logits(game, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "cache")
    policy, batch = load_policy("pretrained", game), GameBatch(game, 100, seed=0)
    features, (_, net) = get_players(policy.setup.game).features, policy.compiled(True)
    view = features.layout.view
    write = kernel(lambda net, row, logits: network.write_logits(net, view(row), logits))
    step = batch.reset()
    for _ in range(60):
        step = batch.step(policy.act(step.observations, step.action_masks))
    rows, masks = compute_features(policy.setup.game, batch._live.games, np.arange(100))
    logits = np.empty(masks.shape)
    for row, own in zip(rows, logits, strict=True):
        write(net, row, own)
    gaps = (logits - network.run_network(features, policy.weights, rows)[0])[masks == 1]
    assert np.abs(gaps).max() < network.ROUNDING / 2


def test_a_single_game_gets_numpys_moves_and_only_close_calls_go_to_numpy(game):
    policy = load_policy("pretrained(temperature=0.02)", game)
    setup, asked, decide_at = policy.setup, [], policy.decide_at
    policy.decide_at = lambda *arguments: asked.append(1) or decide_at(*arguments)

    def play(is_single):
        asked.clear()
        for seed in range(30):
            tables = Tables(setup.game, setup.deal(seeds.one_stream(seed)), [policy])
            tables.owners[:], tables.is_single = 0, is_single
            tables.play_on()
            yield tables.games.tobytes()

    assert list(play(False)) == list(play(True))
    assert 0 < len(asked) < 100  # Of about 2,000 decisions.

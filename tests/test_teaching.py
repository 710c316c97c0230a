"""What the networks learn from, beyond rewards: the turkey's previews and the pigs' teacher."""

import importlib
import runpy
import sys

import numpy as np
import pytest
from support import PIGS, ROOT, TURKEY, cards, house, pigs_position, turkey_position

from turkeypigs_env import evaluate, load_policy
from turkeypigs_env.games.pigs.state import BLOW, BUY, END_TURN, TILES
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.games.turkey.state import DIET_CARD
from turkeypigs_env.players import get_players
from turkeypigs_env.players.network import compute_features
from turkeypigs_env.players.turkey.features import COOP_MOVE
from turkeypigs_env.policies.trained import NetworkPolicy

pytestmark = pytest.mark.slow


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


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "training")
    return map(importlib.import_module, ("pigs_value_network", "pigs_imitation"))


def test_a_value_network_teaches_the_pigs(scripts):
    values, imitation = scripts
    network, setup = values.fit(400_000, [2, 4], seed=0), Setup(PIGS, {"num_players": 2})

    def win_chances(dice, **fields):
        position = pigs_position(dice, stacks={"brick_door": []}, **fields)
        return imitation.Teacher(network, 1).win_chances(setup.restore(position), np.arange(1))[0]

    # Any purchase ends this game, and only the roof wins it.
    houses = [[house("wood")], [house("straw", roof="straw")]]
    chances = win_chances("wolf window roof door door", houses=houses, phase="build", rolls=3)
    assert chances[BUY + TILES.index("straw_door")] == 0 < chances[END_TURN] < 1
    assert np.isinf(chances[BLOW])
    chances = win_chances("wolf window door roof roof", houses=houses, phase="build", rolls=3)
    assert chances[BUY + TILES.index("straw_roof")] == 1

    pupil = NetworkPolicy(setup, "pupil", imitation.imitate(network, 100_000, 32, [2, 4], 0), 0)
    assert evaluate(PIGS, pupil, "random", 400).win_share > 0.75


@pytest.mark.usefixtures("scripts")
def test_the_recipe_of_pretrained_runs_from_end_to_end(game, monkeypatch, capsys):
    size = 0.0001 if game == TURKEY else 0.002
    monkeypatch.setattr(sys, "argv", ["pretrained.py", game, f"--size={size}"])
    script = runpy.run_path(str(ROOT / "training/pretrained.py"), run_name="__main__")
    assert "5 players, against heuristic" in capsys.readouterr().out
    made = load_policy(script["start"], game).about["recipe"]
    assert made["steps_trained"] >= size * script["STAGES"][game][-1]["steps"]
    assert made["start_recipe"]["seed"] == 0

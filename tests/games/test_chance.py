"""The rules apply given outcomes and list their odds, and the dealer draws at those odds."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats
from testkit import (
    PIGS,
    TABLES,
    TURKEY,
    VARIANTS,
    aec,
    cards,
    house,
    pigs_position,
    turkey_position,
    wander,
)

from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import EPISODES, open_streams
from turkeypigs_env.games.pigs.state import BLOW, BRICK, BUY, DOOR, FACES, TILES, WOLF_FACE
from turkeypigs_env.games.record import NO_CHANCE
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.games.turkey.state import CARD_NAMES, NAME_DIET, THANKSGIVING


def at_chance(name, position, *actions, **options):
    """A record that waits for the chance event to which the actions lead."""
    setup = Setup(name, options)
    games = setup.restore(position)
    for action in actions:
        setup.game.rules.apply_action(games[0], action)
    assert games[0].chance_event != NO_CHANCE
    return setup, games


def listed_odds(game, g):
    probs = np.full(game.state.NUM_OUTCOMES, np.nan)
    game.rules.outcome_probabilities(g, probs)
    return probs


def after(setup, games, *outcomes):
    (g,) = setup.copy(games)
    for outcome in outcomes:
        setup.game.rules.apply_outcome(g, outcome)
    return setup.snapshot(g)


def faces(*names):
    return sum(FACES.index(name) << 2 * die for die, name in enumerate(names))


def turkey_deal(deck):
    position = turkey_position([cards()] * 3, deck=deck)
    return at_chance(TURKEY, position, NAME_DIET, 0, 1, 2, num_players=3)


def pigs_move(dice, action, houses=([], []), **fields):
    return at_chance(PIGS, pigs_position(dice, houses, **fields), action, num_players=2)


def test_a_given_card_is_dealt_wherever_it_lay():
    setup, games = turkey_deal(["cake"] * 5 + ["beer", "thanksgiving", "corn"])
    assert listed_odds(setup.game, games[0]) == pytest.approx(np.array([0, 1, 0, 1, 5, 1]) / 8)
    dealt = after(setup, games, *map(CARD_NAMES.index, ["corn", "beer", "cake", "cake", "cake"]))
    assert dealt["coops"][:3] == [cards(corn=1), cards(beer=1), cards(cake=1)]
    assert (dealt["phase"], sorted(dealt["deck"])) == ("diet", ["cake", "cake", "thanksgiving"])
    assert after(setup, games, THANKSGIVING)["phase"] == "over"


def test_thanksgiving_cannot_come_before_the_bottom_nine():
    setup, games = turkey_deal(["cake"] * 6 + ["beer"] * 3 + ["thanksgiving"])
    assert listed_odds(setup.game, games[0]) == pytest.approx([0, 1 / 3, 0, 0, 2 / 3, 0])


def test_a_given_roll_is_played_and_kept_dice_cannot_change():
    setup, games = pigs_move("wolf roof door door door", 0b11101)
    probs = listed_odds(setup.game, games[0])
    rolls = [faces("wolf", face, "door", "door", "door") for face in FACES]
    assert (probs[rolls].tolist(), probs.sum()) == (
        pytest.approx([1 / 6, 1 / 3, 1 / 3, 1 / 6]),
        pytest.approx(1),
    )
    assert after(setup, games, rolls[WOLF_FACE])["phase"] == "wolf"
    assert after(setup, games, rolls[DOOR])["dice"] == ["wolf"] + ["door"] * 4


def test_a_given_spin_is_played():
    setup, games = pigs_move("wolf wolf door door door", BLOW, [[], [house(windows=(1, 1, 1))]])
    assert listed_odds(setup.game, games[0])[:4] == pytest.approx([3 / 6, 2 / 6, 1 / 6, 0])
    assert after(setup, games, BRICK)["houses"][1] == [house(windows=(1, 1, 0))]


def test_a_given_tile_is_revealed_under_the_one_bought():
    action = BUY + TILES.index("straw_door")
    setup, games = pigs_move(
        "wolf roof window door door", action, stacks={"straw_door": [3, 0, 0, 2]}
    )
    assert listed_odds(setup.game, games[0])[:4] == pytest.approx([2 / 3, 0, 1 / 3, 0])
    revealed = after(setup, games, 2)
    assert revealed["stacks"]["straw_door"] == [2, 0, 0]
    assert revealed["houses"][0] == [house("straw", pots=(3, 0, 0))]


@pytest.mark.parametrize(("name", "players"), TABLES)
def test_a_game_told_its_outcomes_needs_no_stream_and_no_shuffle(name, players):
    options = {"num_players": players, **VARIANTS[name]}
    env, setup = aec(name, players, **options), Setup(name, options)
    game, drawn, told = setup.game, setup.blank(1)[0], setup.blank(1)
    drawn.streams[EPISODES] = seeds.one_stream(players)[0]
    open_streams(drawn)
    game.rules.set_up(drawn), game.rules.set_up(told[0]), game.draws.shuffle_hidden(drawn)
    for action in wander(env):
        while drawn.chance_event != NO_CHANCE:
            probs, outcome = listed_odds(game, told[0]), game.draws.draw_outcome(drawn)
            assert probs.tolist() == pytest.approx(listed_odds(game, drawn).tolist())
            assert (probs.sum(), probs[outcome] > 0) == (pytest.approx(1), True)
            game.rules.apply_outcome(drawn, outcome), game.rules.apply_outcome(told[0], outcome)
        assert setup.snapshot(drawn) == env.snapshot()
        game.rules.mark_legal(told[0])
        seen = setup.encoder.observe_one(told, int(drawn.to_act))["observation"]
        assert seen.tolist() == env.last()[0]["observation"].tolist()
        game.rules.apply_action(drawn, action), game.rules.apply_action(told[0], action)
    assert not told["streams"].any()


@pytest.mark.parametrize(
    "waiting",
    [
        lambda: turkey_deal(["cake"] * 4 + ["beer", "beer", "thanksgiving", "corn"]),
        lambda: pigs_move("door roof door window door", 0b01010),
        lambda: pigs_move("wolf wolf door door door", BLOW),
    ],
    ids=["card", "roll", "spin"],
)
def test_the_draws_follow_the_listed_odds(waiting):
    setup, games = waiting()
    game, g, counts = setup.game, games[0], Counter()
    for _ in range(3000):
        if game.name == TURKEY:
            game.draws.shuffle_hidden(g)
        counts[game.draws.draw_outcome(g)] += 1
    probs = listed_odds(game, g)
    possible = np.flatnonzero(probs)
    assert sorted(counts) == possible.tolist()
    assert (
        stats.chisquare([counts[each] for each in possible], 3000 * probs[possible]).pvalue > 1e-3
    )

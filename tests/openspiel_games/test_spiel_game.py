"""The games in OpenSpiel: its own checks, the same rules and odds as ours, and no secret told."""

import collections
import itertools
import json
import pickle

import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from open_spiel.python.observation import make_observation
from scipy import stats
from testkit import (
    GAMES,
    OPTIONS,
    PIGS,
    TABLES,
    TURKEY,
    VARIANTS,
    advanced,
    aec,
    house,
    legal,
    pigs_position,
    play,
    run_python,
    wander,
)

from turkeypigs_env import convert_observation
from turkeypigs_env.games import get_game
from turkeypigs_env.games.pigs.state import TILE_REVEAL, TILES
from turkeypigs_env.games.turkey.state import CARD_NAMES
from turkeypigs_env.openspiel_games import node
from turkeypigs_env.openspiel_games.adapters import PigsAdapter
from turkeypigs_env.openspiel_games.game import load_game

END = CARD_NAMES.index("thanksgiving")


def decided(state, random):
    while state.is_chance_node():
        outcomes, probs = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(random.choice(outcomes, p=probs))
    return state


def all_that_is_told(state, player):
    tensor = state.observation_tensor(player)
    return state.information_state_string(player), state.observation_string(player), tensor


@pytest.mark.parametrize(("name", "players"), TABLES)
@pytest.mark.parametrize("varied", [False, True])
def test_openspiels_own_checks_pass(name, players, varied):
    short = {"max_turns": 15} if name == PIGS else {}  # Each step serialises all before it.
    game = pyspiel.load_game(f"python_{name}", {"players": players, **short})
    if varied:
        game = load_game(name, num_players=players, **VARIANTS[name], **short)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


def test_they_pass_from_a_position_and_in_another_mode(game):
    position = advanced(aec(game, num_players=3), 22).snapshot()
    started = load_game(game, position=position, observation="compact")
    pyspiel.random_sim_test(started, num_sims=1, serialize=True, verbose=False)
    env, state = aec(game, position=position, num_players=3), started.new_initial_state()
    seen = convert_observation(game, env.last()[0]["observation"], "compact")
    assert state.observation_tensor() == seen.tolist()
    assert state.legal_actions() == legal(env)


def follow_turkeys(start, _events):
    cards = iter([*np.argmax(start["coops"], axis=1), *map(CARD_NAMES.index, start["deck"])])
    return lambda _state: next(cards)


def follow_pigs(start, events):
    tiles = [iter(start["stacks"][tile]) for tile in TILES]
    draws = (event for event in events if event["type"] in ("roll", "blow"))

    def outcome(state):
        if state.node.g.chance_event == TILE_REVEAL:
            return next(tiles[state.node.g.chance_subject])
        return PigsAdapter().next_step(state.node.g, [next(draws)], None)

    return outcome


@pytest.mark.parametrize("name", GAMES)
@settings(max_examples=6)
@given(data=st.data(), seed=st.integers(0, 1000))
def test_a_game_replayed_there_shows_the_same_and_ends_the_same(name, data, seed):
    options = {"num_players": data.draw(st.sampled_from(get_game(name).player_counts))}
    options |= data.draw(OPTIONS[name])
    env, state = aec(name, seed, **options), load_game(name, **options).new_initial_state()
    start = env.snapshot()
    views = [(action, env.agent_selection, *env.last()[0].values()) for action in wander(env, seed)]
    exit_with_parent = {TURKEY: follow_turkeys, PIGS: follow_pigs}[name](start, env.events())
    for action, agent, seen, mask in views:
        while state.is_chance_node():
            state.apply_action(exit_with_parent(state))
        assert f"player_{state.current_player()}" == agent
        assert state.legal_actions_mask() == mask.tolist()
        assert state.observation_tensor() == seen.tolist()
        state.apply_action(action)
    while state.is_chance_node():
        state.apply_action(exit_with_parent(state))
    assert state.is_terminal()
    assert state.returns() == pytest.approx(list(env.rewards.values()))
    assert state.node.setup.snapshot(state.node.g)["result"] == env.snapshot()["result"]


def assert_drawn_at(probs, drawn):
    counts = collections.Counter(drawn)
    assert counts.keys() <= probs.keys()
    expected = [len(drawn) * chance for chance in probs.values()]
    assert stats.chisquare([counts[each] for each in probs], expected).pvalue > 0.001


def test_the_first_card_and_the_first_tile_have_the_librarys_odds():
    env = aec(TURKEY)
    cards = []
    for seed in range(2000):
        env.reset(seed=seed)
        cards.append(np.argmax(env.snapshot()["coops"][0]))
    assert_drawn_at(dict(load_game(TURKEY).new_initial_state().chance_outcomes()), cards)
    pots = {"flowerpots": {"straw_roof": [3, 1, 1, 0]}}
    env, tiles = aec(PIGS, **pots), []
    for seed in range(2000):
        env.reset(seed=seed)
        tiles.append(env.snapshot()["stacks"]["straw_roof"][0])
    assert_drawn_at(dict(load_game(PIGS, **pots).new_initial_state().chance_outcomes()), tiles)


def test_the_end_comes_at_the_librarys_odds():
    env, places = aec(TURKEY), []
    for seed in range(2000):
        env.reset(seed=seed)
        places.append(5 + env.snapshot()["deck"].index("thanksgiving"))
    state, probs, dealt = load_game(TURKEY).new_initial_state(), {}, 0
    while not state.is_terminal():
        if outcomes := dict(state.chance_outcomes()):
            if END in outcomes:
                probs[dealt] = outcomes[END] * (1 - sum(probs.values()))
            dealt += 1
        state.apply_action(min(state.legal_actions(), key=END.__eq__))
    assert_drawn_at(probs, places)


@pytest.mark.parametrize("dice", ["wolf roof window door door", "wolf wolf door door door"])
def test_rolls_and_spins_have_the_librarys_odds(dice):
    position = pigs_position(dice, [[], [house("wood")]])
    env, drawn = aec(PIGS, position=position, num_players=2), []
    action = 0b01011 if 0b01011 in legal(env) else legal(env)[0]
    state = load_game(PIGS, position=position).new_initial_state().child(action)
    for seed in range(2000):
        env.reset(seed=seed, options={"position": position})
        env.step(action)
        event = env.events()[0]
        drawn.append(
            f"spin {event['spin']}" if "spin" in event else "roll " + ", ".join(event["dice"])
        )
    probs = {state.action_to_string(outcome): p for outcome, p in state.chance_outcomes()}
    assert len(probs) > 2
    assert_drawn_at(probs, drawn)


def test_no_secret_choice_is_told_or_resampled():
    random = np.random.default_rng(0)
    start = decided(load_game(TURKEY).new_initial_state(), random)
    start.apply_action(start.legal_actions()[0])
    first = start.current_player()
    states = [start.child(card).child(2) for card in range(6)]
    for player in range(4):
        told = {json.dumps(all_that_is_told(state, player)) for state in states}
        assert len(told) == (6 if player == first else 1)
    player, guesses = states[0].current_player(), []
    for state in states:
        sampler = np.random.default_rng(1).random
        samples = [state.resample_from_infostate(player, sampler) for _ in range(300)]
        assert all(all_that_is_told(s, player) == all_that_is_told(state, player) for s in samples)
        guesses.append([tuple(sample.history()[-2:]) for sample in samples])
    assert all(each == guesses[0] for each in guesses)
    assert set(guesses[0]) == set(itertools.product(range(6), repeat=2))
    assert states[3].resample_from_infostate(first, random.random).history()[-2] == 3


def test_a_positions_secrets_are_not_told_either():
    env = advanced(aec(TURKEY), 1)
    positions = [play(aec(TURKEY, position=env.snapshot()), card) for card in (0, 4)]
    states = [load_game(TURKEY, position=each).new_initial_state() for each in positions]
    player = states[0].current_player()
    assert all_that_is_told(states[0], player) == all_that_is_told(states[1], player)
    samples = [state.resample_from_infostate(player, lambda: 0.5) for state in states]
    assert str(samples[0]) == str(samples[1]) != str(states[0])


def test_the_order_of_the_deck_and_of_buried_tiles_is_left_to_chance():
    turkeys = aec(TURKEY).snapshot()
    pigs = aec(PIGS).snapshot()
    buried = [pigs | {"stacks": pigs["stacks"] | {"wood_door": s}} for s in ([0, 0, 1], [0, 1, 0])]
    deck = turkeys["deck"]
    shuffled = [turkeys, turkeys | {"deck": deck[:20][::-1] + deck[20:-9] + deck[-9:][::-1]}]
    for name, positions in {TURKEY: shuffled, PIGS: buried}.items():
        assert positions[0] != positions[1]
        games = [load_game(name, position=position) for position in positions]
        assert str(games[0]) == str(games[1])
        assert len({game.new_initial_state().node.games.tobytes() for game in games}) == 1


def test_information_states_have_perfect_recall(game):
    random, state = np.random.default_rng(0), load_game(game).new_initial_state()
    told = []
    while not decided(state, random).is_terminal():
        told.append(state.information_state_string(1))
        state.apply_action(random.choice(state.legal_actions()))
    assert len(set(told)) == len(told)
    for earlier, later in itertools.pairwise(told):
        pairs = zip(earlier.split(), later.split(), strict=False)
        assert all(known in ("?", now) for known, now in pairs)


def test_an_observer_has_named_parts(game):
    loaded = load_game(game)
    state = decided(loaded.new_initial_state(), np.random.default_rng(0))
    observer = make_observation(loaded)
    observer.set_from(state, 1)
    parts = np.concatenate([part.ravel() for part in observer.dict.values()])
    assert parts.tolist() == state.observation_tensor(1)


def test_a_game_and_its_states_survive_their_strings_and_pickles(game):
    loaded = load_game(game, num_players=3, **VARIANTS[game])
    state = decided(loaded.new_initial_state(), np.random.default_rng(0))
    state.apply_action(state.legal_actions()[0])
    assert pyspiel.load_game(str(loaded)).setup.options == loaded.setup.options
    assert str(pickle.loads(pickle.dumps(loaded))) == str(loaded)
    copy = pickle.loads(pickle.dumps(state))
    assert (copy.history(), str(copy)) == (state.history(), str(state))
    with pytest.raises(ValueError, match="format 2"):
        node.replayed(2, loaded.setup, None, [])


def test_options_are_parameters():
    game = pyspiel.load_game("python_three_little_pigs(players=2,split_dice=True,max_turns=9)")
    assert game.num_players() == 2
    assert game.setup.options.items() >= {"split_dice": True, "max_turns": 9}.items()
    game = pyspiel.load_game(f"python_{TURKEY}", {"scoring": '{"Beer": [0, 5], "full_set": 3}'})
    assert str(game) == str(load_game(TURKEY, scoring={"beer": [0, 5], "full_set": 3}))


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"players": 2}, "players must be .*3"),
        ({"scoring": "{beer"}, "scoring must be JSON"),
        ({"scoring": '{"bear": [0]}'}, "bear"),
        ({"position": "[]"}, "position"),
        ({"observation": "tiny"}, "tiny"),
    ],
)
def test_bad_parameters_say_why(parameters, reason):
    with pytest.raises(ValueError, match=reason):
        pyspiel.load_game(f"python_{TURKEY}", parameters)


def test_an_impossible_step_is_refused_and_changes_nothing(game):
    state = load_game(game).new_initial_state()
    for step in (-5, 10**6):
        with pytest.raises(ValueError, match="chance_outcomes"):
            state.apply_action(step)
    before = str(decided(state, np.random.default_rng(0))), state.history()
    with pytest.raises(ValueError, match="legal"):
        state.apply_action(get_game(game).wait)
    assert (str(state), state.history()) == before


def test_importing_registers_the_games_and_python_still_exits_cleanly():
    code = "import pyspiel, turkeypigs_env.openspiel; game = pyspiel.load_game('python_{}')"
    assert run_python("-c", f"{code.format(PIGS)}; print(game.num_players())") == "4\n"

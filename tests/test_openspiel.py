"""Our policies in OpenSpiel, and its bots in our arena."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as spiel_policy
from open_spiel.python.algorithms import evaluate_bots, expected_game_score
from open_spiel.python.bots.uniform_random import UniformRandomBot
from testkit import (
    PIGS,
    ROOT,
    TABLES,
    TURKEY,
    VARIANTS,
    advanced,
    aec,
    cards,
    run_python,
    single,
    turkey_position,
    write_files,
)

from turkeypigs_env import PolicyError, evaluate, load_policy, load_replay, per_game
from turkeypigs_env.bots.openspiel import from_openspiel
from turkeypigs_env.openspiel import PlayoutEvaluator, as_bot, as_policy
from turkeypigs_env.openspiel_games.game import load_game


class Witness(pyspiel.Bot):
    def __init__(self, seed, seen):
        super().__init__()
        self.random, self.seen, self.told = np.random.default_rng(seed), seen, {}

    def inform_action(self, state, player, action):
        self.told[state.move_number()] = (player, action)

    def step(self, state):
        steps = [(each.player, each.action) for each in state.full_history()]
        public = enumerate(steps[: len(steps) - len(state.node.secrets)])
        assert self.told == {n: step for n, step in public if step[0] != state.current_player()}
        self.seen.append(state.observation_tensor())
        return self.random.choice(state.legal_actions())


@pytest.mark.parametrize(("name", "players"), TABLES)
@pytest.mark.parametrize("varied", [False, True])
def test_a_bot_in_our_arena_is_shown_the_real_game_from_its_deal(name, players, varied):
    bots, options = [], VARIANTS[name] if varied else {}

    @from_openspiel
    def witness(game, seat, seed):
        assert game.new_initial_state().is_chance_node()
        bots.append([])
        return Witness(seed, bots[-1])

    evaluate(
        name, witness, "random", 2 * players, num_players=players, out="o", replays=10, **options
    )
    really_seen = []
    for path in sorted(Path("o/replays").iterdir()):
        replay = load_replay(path)
        seat, setup = replay.players.index("witness"), replay.setup
        states = setup.stack(replay.states())[:-1]
        rows = np.flatnonzero(states["to_act"] == seat)
        really_seen.append(setup.encoder.observe(states, rows, states["to_act"][rows])[0].tolist())
    assert sorted(bots) == sorted(really_seen)


def test_a_bot_joins_a_game_that_began_at_a_position(game):
    seen = []
    env = single(game, opponents=from_openspiel(lambda _game, _seat, seed: Witness(seed, seen)))
    _, info = env.reset(seed=0, options={"position": advanced(aec(game), 23).snapshot()})
    is_over = False
    while not is_over:
        *_, is_over, _, info = env.step(info["action_mask"].argmax())
    assert len(seen) > 20


def test_a_bot_is_not_shown_the_secret_choices_before_its_own():
    shown = []

    class Spy(pyspiel.Bot):
        def step(self, state):
            shown.extend(card for _, card in state.node.secrets)
            return state.legal_actions()[0]

    evaluate(TURKEY, Spy(), lambda _seen, masks: masks.argmax(axis=-1), 8)
    assert np.bincount(shown) / len(shown) == pytest.approx([1 / 6] * 6, abs=0.1)


def test_a_bot_or_a_policy_is_a_spec_as_it_is(game):
    loaded = load_game(game)
    uniform = evaluate(game, spiel_policy.UniformRandomPolicy(loaded), "heuristic", 20)
    assert uniform.win_share < 0.15
    for ours in (as_bot("heuristic", loaded, seed=0), as_policy("heuristic", loaded)):
        assert evaluate(game, ours, "random", 20).win_share > 0.55


@pytest.mark.slow
def test_a_bot_in_a_file_plays_the_same_in_workers_and_on_the_clock():
    code = "import pyspiel\nfrom turkeypigs_env.openspiel import from_openspiel\n@from_openspiel\n"
    code += "def bot(game, seat, seed):\n    return pyspiel.make_uniform_random_bot(seat, seed)\n"
    write_files({"spiel.py": code})
    ways = [{}, {"workers": 2}, {"move_time": 5}]
    assert len({evaluate(TURKEY, "spiel.py", "random", 40, **way).mean_score for way in ways}) == 1


def test_bad_bots_and_games_say_why():
    with pytest.raises(PolicyError, match="needs from_openspiel"):
        evaluate(TURKEY, UniformRandomBot(0, np.random.RandomState(0)), "random", 4)
    with pytest.raises(ValueError, match="needs from_openspiel"):
        evaluate(TURKEY, pyspiel.make_uniform_random_bot(0, 0), "random", 4)
    with pytest.raises(ValueError, match=r"function of \(game, seat, seed\)"):
        from_openspiel(lambda game: None)
    with pytest.raises(PolicyError, match="Bot nor a policy"):
        evaluate(TURKEY, from_openspiel(lambda game, seat, seed: None), "random", 4)
    with pytest.raises(ValueError, match="must be one of ours"):
        as_bot("random", pyspiel.load_game("kuhn_poker"))
    bot = as_bot("random", load_game(TURKEY))
    with pytest.raises(ValueError, match="another game"):
        bot.step(load_game(PIGS).new_initial_state())
    with pytest.raises(ValueError, match="no player is to act"):
        bot.step(load_game(TURKEY).new_initial_state())


@pytest.mark.parametrize("spec", ["heuristic", "pretrained", "expert(50)"])
def test_a_policy_has_the_same_probabilities_there(game, spec):
    env = advanced(aec(game), 22)
    loaded = load_game(game, position=env.snapshot())
    ours = load_policy(spec, game).probabilities(*env.last()[0].values())
    theirs = as_policy(spec, loaded).action_probabilities(loaded.new_initial_state())
    assert [theirs.get(action, 0) for action in range(len(ours))] == pytest.approx(ours)


def test_our_bots_play_in_both_of_openspiels_loops(game):
    told = []

    @per_game
    class Listener:
        def start(self, seat, num_players, options, seed):
            told.append([seat])

        def observe(self, events):
            told[-1] += events

        def act(self, observation, mask):
            return mask.argmax()

        def finish(self, result):
            told[-1].append("finished")

    loaded = load_game(game, num_players=3)
    bots = [as_bot(spec, loaded, seed=0) for spec in ("search(20)", Listener, "expert(1)")]
    returns = [
        pyspiel.evaluate_bots(loaded.new_initial_state(), bots, 0),
        evaluate_bots.evaluate_bots(loaded.new_initial_state(), bots, np.random.RandomState(0)),
    ]
    assert all(each[1] < 0 for each in returns)
    assert [(each[0], each[-1], len(each) > 30) for each in told] == [(1, "finished", True)] * 2


def test_playouts_have_the_exact_mean_of_their_policy():
    hands = [cards(beer=4, corn=5), cards(cake=2), cards(sugar=2, corn=1)]
    position = turkey_position(hands, phase="choose", diet="beer", fat=[1, 0, 0])
    game = load_game(TURKEY, position=position | {"deck": ["thanksgiving"]})
    state = game.new_initial_state()
    exact = expected_game_score.policy_value(state, [as_policy("random", game)] * 3)
    assert np.ptp(exact) > 0.2
    sampled = PlayoutEvaluator(game, playouts=4000, seed=0).evaluate(state)
    assert sampled == pytest.approx(exact, abs=0.04)


@pytest.mark.slow
def test_ismcts_beats_random(game):
    ismcts = runpy.run_path(str(ROOT / "examples/ismcts_bot.py"))["ismcts"]
    assert evaluate(game, ismcts, "random", 8).win_share > 0.45


@pytest.mark.parametrize("players", [3, 5])
@pytest.mark.slow
def test_a_bot_that_keeps_its_own_state_plays(game, players):
    """OpenSpiel's own one ends the process if its state ever differs from the one it is shown."""
    code = f"""
import pyspiel
from turkeypigs_env import evaluate, openspiel
bot = openspiel.from_openspiel(lambda *given: pyspiel.make_stateful_random_bot(*given))
print(evaluate({game!r}, bot, "heuristic", {players}, num_players={players}).games)
"""
    assert run_python("-c", code) == f"{players}\n"


@pytest.mark.parametrize("mode", ["flat", "moves"])
def test_a_policy_in_single_precision_is_shown_its_own_mode(game, mode):
    made_for, sizes = load_game(game, num_players=3, observation=mode), set()

    class Thirds(spiel_policy.Policy):
        def action_probabilities(self, state, player_id=None):
            sizes.add(len(state.observation_tensor()))
            legal = state.legal_actions()
            return dict.fromkeys(legal, np.float32(1) / np.float32(len(legal)))

    evaluate(game, Thirds(made_for, [0, 1, 2]), "heuristic", 3, num_players=3)
    assert sizes == {made_for.observation_tensor_size()}


def test_our_policy_is_pickled_and_no_network_gets_an_empty_tensor():
    game = load_game(TURKEY, position=turkey_position([cards()] * 3))
    policy, state = as_policy("heuristic", game), game.new_initial_state()
    twin = pickle.loads(pickle.dumps(policy))
    assert twin.action_probabilities(state) == policy.action_probabilities(state)
    for ask in (state.information_state_tensor, game.information_state_tensor_size):
        with pytest.raises(NotImplementedError, match="use observation_tensor"):
            ask()

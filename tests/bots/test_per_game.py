"""Bots with memory, the events that they are told, and recurrent models."""

import json
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from testkit import (
    IDS,
    MODULES,
    PIGS,
    ROOT,
    TINY,
    TURKEY,
    VARIANTS,
    advanced,
    aec,
    cards,
    last_legal,
    pigs_position,
    play,
    random_legal,
    single,
    turkey_position,
    write_files,
)

from turkeypigs_env import (
    PolicyError,
    evaluate,
    load_policy,
    load_replay,
    make_sb3_vec_env,
    per_game,
    train,
)
from turkeypigs_env.cli.main import main

SEATED = []


@per_game
class Diarist:
    def start(self, seat, num_players, options, seed):
        self.seat, self.players, self.options, self.seed = seat, num_players, options, seed
        self.calls, self.events, self.result = "", [], None
        SEATED.append(self)

    def observe(self, events):
        self.calls += "o"
        self.events += events

    def act(self, observation, mask):
        assert (observation.ndim, mask.ndim) == (1, 1)
        self.calls += "a"
        return last_legal(observation, mask)

    def finish(self, result):
        self.calls += "f"
        self.result = result

    def was_called_in_order(self):
        return self.calls == "oa" * self.calls.count("a") + "of"


@pytest.fixture(autouse=True)
def _nobody_is_seated():
    SEATED.clear()


def test_the_turkeys_events():
    hands = [cards(beer=2), cards(), cards(corn=1)]
    env = aec(TURKEY, position=turkey_position(hands), num_players=3)
    play(env, 7, 5, 0)
    assert env.events() == [{"type": "name_diet", "seat": 0, "kind": "beer"}]
    play(env, 1)
    assert env.events()[1:] == [
        {"type": "reveal", "choices": [5, 0, 1]},
        {"type": "diet", "seat": 0, "kind": "beer", "discarded": 2},
        {"type": "eat", "seat": 1, "coop": 0, "cards": cards(sugar=1)},
        {"type": "eat", "seat": 2, "coop": 1, "cards": cards(sugar=1)},
    ]
    assert advanced(env).events()[-1]["type"] == "thanksgiving"


def test_the_pigs_events():
    env = aec(PIGS, position=pigs_position("wolf door door roof window"), num_players=2)
    play(env, 34)
    buy, place, roll = env.events()
    assert buy == {"type": "buy", "seat": 0, "tile": "straw_door", "pots": 0}
    assert place == {"type": "place", "seat": 0, "tile": "straw_door", "house": 0, "new": True}
    assert roll == {"type": "roll", "seat": 1, "kept": [], "dice": env.snapshot()["dice"]}


def test_every_kind_of_event_is_plain_data_and_in_the_manual(game):
    envs = [advanced(aec(game, seed, **VARIANTS[game]), seed=seed) for seed in range(12)]
    events = [event for env in envs for event in env.events()]
    assert json.loads(json.dumps(events)) == events
    manual = (ROOT / "docs/policies.md").read_text()
    for kind, *keys in {(event["type"], *list(event)[1:]) for event in events}:
        assert f"| `{kind}` | {', '.join(f'`{key}`' for key in keys)} |" in manual


def test_events_follow_each_episode_and_are_the_callers_own(game):
    env, whole = aec(game), advanced(aec(game)).events()
    advanced(env, 9).events()[0].clear()
    assert env.events() == whole[: len(env.events())] != []
    env.reset(seed=1)
    assert env.events() == aec(game, 1).events()
    parallel = MODULES[game].parallel_env()
    parallel.reset(seed=1)
    assert parallel.events() == env.events()


def test_asking_for_the_events_again_replays_only_the_new_moves(game, monkeypatch):
    env, replayed = advanced(aec(game), 9), []
    env.events()
    advanced(env, 2)
    kernels = env.setup.game.kernels
    move_one = kernels.move_one
    monkeypatch.setattr(kernels, "move_one", lambda *given: replayed.append(move_one(*given)))
    env.events()
    assert len(replayed) == 2


def test_an_opponent_is_told_all_of_its_game_and_nothing_of_the_next(game):
    env, random = single(game, opponents=Diarist, num_players=5), np.random.default_rng(0)
    for seed in range(3):
        SEATED.clear()
        info, done = env.reset(seed=seed)[1], False
        assert {bot.seat for bot in SEATED} == set(range(5)) - {info["seat"]}
        while not done:
            _, _, done, _, info = env.step(random_legal(info["action_mask"], random))
        for bot in SEATED:
            assert bot.was_called_in_order()
            assert bot.events == env.unwrapped.events()
            assert (bot.players, bot.options) == (5, env.unwrapped.setup.options)
            assert bot.result.scores[info["seat"]] == info["score"]


def test_nothing_that_a_bot_is_told_depends_on_a_secret():
    def told(choice, deck):
        SEATED.clear()
        position = turkey_position([cards()] * 3, phase="choose", diet="corn", deck=deck)
        env = single(TURKEY, opponents=Diarist, num_players=3, seat=0)
        env.reset(seed=0, options={"position": position})
        env.step(choice)
        return [(bot.seed, bot.calls[:2], bot.events[0]["choices"][1:]) for bot in SEATED]

    deck = ["cake"] * 5 + ["beer"] * 5 + ["thanksgiving"]
    assert told(0, deck) == told(3, deck[::-1][1:] + deck[-1:])


def test_the_arena_makes_one_for_each_seat_of_each_game(game):
    result = evaluate(game, Diarist, Diarist, 40)
    assert len({bot.seed for bot in SEATED}) == len(SEATED) == 160
    assert all(bot.was_called_in_order() for bot in SEATED)
    assert result.by_seat == evaluate(game, last_legal, last_legal, 40).by_seat


@pytest.mark.parametrize("mode", ["next_step", "same_step", "sb3"])
def test_many_games_keep_their_bots_apart(mode):
    if mode == "sb3":
        env = make_sb3_vec_env(TURKEY, 6, 0, opponents=[Diarist, "random"])
        env.reset()
    else:
        env = gymnasium.make_vec(IDS[TURKEY], 6, opponents=[Diarist, "random"], autoreset_mode=mode)
        env.reset(seed=0)
    for step in range(80):
        env.step(last_legal(None, env.action_masks()))
        if step == 30:
            env.set_opponents(Diarist)
    finished = [bot for bot in SEATED if bot.result]
    assert len(finished) >= len(SEATED) - 18 > 20
    for bot in finished:
        assert bot.was_called_in_order()
        assert [event["type"] for event in bot.events].count("thanksgiving") == 1


def test_a_pickled_environment_keeps_its_bots_memory():
    env = single(TURKEY, opponents=f"{ROOT}/examples/reading_habits.py:Reader")
    info = env.reset(seed=0)[1]
    for _ in range(6):
        info = env.step(info["action_mask"].argmax())[4]
    twin = pickle.loads(pickle.dumps(env))
    for _ in range(6):
        action = info["action_mask"].argmax()
        info = env.step(action)[4]
        twin.step(action)
    assert twin.unwrapped.snapshot() == env.unwrapped.snapshot()


def test_train_seats_it_at_every_player_count():
    train(TURKEY, steps=1, num_players=[3, 5], league=[(Diarist, 1)], **TINY)
    finished = [bot for bot in SEATED if bot.result]
    assert {bot.players for bot in finished} == {3, 5}
    assert all(len(bot.result.won) == bot.players and bot.was_called_in_order() for bot in finished)


def test_a_resumed_terminal_game_tells_it_the_past(monkeypatch):
    spec = "--against=test_per_game:Diarist"
    for more, typed in ((["--seed=0"], ["sugar", "A", "quit"]), (["--resume"], None)):
        SEATED.clear()
        lines = iter(typed or ["A", "sugar", "beer", "chocolate", "corn", "cake"] * 200)
        monkeypatch.setattr("builtins.input", lambda _, lines=lines: next(lines))
        assert main(["play", "turkey", spec, "--hint=random", *more]) == 0
    whole = [event for _, events in load_replay(f"{TURKEY}.json").scenes() for event in events]
    assert [(len(bot.events), bot.calls[-1]) for bot in SEATED] == [(len(whole), "f")] * 3


BOT = """
from turkeypigs_env import per_game
{}
class Bot:
    observation_mode = "moves"
    def __init__(self, size=0):
        self.size = size
    def act(self, observation, mask):
        assert len(observation) > 177 and self.size == 2
        return mask.argmax()
{}
"""


@pytest.mark.parametrize(
    ("before", "after", "spec"),
    [
        ("@per_game", "", "a.py(size=2)"),
        ("@per_game", "bot = Bot(2)", "a.py"),
        ("", "bot = per_game(lambda: Bot(2))", "a.py"),
        ("", "import functools\nbot = per_game(functools.partial(Bot, 2))", "a.py"),
        ("@per_game", "class Child(Bot): ...", "a.py:Child(size=2)"),
    ],
)
def test_the_ways_to_name_one(before, after, spec):
    write_files({"a.py": BOT.format(before, after)})
    assert evaluate(TURKEY, spec, "random", 4).games == 4


class Undeclared:
    def observe(self, events): ...

    def act(self, _observation, mask):
        return self.memory


@pytest.mark.parametrize(
    ("make", "error", "said"),
    [
        (lambda: per_game(3), ValueError, "takes a class"),
        (lambda: per_game(lambda seen, mask: 0), ValueError, "missing a required argument"),
        (lambda: per_game(type("Idle", (), {})), ValueError, "no method act"),
        (lambda: per_game(lambda: 3), PolicyError, "no `act`"),
        (lambda: type("B", (Diarist,), {"act": lambda *_: 1.0}), PolicyError, "one integer"),
        (lambda: type("B", (Diarist,), {"act": lambda *_: 99}), PolicyError, "99 is illegal"),
        (lambda: type("B", (Diarist,), {"act": lambda *_: 2**70}), PolicyError, "seat 0"),
        (lambda: type("B", (Diarist,), {"finish": lambda *_: 1 / 0}), PolicyError, "ZeroDiv"),
        (lambda: Undeclared, PolicyError, "needs turkeypigs_env.per_game"),
    ],
)
def test_a_slip_says_why(make, error, said):
    with pytest.raises(error, match=said):
        evaluate(TURKEY, make(), "random", 4)


def test_it_cannot_act_away_from_a_table():
    seen = aec(TURKEY).last()[0]
    with pytest.raises(ValueError, match="remembers each game"):
        load_policy(Diarist, TURKEY).act(seen["observation"], seen["action_mask"])


def test_after_a_failed_step_new_bots_take_over():
    class Shaky(Diarist):
        def act(self, observation, mask):
            Path("calm").stat()
            return super().act(observation, mask)

    env = single(TURKEY, opponents=Shaky, seat=0)
    env.reset(seed=0)
    env.step(6)
    with pytest.raises(PolicyError):
        env.step(0)
    Path("calm").touch()
    env.step(0)
    assert [bot.events[0]["type"] for bot in SEATED[3:]] == ["name_diet"] * 3


def test_a_recurrent_model_plays_with_its_state_and_masks():
    model = RecurrentPPO("MlpLstmPolicy", single(PIGS), seed=0, policy_kwargs={"net_arch": [8]})

    @per_game
    class ByHand:
        def __init__(self):
            self.state = (torch.zeros(1, 1, 256),) * 2

        def act(self, observation, mask):
            given = model.policy.obs_to_tensor(observation)[0]
            with torch.no_grad():
                rated, self.state = model.policy.get_distribution(given, self.state, torch.zeros(1))
            return np.where(mask, rated.distribution.logits[0], -np.inf).argmax()

    class Amnesic(ByHand):
        def observe(self, _events):
            self.__init__()

    def moves(spec, name):
        evaluate(PIGS, spec, spec, 4, num_players=2, max_turns=20, out=name, replays=4)
        return [load_replay(path).actions for path in sorted(Path(name).glob("replays/*"))]

    model.save("model")
    saved = moves("model.zip(deterministic=True)", "saved")
    assert saved == moves(ByHand, "by hand") != moves(Amnesic, "amnesic")
    env = single(PIGS, opponents=model, seat=3)
    assert np.array_equal(env.reset(seed=0)[0], env.reset(seed=0)[0])

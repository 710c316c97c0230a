"""The population, and the specs that stand for its halves."""

import pickle
import re
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from testkit import PIGS, ROOT, TABLES, TINY, TURKEY, VARIANTS, decisions, single, tiny_model

from turkeypigs_env import compare, evaluate, load_policy, load_replay, population, train
from turkeypigs_env.cli.main import main
from turkeypigs_env.display.by_game import get_text
from turkeypigs_env.games import seeds
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.specs import policy_for


def everyone(game):
    return population(game) + population(game, "test")


def family_of(spec):
    name = re.sub(r"population\((\w+?)_\w+\)|(\w+).*", r"\1\2", spec)
    return "league" if name == "pretrained" else name


def test_whole_families_are_held_out(game):
    halves = [population(game, split) for split in ("train", "test")]
    assert min(map(len, halves)) >= 10
    assert len(set(everyone(game))) >= 24
    assert not {*map(family_of, halves[0])} & {*map(family_of, halves[1])}


def test_the_manual_gives_each_a_line(game):
    manual = (ROOT / "docs/population.md").read_text()
    names = (re.sub(r"population\((.*)\)", r"\1", spec) for spec in everyone(game))
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_all_finish_their_games_under_other_rules(game, players):
    rules = VARIANTS[game] | ({"max_turns": 300} if game == PIGS else {})
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*trained under other rule options")
        result = evaluate(game, "heuristic", everyone(game), 30, num_players=players, **rules)
    assert result.truncations == 0


def test_no_two_play_alike_and_each_plays_the_same_at_a_table(game):
    setup, moves = Setup(game, {}), Counter()
    games = setup.deal(seeds.derive("test", 0, 200))
    for step in range(20):
        setup.move_at_random(games, np.arange(10 * step, 200))
    every, draws = np.arange(200), seeds.derive("test", 1, 200)
    for spec in everyone(game):
        policy = policy_for(setup, spec)
        actions = policy.decide_at(games, every, draws)
        assert games["legal"][every, actions].all()
        if not policy.has_memory:
            assert (policy.decide(*policy.observe_at(games, every), draws) == actions).mean() > 0.99
        moves[actions.tobytes()] += 1
    assert max(moves.values()) == 1


@pytest.mark.parametrize(
    ("game", "spec"),
    [
        (TURKEY, "population(tracker_habits)"),
        (PIGS, "population(tracker_pace)"),
        (TURKEY, "expert(memory=True, budget=60)"),
    ],
)
def test_memory_matters_and_belongs_to_one_seat_of_one_game(game, spec):
    setup, deals = Setup(game, {}), seeds.derive("test", 0, 6)
    policy = policy_for(setup, spec)

    def play(deals, forgets=False):
        tables = Tables(setup.game, setup.deal(deals), [policy])
        tables.owners[:] = 0
        tables.keep_log(len(deals), setup.max_decisions)
        tables.begin(np.arange(len(deals)))
        while tables.take_turns(0):
            if forgets:
                policy.forget_games()
        return [tables.logged_actions(index) for index in range(len(deals))]

    first = play(deals)
    assert play(deals[::-1]) == first[::-1]
    assert play(deals, forgets=True) != first
    with pytest.raises(ValueError, match="remembers each game"):
        load_policy(spec, game).act(*decisions(game))


def test_memory_works_in_a_bots_own_process():
    spec = "population(tracker_habits)"
    source = f"import turkeypigs_env\nbot = turkeypigs_env.load_policy({spec!r}, {TURKEY!r})\n"
    Path("bot.py").write_text(source)
    here, there = (evaluate(TURKEY, each, games=8).records for each in (spec, "bot.py:bot"))
    assert (here["score"] == there["score"]).all()


def test_the_spec_stands_for_the_training_half(game):
    pool = population(game)
    named = evaluate(game, "random", " Population ", 8)
    assert named == evaluate(game, "random", pool, 8)
    assert named.opponents == "population"
    assert (
        compare(game, "random", "heuristic", "population", 4).matches[0].opponents == "population"
    )
    assert evaluate(game, "random", "population(test)", 4).opponents == "population(test)"
    for keywords in ({"opponents": "population"}, {"table": ["population"] * 3}):
        env = pickle.loads(pickle.dumps(single(game, **keywords)))
        met = {name for seed in range(12) for name in env.reset(seed=seed)[1]["opponents"]}
        assert len(met) > 6
        assert met <= set(pool)


def test_a_half_shares_the_weight_that_it_is_given():
    env = single(TURKEY, opponents=[("population", 3), "random"])
    weights = {policy.name: weight for policy, weight in env.unwrapped.chosen_opponents}
    assert (weights.pop("random"), sum(weights.values())) == pytest.approx((1, 3))


def test_the_callbacks_and_train_take_it():
    from turkeypigs_env.sb3 import ArenaCallback, SelfPlay

    model, arena = tiny_model(TURKEY), ArenaCallback("population", games=4, every=10**6)
    model.learn(1, callback=[SelfPlay("population"), arena])
    seated = {policy.name for policy, _ in model.env.get_attr("chosen_opponents", 0)[0]}
    assert (set(population(TURKEY)) < seated, len(arena.curve)) == (True, 2)
    tiny = TINY | {"verdict_games": 4}
    run = train(TURKEY, league="population", rival="population", steps=1, out="run", **tiny)
    assert [name for name, _ in run.recipe["league"]] == population(TURKEY)
    assert (
        train(TURKEY, out="run", resume=True, verdict_games=4).verdict[0].opponents == "population"
    )


def test_play_draws_each_seat_and_a_resumed_game_goes_on_the_same(monkeypatch):
    def play(path, stops_after=None):
        moves = iter(range(stops_after or 10**6))

        def type_a_move(_prompt):
            if next(moves, None) is None:
                raise EOFError
            replay = load_replay(path)
            g, game = replay.last_state()[0], replay.setup.game
            return get_text(game).commands(g, int(g.legal.argmax()))[0]

        monkeypatch.setattr("builtins.input", type_a_move)
        against = ["population", "population(tracker_habits)", "expert(memory=True, budget=60)"]
        start = ["--seed=1", f"--save={path}", "--against", *against]
        assert (
            main(["play", "turkey", *(["--resume", path] if Path(path).exists() else start)]) == 0
        )
        return load_replay(path)

    whole = play("whole.json")
    assert whole.players[1] in population(TURKEY)
    assert len(play("paused.json", 7).actions) < len(whole.actions)
    assert play("paused.json").actions == whole.actions


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: population(TURKEY, "validation"), "split must be one of 'train', 'test'"),
        (lambda: load_policy("population", TURKEY), "is a pool of opponents"),
        (lambda: load_policy("population(test)", TURKEY), "is a pool of opponents"),
        (lambda: load_policy("population(habit_coup)", TURKEY), "habit_coop"),
        (lambda: load_policy("population(habit_coop)", PIGS), "must be one of"),
    ],
)
def test_bad_names_say_why(call, message):
    with pytest.raises(ValueError, match=message):
        call()

"""`expert`: its values, its search, its files and its training."""

import importlib
import itertools
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from testkit import (
    GAMES,
    OPTIONS,
    PIGS,
    ROOT,
    TURKEY,
    VARIANTS,
    advanced,
    aec,
    cards,
    decisions,
    house,
    pigs_position,
    run_python,
    turkey_position,
    weights_of,
)

from turkeypigs_env import GameBatch, evaluate, load_policy
from turkeypigs_env.cli.main import main
from turkeypigs_env.games import get_game
from turkeypigs_env.games.pigs import dice_probs
from turkeypigs_env.games.pigs.state import BUY, END_TURN, TILES
from turkeypigs_env.games.turkey.state import CHOOSE, DIET_CARD
from turkeypigs_env.jit import kernel
from turkeypigs_env.players import get_players
from turkeypigs_env.players.expert import turkey_choices, turkey_rivals
from turkeypigs_env.support.archives import read_archive

pytestmark = pytest.mark.slow


def values_at(game, position, spec="expert", **options):
    seen, mask = aec(game, position=position, **options).last()[0].values()
    return load_policy(spec, game, **options).action_values(seen, mask)


@pytest.mark.parametrize("name", GAMES)
@given(data=st.data())
def test_values_are_chances_that_agree_with_the_moves_under_any_rules(name, data):
    counts = st.sampled_from(get_game(name).player_counts)
    options = {"num_players": data.draw(counts), **data.draw(OPTIONS[name])}
    seen, masks = (each[::7] for each in decisions(name, 2, 80, **options))
    expert = load_policy("expert(budget=100)", name, **options)
    values, chances = expert.action_values(seen, masks), expert.win_chances(seen)
    assert np.isnan(values).tolist() == (masks == 0).tolist()
    assert chances.shape == (len(seen), options["num_players"])
    assert (chances >= 0).all()
    assert (chances.sum(axis=1) < 1.001).all()
    played = np.nansum(expert.probabilities(seen, masks) * values, axis=1)
    assert played == pytest.approx(chances[:, 0], abs=1e-5)
    assert (played > np.nanmax(values, axis=1) - 0.02).all()


def test_an_answer_depends_on_neither_the_batch_nor_the_seed(game):
    seen, masks = (each[::9] for each in decisions(game, 2, 60, **VARIANTS[game]))
    first, second = (load_policy("expert", game, seed=n, **VARIANTS[game]) for n in (1, 2))
    alone = [second.action_values(*each) for each in zip(seen, masks, strict=True)]
    np.testing.assert_array_equal(first.action_values(seen, masks), alone)
    assert first.win_chances(seen).tolist() == [second.win_chances(row).tolist() for row in seen]
    assert first.win_chances(seen[:0]).shape == (0, 4)


def test_every_seat_may_ask_and_they_agree(game):
    env, expert = advanced(aec(game, seed=3), 23), load_policy("expert", game)
    views = [env.observe(agent) for agent in env.agents]
    chances = [expert.win_chances(view["observation"]) for view in views]
    for seat, own in enumerate(chances):
        assert np.roll(own, seat) == pytest.approx(chances[0], abs=0.06)
    waiting = next(seat for seat, view in enumerate(views) if view["action_mask"][-1])
    assert expert.action_values(*views[waiting].values())[-1] == chances[waiting][0]
    with pytest.raises(ValueError, match=r"shows no game .* in play"):
        expert.win_chances(advanced(env).observe("player_0")["observation"])


def test_a_secret_choice_that_was_made_counts_only_for_its_maker():
    expert, chances = load_policy("expert", TURKEY), {}
    values = expert.action_values(*advanced(aec(TURKEY), 1).last()[0].values())
    for card in (0, DIET_CARD):
        env = advanced(aec(TURKEY), 1)
        env.step(card)
        chances[card] = [expert.win_chances(env.observe(a)["observation"]) for a in env.agents]
        assert chances[card][0][0] == pytest.approx(values[card], abs=0.01)
    assert chances[0][0][0] > chances[DIET_CARD][0][0] + 0.02
    assert chances[0][1].tolist() == chances[DIET_CARD][1].tolist()


def test_only_a_diet_escapes_the_last_weighing():
    hands = [cards(beer=4, corn=5), cards(cake=2), cards(sugar=2), cards(beer=1, chocolate=6)]
    position = turkey_position(hands, phase="choose", diet="beer", fat=[3, 0, 0, 3])
    values = values_at(TURKEY, position | {"deck": ["thanksgiving"]})
    assert values[DIET_CARD] > 0.7
    assert values[:DIET_CARD].max() < 0.2


def test_the_turkey_goes_by_the_scoring_table_and_refuses_another():
    coops = [cards(beer=2), cards(corn=2), cards(sugar=1), cards(sugar=1), cards(sugar=1)]
    position = turkey_position([cards(cake=1)] * 4, phase="choose", diet="sugar", coops=coops)
    for coop, kind in enumerate(["beer", "corn"]):
        scoring = {"beer": [0], "corn": [0], "sugar": [0], "cake": [0, 2], kind: [0, 10, 30]}
        assert np.nanargmax(values_at(TURKEY, position, scoring=scoring)) == coop
    seen, mask = aec(TURKEY, position=position, scoring=scoring).last()[0].values()
    with pytest.raises(ValueError, match="not those of this scoring"):
        load_policy("expert", TURKEY).act(seen, mask)


def test_it_mixes_its_secret_choices():
    seen, masks = decisions(TURKEY, 6, 30)
    secret = masks[:, DIET_CARD] == 1
    chances = load_policy("expert(200)", TURKEY).probabilities(seen[secret], masks[secret])
    assert 0.4 < chances.max(axis=1).mean() < 0.9


@pytest.mark.parametrize("spec", ["expert(1)", "expert(3000)"])
def test_the_pigs_know_what_ends_the_game(spec):
    houses = [[house("wood")], [house("straw", roof="straw")]]
    fields = {"houses": houses, "stacks": {"brick_door": []}, "phase": "build", "rolls": 3}
    position = pigs_position("wolf door door roof roof", **fields)
    values = values_at(PIGS, position, spec, num_players=2)
    assert values[BUY + TILES.index("straw_roof")] == 1 > values[END_TURN] > 0
    position = pigs_position("wolf door door roof window", **fields)
    assert values_at(PIGS, position, spec, num_players=2)[BUY + TILES.index("straw_door")] == 0


def test_a_keep_is_worth_the_mean_of_what_follows_it():
    position = pigs_position("roof roof window door door", [[house("wood")], []], rolls=2)
    seen, mask = aec(PIGS, position=position, num_players=2).last()[0].values()
    expert, keep = load_policy("expert(1)", PIGS), 0b00011
    batch = GameBatch.from_observations(PIGS, seen, samples=4000, seed=0)
    after = expert.win_chances(batch.step(np.full(4000, keep)).observations)[:, 0]
    assert after.std() > 0.03
    assert expert.action_values(seen, mask)[keep] == pytest.approx(after.mean(), abs=0.01)


def test_the_rollers_table_is_the_one_solved_alone_and_the_others_follow_it():
    own = np.random.default_rng(0).random(len(dice_probs.OUTCOMES), np.float32)
    tables, alone = (
        np.zeros((2, *dice_probs.GRID_SHAPE), np.float32),
        np.zeros(dice_probs.GRID_SHAPE),
    )
    dice_probs.solve_for_all(np.array([1 - own, own]), np.array([0.7, 0.3]), 1, 3, tables)
    dice_probs.solve(own, 0.3, 3, alone)
    used = np.s_[: dice_probs.WOLF_ROW, : dice_probs.NUM_COLUMNS]
    assert tables[1][used] == pytest.approx(alone[used], abs=1e-6)
    assert tables[0][used] == pytest.approx(1 - alone[used], abs=1e-6)


def test_it_beats_the_heuristic_under_other_rules(game):
    games = {TURKEY: 400, PIGS: 1600}[game]
    assert evaluate(game, "expert(1)", "heuristic", games, **VARIANTS[game]).interval[0] > 0.25


def test_the_turkey_does_not_count_on_rivals_who_solve_the_round():
    assert evaluate(TURKEY, "expert(100)", "heuristic", 400).win_share > 0.39


def test_memory_pays_against_a_habit():
    specs = "expert(100)", "expert(100, memory=True)"
    results = [evaluate(TURKEY, spec, "population(cycle_swing)", 400) for spec in specs]
    assert results[1].win_share > results[0].win_share + 0.03


def test_the_pigs_accept_memory_and_play_the_same():
    seen = decisions(PIGS, 4, 10)
    plain, remembering = (load_policy(s, PIGS) for s in ("expert(1)", "expert(1, memory=True)"))
    assert (plain.act(*seen) == remembering.act(*seen)).all()


def test_only_the_reveal_of_its_last_choice_is_evidence():
    """A policy that gives hints is asked in some rounds only, and twice in others."""
    expert = load_policy("expert(1, memory=True)", TURKEY)

    def evidence_after(rounds):
        games, first = expert.setup.deal(np.ones(1, np.uint64)), np.zeros(1, np.int64)
        expert.forget_games()
        for round_ in range(max(rounds) + 1):
            while (games["phase"][0], games["to_act"][0]) != (CHOOSE, 0):
                expert.setup.move_at_random(games, first)
            for _ in range(rounds.count(round_)):
                expert.decide_at(games, first, np.zeros(1, np.uint64))
            with expert.notes_at([(0, 0)]) as notes:
                evidence = notes["evidence"]
            expert.setup.move_at_random(games, first)
        return evidence

    assert evidence_after([0, 1])[0, 1:4].all()
    assert (evidence_after([0, 0, 1, 1]) == evidence_after([0, 1])).all()
    assert not any(evidence_after([0, later]).any() for later in (2, 4, 5))


def test_luck_is_not_measured_by_odds_that_memory_has_changed():
    plain, remembering = (load_policy(s, TURKEY) for s in ("expert", "expert(memory=True)"))
    assert (plain.has_exact_probabilities, remembering.has_exact_probabilities) == (True, False)
    spec = "expert(60, memory=True)"
    real, adjusted = (evaluate(TURKEY, spec, games=8, adjust_luck=on) for on in (False, True))
    assert adjusted.win_share + adjusted.luck == pytest.approx(real.win_share)


UNCOMPILED = """
import numpy as np, testkit, turkeypigs_env
game = {game!r}
seen, masks = (each[::20] for each in testkit.decisions(game, 1, 60, **testkit.VARIANTS[game]))
expert = turkeypigs_env.load_policy("expert(60)", game, **testkit.VARIANTS[game])
np.save("values.npy", expert.action_values(seen, masks))
"""


def test_it_gives_the_same_values_uncompiled(game):
    run_python("-c", UNCOMPILED.format(game=game), NUMBA_DISABLE_JIT=1)
    uncompiled = np.load("values.npy")
    exec(UNCOMPILED.format(game=game), {})
    np.testing.assert_allclose(np.load("values.npy"), uncompiled, atol=1e-4)


def test_it_plays_and_hints_in_the_terminal_without_torch(monkeypatch, capsys):
    answers = iter(["hint", "quit"])
    monkeypatch.setattr("builtins.input", lambda _prompt: next(answers))
    arguments = ["--against=expert", "--hint=expert", "--seat=2", "--seed=1"]
    assert main(["play", "turkey", *arguments]) == 0
    assert "expert would " in capsys.readouterr().out
    code = "import sys, turkeypigs_env as t; t.evaluate('happy_turkey_day', 'expert(1)', games=4)"
    assert run_python("-c", f"{code}; print('torch' in sys.modules)") == "False\n"


def test_bad_settings_and_weights_say_why(script):
    save_weights = script.save_weights
    game, weights = get_game(TURKEY), load_policy("expert", TURKEY).weights
    save_weights(Path("short.npz"), game, dict(itertools.islice(weights.items(), 3)), None)
    save_weights(Path("nan.npz"), game, {n: a * np.float32("nan") for n, a in weights.items()}, {})
    for settings, reason in {
        "budget=0": "budget must be",
        "memory=2": "memory must be",
        "weights=3": "weights must be",
        "weights='short.npz'": "does not hold the layers",
        "weights='nan.npz'": "not finite",
        f"weights='{weights_of(PIGS, '_expert')}'": "was made for .*three_little_pigs",
        f"weights='{weights_of(TURKEY)}'": "is a policy file",
    }.items():
        with pytest.raises(ValueError, match=reason):
            load_policy(f"expert({settings})", TURKEY)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "training")
    return importlib.import_module("train_expert")


def test_the_shipped_weights_are_small_and_from_the_scripts_recipe(game, script):
    path = weights_of(game, "_expert")
    assert path.stat().st_size < 3_000_000
    assert (
        read_archive(path, "value network", 1)[0]["recipe"].items() > script.RECIPES[game].items()
    )


def test_torch_and_the_compiled_networks_agree(game, script):
    shapes, weights = (
        get_players(get_game(game)).expert.networks,
        load_policy("expert", game).weights,
    )
    trainers = [script.Trainer(shape, 1) for shape in shapes]
    for trainer in trainers:
        names = trainer.network.keys()
        trainer.network.load_state_dict(
            {n: torch.tensor(weights[f"{trainer.name}.{n}"]) for n in names}
        )
    played = script.play(get_game(game), trainers, 0.5, np.random.default_rng(0))
    for trainer, samples in zip(trainers, played, strict=False):
        items, whole = trainer.network.score(
            *(torch.tensor(samples[f]) for f in ("inputs", "count"))
        )
        if trainer.name == "value":
            items = torch.cat([items, whole[:, None]], 1).softmax(1)
            assert samples["targets"].sum(axis=1) == pytest.approx(1, abs=1e-3)
        np.testing.assert_allclose(items.detach(), samples["outputs"], atol=1e-3)


@pytest.mark.usefixtures("script")
def test_torch_and_the_compiled_model_of_rivals_agree(monkeypatch):
    trainer, shipped = importlib.import_module("train_rivals"), weights_of(TURKEY, "_rivals")
    about, weights = read_archive(shipped, "model of rivals", 0)
    assert about["recipe"] == trainer.RECIPE
    network = trainer.Network(turkey_rivals.RIVALS)
    network.load_state_dict({n: torch.tensor(weights[f"rivals.{n}"]) for n in network})

    @kernel
    def read(games, net, notes, strategies):
        round_ = turkey_choices.new_round()
        turkey_rivals.take_notes(games[0], net, notes[0])
        turkey_choices.guess(games[0], net, round_)
        turkey_rivals.expect(games[0], net, notes[0], round_)
        for seat, card in np.ndindex(strategies.shape):
            strategies[seat, card] = round_.strategies[seat, card]

    rival_games, expected = importlib.import_module("rival_games"), []
    net, notes = load_policy("expert", TURKEY).packed_weights(), np.zeros(1, turkey_rivals.NOTES)
    describe = rival_games.describe_rivals

    def describe_and_read(games, *arguments):
        describe(games, *arguments)
        if len(games):
            expected.append(np.zeros((5, 6)))
            read(games, net, notes, expected[-1])

    monkeypatch.setattr(rival_games, "describe_rivals", describe_and_read)
    played = rival_games.play_games(1, np.random.default_rng(0))
    rounds = zip(expected, played.cards[0], strict=False)
    surprise = -np.log([odds[1 + np.arange(len(cards)), cards] for odds, cards in rounds]).mean()
    with_memory = trainer.losses(network, *map(torch.from_numpy, played))[1]
    assert surprise == pytest.approx(with_memory.item(), abs=0.005)

    monkeypatch.setattr(rival_games, "describe_rivals", describe)
    monkeypatch.setattr(trainer, "GAMES_A_SET", 64)
    monkeypatch.setattr(sys, "argv", ["train_rivals.py", "--sets=1", "--steps=3", "--out=new.npz"])
    trainer.main()
    assert read_archive("new.npz", "model of rivals", 0)[1].keys() == weights.keys()


def test_training_learns_from_nothing_and_resumes(game, script, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["train_expert.py", game, "--games=1000", "--out=run"])
    monkeypatch.setattr(script, "CHECKPOINT_SECONDS", 0)
    play, rounds = script.play, []

    def play_and_stop_once(*arguments):
        rounds.append(1)
        if len(rounds) == 3:
            raise KeyboardInterrupt
        return play(*arguments)

    monkeypatch.setattr(script, "play", play_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        script.main()
    script.main()
    assert len(rounds) == 8 + 1
    floor = {TURKEY: 0.35, PIGS: 0.7}[game]  # With untrained weights, it wins 0.23 and 0.56.
    assert evaluate(game, "expert(100, 'run/weights.npz')", "random", 200).win_share > floor
    monkeypatch.setattr(sys, "argv", ["train_expert.py", game, "--games=9", "--out=run"])
    with pytest.raises(SystemExit, match="holds another run"):
        script.main()

import itertools
import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from testkit import (
    GAMES,
    PIGS,
    TABLES,
    TURKEY,
    VARIANTS,
    aec,
    decisions,
    house,
    last_legal,
    pigs_position,
    weights_of,
)

from turkeypigs_env import evaluate, load_policy, observation_parts, one_at_a_time
from turkeypigs_env.games import get_game, seeds
from turkeypigs_env.games.pigs import dice_probs
from turkeypigs_env.games.pigs.state import DIE_FACES, WOLF_FACE
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players import get_players
from turkeypigs_env.policies.scripted import HeuristicPolicy
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.specs import policy_for
from turkeypigs_env.support.archives import read_archive, write_archive

BUILT_IN = ["random", "heuristic", "heuristic(style='cautious')", "search(budget=24)", "pretrained"]
BUILT_IN += ["expert(budget=60)"]
other_rules = pytest.mark.filterwarnings("ignore:pretrained was trained under other")


@other_rules
@pytest.mark.parametrize("spec", BUILT_IN)
@pytest.mark.parametrize(("name", "players"), TABLES)
def test_built_in_policies_play_legally_and_repeatably(name, players, spec):
    options = {"num_players": players} | (VARIANTS[name] if players % 2 else {})
    seen, masks = decisions(name, 6, 70, **options)
    policy = load_policy(spec, name, seed=0, **options)
    actions = policy.act(seen, masks)
    assert masks[np.arange(len(masks)), actions].all()
    policy.reset(0)
    assert policy.act(seen, masks).tolist() == actions.tolist()
    chances = policy.probabilities(seen[:50], masks[:50])
    assert chances.sum(axis=1) == pytest.approx(1)
    assert not chances[masks[:50] == 0].any()
    assert type(policy.act(seen[0], masks[0].astype(bool))) is int


@other_rules
@pytest.mark.parametrize("spec", ["random", "heuristic", "pretrained"])
@pytest.mark.parametrize("varied", [False, True])
def test_the_fast_path_at_tables_plays_what_the_observation_alone_gives(game, spec, varied):
    setup = Setup(game, VARIANTS[game] if varied else {})
    policy = policy_for(setup, spec)
    fast, slow = (
        Tables(setup.game, setup.deal(seeds.batch_streams(0, 60)), [policy]) for _ in "ab"
    )
    fast.owners[:] = slow.owners[:] = 0
    fast.play_on()
    while len((turns := slow.turns_of(0))[0]):
        chosen, draws = turns
        seen = setup.encoder.observe(slow.games, chosen, slow.games["to_act"][chosen])
        slow.move(chosen, policy.decide(*seen, draws))
    assert list(map(setup.snapshot, fast.games)) == list(map(setup.snapshot, slow.games))


@pytest.mark.parametrize("spec", BUILT_IN)
def test_a_waiting_seat_waits_and_a_narrower_mask_is_obeyed(game, spec):
    env, policy = aec(game, 1), load_policy(spec, game, seed=0)
    assert policy.act(*env.observe("player_2").values()) == get_game(game).wait
    seen, mask = env.last()[0].values()
    for action in np.flatnonzero(mask):
        assert policy.act(seen, np.arange(len(mask)) == action) == action


def test_wrong_input_is_refused_before_compiled_code_sees_it(game):
    policy, (seen, mask) = load_policy("heuristic", game), aec(game).last()[0].values()
    other = aec(next(name for name in GAMES if name != game)).last()[0]["observation"]
    for arguments, reason in [
        ((other, mask), f"observation of {game}_v0"),
        ((seen, mask[:-1]), "action_mask must be"),
        ((seen, mask * 0), "allows no action"),
        ((seen * 0, mask), "shows no decision"),
    ]:
        with pytest.raises(ValueError, match=reason):
            policy.act(*arguments)


def test_observations_changed_at_random_never_crash_a_policy(game):
    seen, masks = decisions(game, 10, 60)
    high, random = get_game(game).observation.high, np.random.default_rng(0)
    changed = np.where(
        random.random(seen.shape) < 0.01, high * random.integers(2, size=seen.shape), seen
    )
    answers = []
    for policy, row in itertools.product(
        [load_policy(s, game) for s in BUILT_IN[3:]], range(len(seen))
    ):
        try:
            answers.append(masks[row, policy.act(changed[row], masks[row])])
        except ValueError:
            continue
    assert len(answers) > 100
    assert all(answers)


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("serch", "did you mean 'search'"),
        ("search(budgett=1)", "did you mean 'budget'"),
        ("search(budget=0)", "budget must be"),
        ("search(budget=1, budget=2)", "cannot read the settings"),
        ("search(budget=1+f())", "cannot read the settings"),
        ("heuristic(bold)", "'cautious', 'greedy'"),
        ("random(1)", "cannot read the settings"),
        ("no_such_module:policy", "No module named"),
        ("testkit:nothing", "no attribute"),
        (7, "is no policy"),
    ],
)
def test_a_bad_spec_says_why(spec, reason):
    with pytest.raises(ValueError, match=reason):
        load_policy(spec, TURKEY)


class Mine:
    def __init__(self, from_end=True):
        self.from_end = from_end

    def act(self, observation, mask):
        return last_legal(observation, mask) if self.from_end else mask.argmax(axis=-1)


def test_every_kind_of_own_policy(game):
    seen, masks = decisions(game, 4, 10)
    one = one_at_a_time(lambda _, mask: np.flatnonzero(mask)[-1])
    for spec in (Mine(), Mine, last_legal, one, "testkit:last_legal", "test_policies:Mine"):
        assert load_policy(spec, game).act(seen, masks).tolist() == last_legal(seen, masks).tolist()
    first = load_policy("test_policies:Mine(from_end=False)", game)
    assert first.act(seen[0], masks[0]) == masks[0].argmax()
    with pytest.raises(ValueError, match="one_at_a_time"):
        load_policy(lambda _, mask: np.flatnonzero(mask)[0], game).act(seen, masks)


def test_the_styles_differ_and_the_turkey_mixes(game):
    seen, masks = decisions(game)
    styles = get_players(get_game(game)).styles
    chances = [load_policy(f"heuristic({s})", game).probabilities(seen, masks) for s in styles]
    for first, second in itertools.combinations(chances, 2):
        assert np.abs(first - second).sum(axis=1).mean() / 2 > 0.03
    if game == TURKEY:
        assert (chances[0][masks[:, 0] == 1].max(axis=1) < 0.9).mean() > 0.3


def test_the_dice_odds_match_plain_enumeration():
    values = np.random.default_rng(0).random(len(dice_probs.OUTCOMES)).astype(np.float32)
    by_counts = dict(zip(map(tuple, dice_probs.OUTCOMES.tolist()), values, strict=True))

    @cache
    def after_keep(kept, rerolls):
        faces = [
            DIE_FACES[die].tolist() if face is None else [face] for die, face in enumerate(kept)
        ]
        return np.mean([best(dice, rerolls - 1) for dice in itertools.product(*faces)])

    def keeps(dice):
        options = [[face] if face == WOLF_FACE else [None, face] for face in dice]
        return itertools.product(*options)

    @cache
    def best(dice, rerolls):
        if dice.count(WOLF_FACE) > 1:
            return 0.4
        if not rerolls:
            return by_counts[tuple(dice.count(part) for part in range(3))]
        return max(after_keep(kept, rerolls) for kept in keeps(dice))

    for rerolls, dice in itertools.product((1, 2), [(3, 0, 1, 2, 2), (1, 1, 2, 0, 1)]):
        table = np.zeros(dice_probs.GRID_SHAPE, np.float32)
        dice_probs.solve(values, 0.4, rerolls, table)
        for kept in list(keeps(dice))[:-1]:
            bits = sum(1 << die for die, face in enumerate(kept) if face is not None)
            assert table[dice_probs.entry(np.array(dice), bits)] == pytest.approx(
                after_keep(kept, rerolls), abs=1e-5
            )


@pytest.mark.parametrize("spec", ["heuristic", "search", "pretrained"])
@pytest.mark.parametrize("ahead", [True, False])
def test_a_pig_ends_the_game_only_to_win_it(spec, ahead):
    houses = [[house("brick", (0, 0, 2), "brick")], []][:: 1 if ahead else -1]
    stacks = {"straw_roof": [], "straw_window": [0, 0], "wood_door": [0, 0], "wood_window": [0, 0]}
    position = pigs_position("wolf roof window door door", houses, stacks, phase="build", rolls=3)
    seen = aec(PIGS, position=position, num_players=2).last()[0]
    assert load_policy(spec, PIGS, num_players=2, seed=0).act(*seen.values()) == (
        34 if ahead else 31
    )


@pytest.mark.parametrize(("name", "players"), TABLES)
@pytest.mark.slow
def test_each_player_beats_the_one_below(name, players):
    for policy, opponents, games in [
        ("heuristic", "random", 400),
        ("pretrained", "heuristic", 10_000),
    ]:
        result = evaluate(name, policy, opponents, games, num_players=players)
        assert result.interval[0] > result.par


def test_pretrained_policies_are_small_and_say_how_they_were_made(game):
    assert sum(weights_of(name).stat().st_size for name in GAMES) <= 5_000_000
    about = load_policy("pretrained", game).about
    assert about["environment"] == f"{game}_v0"
    assert about["players"] == list(get_game(game).player_counts)
    assert about["options"] == Setup(game, {}).options
    league = json.dumps(about["recipe"]["league"])
    assert "heuristic" in league
    assert "maverick" not in league
    assert "search" not in league
    with pytest.warns(UserWarning, match=f"other rule options \\({next(iter(VARIANTS[game]))}"):
        load_policy("pretrained", game, **VARIANTS[game])


def test_saved_policies_that_do_not_fit_are_refused_by_name():
    path = weights_of(TURKEY)
    with pytest.raises(ValueError, match=f"made for {TURKEY}_v0, not {PIGS}_v0"):
        load_policy(path, PIGS)
    with pytest.raises(ValueError, match=f"made for {TURKEY}_v0"):
        load_policy(load_policy("heuristic", TURKEY), PIGS)
    about, weights = read_archive(path, "policy", 0)
    for changes, arrays, reason in [
        ({"environment": f"{TURKEY}_v1"}, weights, "made for happy_turkey_day_v1"),
        ({"format": 1}, weights, "newer version"),
        ({}, {**weights, "slot.bias": weights["slot.bias"][1:]}, "layers"),
        ({}, {**weights, "slot.bias": np.array([print])}, "damaged"),
    ]:
        write_archive("changed.npz", about | changes, arrays)
        with pytest.raises(ValueError, match=reason):
            load_policy("changed.npz", TURKEY)
    Path("cut.npz").write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ValueError, match="damaged"):
        load_policy("cut.npz", TURKEY)


def test_random_is_uniform(game):
    seen, mask = aec(game).last()[0].values()
    actions = load_policy("random", game, seed=0).act(
        np.tile(seen, (9000, 1)), np.tile(mask, (9000, 1))
    )
    assert np.bincount(actions, minlength=len(mask)) / 9000 == pytest.approx(
        mask / mask.sum(), abs=0.015
    )


@pytest.mark.parametrize("points", [30, -30])
def test_the_heuristic_minds_most(points):
    scoring, unaware = {"most": {"cake": points}}, load_policy("heuristic", TURKEY, seed=0)
    assert evaluate(TURKEY, "heuristic", unaware.act, 800, scoring=scoring).interval[0] > 0.27


@pytest.mark.parametrize(
    "row", [[0, 10, 20, 30, 40, 50, 60], [1, 0, -2], [0, 0, 1, *[1] * 4, 1000]]
)
def test_observation_parts_gives_the_points_of_the_scoring(row):
    scoring = dict.fromkeys(("sugar", "beer", "chocolate", "corn", "cake"), row)
    seen, _ = decisions(TURKEY, 20, 60, scoring=scoring)
    parts = observation_parts(TURKEY, seen, scoring=scoring)
    hands = parts["hands"][:, :4].astype(int)
    points = np.take(row, hands, mode="clip")
    assert np.array_equal(parts["points"][:, :4], points.sum(axis=2))
    picking = parts["phase"][:, 2] == 1
    gains = np.take(row, hands[:, 0] + 1, mode="clip") - points[:, 0]
    assert np.array_equal(parts["kind_gain"][picking], gains[picking])
    assert points.max() == max(row)
    one = observation_parts(TURKEY, seen[-1], scoring=scoring)
    assert np.array_equal(one["points"], parts["points"][-1])


def test_a_subclass_of_a_scripted_policy_plays_its_own_moves_at_tables(game):
    class AtRandom(HeuristicPolicy):
        def action_weights(self, observations, masks, draws):
            return masks.astype(np.float64)

    policy = AtRandom(Setup(game, {}), "at random")
    assert evaluate(game, policy, "heuristic", 200).win_share < 0.1

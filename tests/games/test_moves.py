"""Every interface gives the same observations in each mode, and the facts of "moves" are true."""

import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from testkit import (
    IDS,
    MODULES,
    OPTIONS,
    PIGS,
    TABLES,
    TURKEY,
    VARIANTS,
    aec,
    cards,
    decisions,
    house,
    last_legal,
    pigs_position,
    random_legal,
    turkey_position,
    wander,
)

from turkeypigs_env import (
    GameBatch,
    convert_observation,
    evaluate,
    load_policy,
    make_sb3_vec_env,
    observation_parts,
    observation_slices,
)

in_each_mode = pytest.mark.parametrize("mode", ["moves", "compact"])


def facts(game, env, seat=None, **options):
    agent = env.agent_selection if seat is None else env.possible_agents[seat]
    return observation_parts(game, env.observe(agent), "moves", **options)


@in_each_mode
@pytest.mark.parametrize(("game", "players"), TABLES)
@given(data=st.data(), seed=st.integers(0, 1000))
def test_every_seats_facts_follow_from_its_flat_observation(game, players, mode, data, seed):
    options = data.draw(OPTIONS[game]) | {"num_players": players}
    flat, moves = aec(game, seed, **options), aec(game, seed, observation=mode, **options)

    def check():
        seen, expected = (
            np.array([env.observe(agent)["observation"] for agent in env.possible_agents])
            for env in (flat, moves)
        )
        assert np.array_equal(convert_observation(game, seen, mode, **options), expected)
        space = moves.observation_space(moves.possible_agents[0])["observation"]
        assert ((space.low <= expected) & (expected <= space.high)).all()

    for action in wander(flat, seed):
        check()
        moves.step(action)
    check()


def first_observations(game, **keywords):
    parallel = MODULES[game].parallel_env(**keywords).reset(seed=3)[0]
    batch = GameBatch(game, 4, seed=3, **keywords)
    return [
        next(iter(parallel.values()))["observation"],
        gymnasium.make(IDS[game], **keywords).reset(seed=3)[0],
        gymnasium.make_vec(IDS[game], 4, **keywords).reset(seed=3)[0],
        make_sb3_vec_env(game, 4, seed=3, **keywords).reset(),
        batch.reset().observations,
        batch.observe_all()[:, 1],
    ]


@in_each_mode
def test_every_interface_takes_the_mode(game, mode):
    pairs = zip(first_observations(game), first_observations(game, observation=mode), strict=True)
    for flat, moves in pairs:
        assert moves.dtype == (np.float32 if mode == "moves" else np.uint8)
        assert np.array_equal(convert_observation(game, flat, mode), moves)


@in_each_mode
def test_a_pickled_batch_keeps_its_mode_to_the_last_observation(game, mode):
    flat, moves = GameBatch(game, 8, seed=0), GameBatch(game, 8, seed=0, observation=mode)
    step, _ = flat.reset(), moves.reset()
    moves, random = pickle.loads(pickle.dumps(moves)), np.random.default_rng(0)
    while not step.terminated.any():
        actions = random_legal(step.action_masks, random)
        step, twin = flat.step(actions), moves.step(actions)
    assert np.array_equal(convert_observation(game, step.observations, mode), twin.observations)
    assert twin.final_observations.shape[-1] == twin.observations.shape[-1]


@in_each_mode
def test_the_parts_fill_the_observation(game, mode):
    slices = list(observation_slices(game, mode=mode).values())
    size = GameBatch(game, 1, observation=mode).reset().observations.shape[1]
    assert [0, *(at.stop for at in slices)] == [*(at.start for at in slices), size]


def test_a_wrong_mode_is_named(game):
    moves = GameBatch(game, 2, observation="moves").reset()
    with pytest.raises(ValueError, match=r"observation.*moves"):
        GameBatch(game, 2, observation="move")
    with pytest.raises(ValueError, match="that is the mode 'moves', and this takes 'flat'"):
        load_policy("heuristic", game).act(moves.observations, moves.action_masks)
    with pytest.raises(ValueError, match="that is the mode 'moves', and this takes 'flat'"):
        convert_observation(game, moves.observations, "moves")


def test_a_bot_asks_for_the_mode_and_its_policy_still_takes_flat_observations(game):
    class Bot:
        observation_mode = "moves"

        def act(self, observation, mask):
            self.seen = observation
            return last_legal(observation, mask)

    bot, (flat, masks) = Bot(), decisions(game, 4, 4, **VARIANTS[game])
    load_policy(bot, game, **VARIANTS[game]).act(flat, masks)
    assert np.array_equal(bot.seen, convert_observation(game, flat, "moves", **VARIANTS[game]))
    played, plain = (evaluate(game, each, games=8) for each in (bot, last_legal))
    assert played.mean_score == plain.mean_score
    assert bot.seen.shape[1] == convert_observation(game, flat[0], "moves").size


def test_the_weighing_odds_are_those_of_counting_every_case():
    hands = [cards(sugar=3), cards(sugar=1, beer=3), cards(corn=2), cards(sugar=2, cake=2)]
    coops = [cards(beer=n) for n in (1, 2, 1, 3, 2)]
    fat, sizes = np.array([3, 2, 4, 3]), np.sum(hands, axis=1)
    position = turkey_position(hands, coops=coops, fat=fat.tolist())
    env = aec(TURKEY, position=position, observation="moves")
    env.step(6)  # Sugar is the diet, and seat 2 has none.
    changes = [[1, 2, 1, 3, 2] + [-hand[0]] * bool(hand[0]) for hand in hands]
    seen = facts(TURKEY, env, 0)
    for card, own in enumerate(changes[0]):
        cases = []
        for others in itertools.product(*changes[1:]):
            after = sizes + np.array([own, *others])
            first, second = np.argsort(-after, kind="stable")[:2]
            tokens = fat + 2 * (np.arange(4) == first) + (np.arange(4) == second)
            cases.append([first == 0, second == 0, tokens[0] == tokens.max()])
        probs = [seen[f"card_{name}"][card] for name in ("fattest", "runner_up", "dinner")]
        assert probs == pytest.approx(np.mean(cases, axis=0), abs=1e-5)
    assert seen["card_cards"].tolist() == changes[0]
    assert facts(TURKEY, env, 2)["card_tokens"].tolist() == [0, 0, 0, 0, 0, 2]


def test_a_cards_points_are_those_that_it_brings():
    scoring = {"scoring": {"beer": [0, 3, 7, 8]}}
    position = turkey_position([cards(beer=1)] * 3, coops=[cards(beer=2)] + [cards(sugar=1)] * 4)
    env = aec(TURKEY, position=position, observation="moves", num_players=3, **scoring)
    env.step(6)
    seen = facts(TURKEY, env, 0, **scoring)
    assert (seen["card_points"][0], seen["card_share_points"][0]) == pytest.approx((5, 4))
    assert seen["rival_points"][:, 0] == pytest.approx([5, 5, 0, 0])


def test_the_odds_of_a_keep_are_exact():
    def probs(dice, rolls):
        position = pigs_position(dice, rolls=rolls)
        env = aec(PIGS, position=position, observation="moves", num_players=2)
        return facts(PIGS, env)["keep_odds"]

    brick_window, wolf, all_but_the_last_die = 5, 12, 0b01111
    last, first = (probs("wolf window window window door", rolls) for rolls in (2, 1))
    assert last[brick_window, all_but_the_last_die] == pytest.approx(1 / 3)
    assert first[brick_window, all_but_the_last_die] == pytest.approx(1 - (2 / 3) ** 2)
    assert last[wolf, 0b00001] == pytest.approx(1 - (5 / 6) ** 2)
    assert not last[:, 0b11110].any()  # A wolf cannot be rolled again.


def test_the_facts_of_tiles_and_houses():
    houses = [[house("wood", (1, 0, 0)), house(windows=(0, 0, 1))], [house("straw", roof="brick")]]
    position = pigs_position("window window roof roof roof", houses, {"straw_window": [1, 0]})
    env = aec(PIGS, position=position, observation="moves", num_players=2)
    seen, straw_window = facts(PIGS, env), 1
    assert seen["seat_best_house"][:2].tolist() == [6, 0]
    assert seen["seat_roofed_risk"][1] > 0 == seen["seat_roofed_risk"][0]
    assert (seen["tile_points"][straw_window], seen["tile_then_roof"][straw_window]) == (3, 2)
    env.step(32 + straw_window)
    assert facts(PIGS, env)["house_points"][:4].tolist() == [0, 6, 5, 0]

"""What must hold in every game, at every player count, under any options."""

import copy
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from testkit import (
    OPTIONS,
    PIGS,
    TABLES,
    TURKEY,
    advanced,
    aec,
    house,
    legal,
    pigs_position,
    play,
    random_legal,
    wander,
)

from turkeypigs_env import GameBatch, observation_parts, sample_position
from turkeypigs_env.games.pigs.state import MATERIALS, TILES
from turkeypigs_env.games.turkey.state import KINDS

at_every_table = pytest.mark.parametrize(("name", "players"), TABLES)
SEEDS = st.integers(0, 2**32)


def pieces(position):
    if position["game"] == TURKEY:
        piles = np.sum(position["hands"] + position["coops"], axis=0)
        return Counter(
            {k: int(n) + position["deck"].count(k) for k, n in zip(KINDS, piles, strict=True)}
        )
    tiles = Counter({tile: len(stack) for tile, stack in position["stacks"].items()})
    tiles.update([position["holding"]["tile"]] if position["holding"] else [])
    for built in (built for seat in position["houses"] for built in seat):
        tiles.update(f"{built[part]}_{part}" for part in ("door", "roof") if built[part])
        tiles.update({f"{m}_window": n for m, n in zip(MATERIALS, built["windows"], strict=True)})
    return tiles


def all_views(env):
    seen = [env.observe(agent) for agent in env.possible_agents]
    return [[array.tolist() for array in each.values()] for each in seen]


@at_every_table
@given(data=st.data(), seed=SEEDS)
def test_pieces_leave_only_by_diet_or_wolf(name, players, data, seed):
    env = aec(name, seed, num_players=players, **data.draw(OPTIONS[name]))
    before = env.snapshot()
    assert pieces(before) == (
        dict.fromkeys(KINDS, 14) if name == TURKEY else dict.fromkeys(TILES, 4)
    )
    for _ in wander(env, seed):
        after = env.snapshot()
        lost = pieces(before) - pieces(after)
        assert not pieces(after) - pieces(before)
        if name == PIGS:
            assert not lost or before["phase"] == "wolf"
            assert len({tile.split("_")[0] for tile in lost if "roof" not in tile}) <= 1
        elif before["phase"] == "choose" and not any(c is not None for c in after["choices"]):
            kind = KINDS.index(before["diet"])
            shed = sum(
                h[kind] for h, c in zip(before["hands"], after["revealed"], strict=True) if c == 5
            )
            assert lost == +Counter({before["diet"]: shed})
        else:
            assert not lost
        before = after


def assert_turkey_played(action, before, after, seat):
    if before["phase"] == "diet":
        assert (after["phase"], after["diet"]) == ("choose", KINDS[action - 6])
    elif before["phase"] == "choose":
        was_last = before["choices"].count(None) == 1
        assert after["revealed" if was_last else "choices"][seat] == action
    else:
        assert after["hands"][seat][action - 11] > before["hands"][seat][action - 11]


@at_every_table
@given(data=st.data(), seed=SEEDS, steps=st.integers(0, 35))
def test_an_action_is_accepted_exactly_when_the_mask_allows_it(name, players, data, seed, steps):
    env = advanced(aec(name, seed, num_players=players, **data.draw(OPTIONS[name])), steps, seed)
    position, allowed = env.snapshot(), legal(env)
    seat = env.possible_agents.index(env.agent_selection)
    for action in range(env.action_space("player_0").n if position["phase"] != "over" else 0):
        if action in allowed:
            after = play(env, action)
            assert after != position
            if name == TURKEY:
                assert_turkey_played(action, position, after, seat)
            env.reset(options={"position": position})
        else:
            with pytest.raises(ValueError, match=f"action {action} .* '{position['phase']}'"):
                env.step(action)
        assert env.snapshot() == position


@at_every_table
@given(data=st.data(), seed=SEEDS, reward=st.sampled_from(["win", "score"]))
def test_rewards_add_up_and_last_agrees_with_them(name, players, data, seed, reward):
    options = data.draw(OPTIONS[name])
    env = aec(name, seed, num_players=players, reward=reward, **options)
    start = env.unwrapped._live.games[0].points[:players].copy()
    by_step, by_last, infos, random = Counter(), Counter(), {}, np.random.default_rng(seed)
    for agent in env.agent_iter():
        seen, earned, terminated, truncated, infos[agent] = env.last()
        assert env.observation_space(agent).contains(seen)
        by_last[agent] += earned
        env.step(None if terminated or truncated else random_legal(seen["action_mask"], random))
        by_step.update(env.rewards)
    result = env.snapshot()["result"]
    winners = result["winners"]
    shares = np.isin(range(players), winners) / max(len(winners), 1)
    expected = (players * shares - 1) / (players - 1) * bool(winners)
    expected = result["scores"] - start if reward == "score" else expected
    for totals in (by_step, by_last):
        assert [totals[agent] for agent in env.possible_agents] == pytest.approx(expected)
    assert [infos[agent]["score"] for agent in env.possible_agents] == result["scores"]
    assert [infos[agent]["won"] for agent in env.possible_agents] == list(shares > 0)
    assert env.state_space.contains(env.state())


def with_other_secrets(position, observer, random):
    changed = copy.deepcopy(position)
    if position["game"] == PIGS:
        for stack in changed["stacks"].values():
            stack[1:] = random.permutation(stack[1:]).tolist()
        return changed
    feed = random.permutation(
        [card for card in position["deck"] if card != "thanksgiving"]
    ).tolist()
    feed.insert(len(feed) - random.integers(min(9, len(feed) + 1)), "thanksgiving")
    choices = enumerate(position["choices"])
    secret = [
        c if c is None or seat == observer else int(random.integers(6)) for seat, c in choices
    ]
    return changed | {"deck": feed, "choices": secret}


@at_every_table
@given(data=st.data(), seed=SEEDS)
def test_nothing_hidden_reaches_a_seat(name, players, data, seed):
    keywords = {"num_players": players, "render_mode": "ansi", **data.draw(OPTIONS[name])}
    env, first, second = (aec(name, seed, **keywords) for _ in range(3))
    random = np.random.default_rng(seed)
    for _ in wander(env, seed, 30):
        observer, position = int(random.integers(players)), env.snapshot()
        first.reset(seed=1, options={"position": position})
        second.reset(seed=2, options={"position": with_other_secrets(position, observer, random)})
        assert all_views(first)[observer] == all_views(second)[observer]
        assert (first.infos, first.render()) == (second.infos, second.render())


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_secret_choice_shows_nowhere_before_the_reveal(mode):
    shown = []
    for choice in range(6):
        env = aec(TURKEY, render_mode=mode, reward="score")
        play(env, 6, choice, 0)
        shown.append(
            (all_views(env)[1:], env.infos, env.rewards, np.asarray(env.render()).tobytes())
        )
    assert all(each == shown[0] for each in shown)


@at_every_table
@given(data=st.data(), seed=SEEDS)
def test_snapshots_and_observations_lose_nothing(name, players, data, seed):
    options = {"num_players": players, **data.draw(OPTIONS[name])}
    env, other = aec(name, seed, **options), aec(name, **options)
    for step, _ in enumerate(wander(env, seed, 90)):
        if (step + seed) % 2:  # For time; the seeds cover both halves between them.
            continue
        position, seat = env.snapshot(), env.possible_agents.index(env.agent_selection)
        other.reset(options={"position": json.loads(json.dumps(position))})
        assert (other.snapshot(), all_views(other)) == (position, all_views(env))
        sampled = sample_position(name, env.last()[0]["observation"], seed=step, seat=seat)
        other.reset(options={"position": sampled})
        assert other.agent_selection == env.agent_selection
        assert all_views(other)[seat] == all_views(env)[seat]
        assert pieces(sampled) == pieces(position)
        public = position.keys() - {"deck", "choices", "stacks"}
        assert {key: sampled[key] for key in public} == {key: position[key] for key in public}


def assert_odds(outcomes, probs):
    counts = Counter(outcomes)
    assert counts.keys() == probs.keys()
    expected = np.array(list(probs.values())) / sum(probs.values()) * counts.total()
    assert stats.chisquare([counts[key] for key in probs], expected).pvalue > 1e-4


def snapshots(name, count, positions=None, actions=(), **options):
    batch = GameBatch(name, count, seed=5, **options)
    batch.reset(positions=positions and [positions] * count)
    for action in actions:
        batch.step(np.full(count, action))
    return [batch.snapshot(index) for index in range(count)]


def test_the_deck_is_fair():
    dealt = snapshots(TURKEY, 4000)
    assert_odds((p["deck"][::-1].index("thanksgiving") for p in dealt), dict.fromkeys(range(9), 1))
    assert_odds((p["deck"][0] for p in dealt), dict.fromkeys(KINDS, 1))


def test_dice_and_stacks_are_fair():
    dealt = snapshots(PIGS, 4000)
    for die in range(5):
        faces = (
            {"roof": 1, "window": 2, "door": 2, "wolf": 1}
            if die < 3
            else {"roof": 1, "window": 1, "door": 1}
        )
        assert_odds((p["dice"][die] for p in dealt), faces)
    assert_odds((p["stacks"]["wood_door"].index(1) for p in dealt), dict.fromkeys(range(4), 1))


def test_the_spinner_is_three_two_one():
    position = pigs_position("wolf wolf door door door", [[], [house(windows=(1, 1, 1))]])
    blown = snapshots(PIGS, 1500, position, [66], num_players=2)
    assert_odds((p["houses"][1][0]["windows"].index(0) for p in blown), {0: 3, 1: 2, 2: 1})


def test_sampled_positions_follow_the_odds():
    turkey, pigs = (
        aec(TURKEY).last()[0],
        aec(PIGS, flowerpots={"wood_door": [0, 1, 2, 3]}).last()[0],
    )
    decks = [sample_position(TURKEY, turkey, seed)["deck"] for seed in range(600)]
    assert_odds((deck[::-1].index("thanksgiving") for deck in decks), dict.fromkeys(range(9), 1))
    stacks = [sample_position(PIGS, pigs, seed)["stacks"]["wood_door"] for seed in range(300)]
    top = observation_parts(PIGS, pigs)["top_pots"][TILES.index("wood_door")]
    assert_odds((stack[1] for stack in stacks), {pots: 1 for pots in range(4) if pots != top})

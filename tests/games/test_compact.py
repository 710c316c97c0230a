"""The observation mode "compact". test_moves.py shows that it follows from "flat" everywhere."""

import numpy as np
from sb3_contrib import MaskablePPO
from testkit import (
    PIGS,
    TURKEY,
    VARIANTS,
    aec,
    cards,
    decisions,
    house,
    pigs_position,
    turkey_position,
)

from turkeypigs_env import (
    convert_observation,
    evaluate,
    load_policy,
    make_sb3_vec_env,
    observation_parts,
)


def parts(game, position, mode="compact", **options):
    env = aec(game, position=position, observation=mode, **options)
    return observation_parts(game, env.last()[0], mode)


def test_what_flat_tells_apart_compact_does_too(game):
    flat = np.unique(decisions(game, 60, 200, **VARIANTS[game])[0], axis=0)
    compact = convert_observation(game, flat, "compact")
    assert len(np.unique(compact, axis=0)) == len(flat) > 5000


def test_counts_stop_at_a_byte_and_places_count_from_one():
    position = turkey_position([cards(beer=2)] * 3, fat=[300, 255, 7], farmer=1)
    seen = parts(TURKEY, position | {"previous_diet": "sugar"}, num_players=3)
    assert seen["fat"].tolist() == [255, 7, 255, 0, 0]
    assert [seen[name] for name in ("farmer", "diet", "previous_diet")] == [1, 0, 1]
    seen = parts(PIGS, pigs_position("wolf roof window door door", turn=900), num_players=2)
    assert (seen["turn"], seen["turns_left"], seen["dice"].tolist()) == (255, 100, [4, 1, 2, 3, 3])


def test_every_number_of_houses_is_listed_and_no_more():
    every = [house(material) for material in ("straw", "wood", "brick") for _ in range(4)]
    every += [house(windows=np.eye(3, dtype=int)[m].tolist()) for m in range(3) for _ in range(4)]
    rows = np.array([[m, 0, 0, 0, 0] for m in (1, 2, 3)] + np.eye(5)[2:].tolist()).repeat(4, axis=0)
    no_walls = {
        f"{m}_{part}": [] for m in ("straw", "wood", "brick") for part in ("door", "window")
    }
    for count in (0, 3, 9, 20, 21, 24):
        houses = [every[: count // 3], every[count // 3 : count]]
        position = pigs_position("wolf wolf roof roof roof", houses, no_walls)
        for mode in ("flat", "compact"):
            listed = parts(PIGS, position, mode, num_players=2)["houses"]
            assert np.array_equal(listed[:count, :5], rows[:count])
            assert not listed[count:].any()


def test_an_sb3_models_mode_is_told_from_its_space(game):
    env = make_sb3_vec_env(game, 4, seed=0, opponents="random", observation="compact")
    model = MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=32, n_epochs=1, seed=0).learn(32)
    flat, masks = decisions(game, 4, 4)
    expected, _ = model.predict(
        convert_observation(game, flat, "compact"), action_masks=masks, deterministic=True
    )
    assert np.array_equal(load_policy(model, game, deterministic=True).act(flat, masks), expected)
    assert evaluate(game, model, "random", games=4).games == 4

"""What a text agent reads, and how its replies are read."""

import re

import numpy as np
import pytest
from testkit import PIGS, TURKEY, VARIANTS, advanced, aec, decisions, pigs_position, play

from turkeypigs_env import (
    GameBatch,
    action_name,
    convert_observation,
    observation_text,
    parse_action,
)


def moves_in(text):
    return re.findall(r"^  (.+?)  +(.+)$", text.partition("Your moves:")[2], re.MULTILINE)


def text_of(game, env, agent=None, **options):
    seen = env.observe(agent or env.agent_selection)
    return observation_text(game, seen["observation"], seen["action_mask"], **options)


@pytest.mark.parametrize("has_variant", [False, True])
def test_every_listed_move_reads_back_as_a_move_with_that_effect(game, has_variant):
    options = VARIANTS[game] if has_variant else {}
    for seen, mask in zip(*decisions(game, 1, 50, **options), strict=True):
        moves = moves_in(observation_text(game, seen, mask, **options))
        legal = np.flatnonzero(mask)
        assert len(moves) == len(legal)
        for action, (command, meaning) in list(zip(legal, moves, strict=True))[::9]:
            for reply in (command, f" **{command.upper()}**.\r\n", f"{command}: {meaning}"):
                assert parse_action(game, reply, seen) == action
            name = action_name(game, action, seen)
            assert action_name(game, parse_action(game, name, seen), seen) == name


def test_the_words_are_those_of_the_table_and_of_the_scoring():
    env = advanced(aec(TURKEY, render_mode="ansi", **VARIANTS[TURKEY]), 20)
    text = text_of(TURKEY, env, "player_0", **VARIANTS[TURKEY])

    def numbers(table):
        return [re.findall(r"-?\d+", row) for row in re.findall(r"^\W*Player \d.*", table, re.M)]

    assert numbers(text)[-4:] == numbers(env.render())[-4:] != []
    with pytest.raises(ValueError, match="scoring"):
        text_of(TURKEY, env)


def test_no_secret_changes_the_text():
    first, second = aec(TURKEY), aec(TURKEY)
    position = play(first, 6, 0, 1)
    second.reset(options={"position": position | {"choices": [5, 3, None, None]}})
    assert text_of(TURKEY, first) == text_of(TURKEY, second)


def test_a_waiting_seat_and_the_end(game):
    env = aec(game)
    seen = env.observe("player_1")
    assert [move for move, _ in moves_in(text_of(game, env, "player_1"))] == ["wait"]
    assert parse_action(game, "Wait", seen) == len(seen["action_mask"]) - 1
    assert text_of(game, advanced(env)) == "The game is over."


def test_a_reply_that_is_no_legal_move_gets_the_moves():
    seen = aec(TURKEY).last()[0]
    for reply in ("", "A", "beer or cake", "7", "x" * 10**6):
        with pytest.raises(ValueError, match=r"not a legal move now.*sugar, .*cake$") as error:
            parse_action(TURKEY, reply, seen)
        assert len(str(error.value)) < 250
    with pytest.raises(ValueError, match="text must be"):
        parse_action(TURKEY, None, seen)


def test_the_shorthand_of_play_is_read():
    env = aec(PIGS, position=pigs_position("door door roof window door"), num_players=2)
    seen = env.last()[0]
    assert parse_action(PIGS, "keep doors", seen) == parse_action(PIGS, "reroll 3,4", seen)
    for reply in ("reroll 1-3", "reroll 1 - 3", "reroll 1..3"):
        with pytest.raises(ValueError, match="not a legal move"):
            parse_action(PIGS, reply, seen)


def test_the_pigs_are_told_of_buried_pots_and_spent_dice():
    fields = {"phase": "build", "spent": [0, 0, 2], "stacks": {"wood_roof": [0, 2]}}
    env = aec(PIGS, position=pigs_position("wolf door door roof roof", **fields), num_players=2)
    assert text_of(PIGS, env).splitlines()[:2] == [
        "Still buried in the stacks: 1 x wood roof with 2 pots.",
        "Dice spent this turn: 2 doors.",
    ]


def test_other_observations_and_masks_are_refused():
    step = GameBatch(TURKEY, 2).reset()
    seen, mask = step.observations[0], step.action_masks[0]
    for arguments, message in [
        ((PIGS, seen, mask), "shape"),
        ((TURKEY, convert_observation(TURKEY, seen, "moves"), mask), "moves"),
        ((TURKEY, step.observations, step.action_masks), "one observation"),
        ((TURKEY, seen, mask[:-1]), "action_mask must be"),
        ((TURKEY, seen, 1 - mask), "illegal in this observation"),
    ]:
        with pytest.raises(ValueError, match=message):
            observation_text(*arguments)

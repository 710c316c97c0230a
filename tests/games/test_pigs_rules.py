import pytest
from testkit import PIGS, aec, house, legal, pigs_position, play

from turkeypigs_env.display.by_game import get_text

END, STRAW_ROOF, STRAW_WINDOW, STRAW_DOOR, WOOD_WINDOW, WOOD_DOOR = 31, 32, 33, 34, 36, 37
BRICK_WINDOW, NEW_HOUSE, HOUSE, BLOW = 39, 41, 42, 66
TWO_ROOFS = "wolf door window roof roof"
ONE_EMPTY = {"straw_door": []}


def table(dice, houses=([], []), options=None, seed=0, **fields):
    position = pigs_position(dice, houses, **fields)
    return aec(PIGS, seed, position, num_players=len(houses), **options or {})


def after_each_spin(action, *arguments, **fields):
    """The victim's houses after straw, wood and brick."""
    found = {}
    for seed in range(40):
        env = table(*arguments, seed=seed, **fields)
        after = play(env, action)
        assert (after["player"], after["turn"]) == (1, 13)
        spun = (
            get_text(env.setup.game).recent(env._live.games[0])[0].split("shows ")[1].split(":")[0]
        )
        found[spun] = after["houses"][1]
    return [found[material] for material in ("straw", "wood", "brick")]


def test_a_wolf_must_be_kept_and_a_roof_needs_a_house():
    assert legal(table("wolf roof roof door door")) == [*range(1, 31, 2), END, STRAW_DOOR]


def test_kept_dice_stay_and_may_be_rerolled_later():
    env = table("door window roof door door")
    assert play(env, 0b00111)["dice"][:3] == ["door", "window", "roof"]
    assert legal(env)[:31] == list(range(31))
    assert play(env, 0b00111)["phase"] == "build"


def test_after_three_rolls_four_dice_buy_any_material_that_is_left():
    dice = "window window window window door"
    env = table(dice, phase="build", rolls=3, stacks={"wood_window": []})
    assert legal(env) == [END, STRAW_WINDOW, BRICK_WINDOW]


def test_a_symbol_buys_one_tile_and_a_lone_place_is_not_asked():
    after = play(table("door door door door roof", stacks={"straw_door": [1, 0]}), STRAW_DOOR)
    assert (after["player"], after["turn"]) == (1, 13)
    assert after["houses"] == [[house("straw", pots=(1, 0, 0))], []]


def test_split_dice_leave_the_change():
    env = table(
        "door door door door roof", options={"split_dice": True}, stacks={"straw_door": [1, 0]}
    )
    after = play(env, STRAW_DOOR)
    assert (after["player"], after["phase"], after["spent"]) == (0, "build", [0, 0, 2])
    assert legal(env) == [END, STRAW_DOOR]


def test_five_split_dice_buy_straw_and_wood():
    env = table("door door door door door", options={"split_dice": True})
    assert play(env, STRAW_DOOR, WOOD_DOOR)["houses"][0] == [house("straw"), house("wood")]


def test_the_first_tile_can_make_a_place_for_the_second():
    env = table(
        "window window window roof roof", stacks={"straw_roof": [0, 0], "wood_window": [0, 0]}
    )
    after = play(env, WOOD_WINDOW, STRAW_ROOF)
    assert (after["player"], after["houses"]) == (1, [[house(None, (0, 1, 0), "straw")], []])


def test_a_door_goes_under_windows_or_starts_a_house():
    own = [house(None, (1, 0, 0), "wood"), house("wood"), house(None, (0, 0, 1))]
    env = table("wolf window roof door door", [own, []])
    after = play(env, STRAW_DOOR)
    assert (after["phase"], after["spent"]) == ("place", [0, 0, 2])
    assert after["holding"] == {"tile": "straw_door", "pots": 0}
    assert legal(env) == [NEW_HOUSE, HOUSE + 2]
    assert play(env, HOUSE + 2)["houses"][0][2] == house("straw", (0, 0, 1))


VICTIM = [
    house("straw", roof="brick", pots=(1, 0, 0)),
    house("wood", (1, 0, 1), "straw", (0, 0, 1)),
]


def test_the_wolf_takes_one_material_from_every_house():
    assert after_each_spin(BLOW, "wolf wolf roof door door", [[], VICTIM, []]) == [
        [house("wood", (0, 0, 1), None, (0, 0, 1))],  # The brick roof fell with its straw door.
        [VICTIM[0], house(None, (1, 0, 1), "straw", (0, 0, 1))],
        [house("straw", pots=(1, 0, 0)), house("wood", (1, 0, 0), "straw")],
    ]


def test_a_wolf_that_names_a_house_hits_no_other():
    options = {"wolf_target": "house"}
    spun = after_each_spin(HOUSE + 1, "wolf wolf roof door door", [[], VICTIM, []], options)
    assert [houses[0] for houses in spun] == [VICTIM[0]] * 3
    assert VICTIM[1] not in [houses[1] for houses in spun]


def test_houses_are_numbered_from_the_wolfs_own():
    houses = [VICTIM, [house("brick")], []]
    env = table("wolf wolf roof door door", houses, {"wolf_target": "house"}, player=1, turn=13)
    assert legal(env) == [HOUSE + 1, HOUSE + 2]


@pytest.mark.parametrize(("target", "actions"), [("house", [END]), ("player", [BLOW, BLOW + 1])])
def test_a_wolf_with_nothing_to_hit(target, actions):
    env = table("wolf wolf wolf door door", [[house("wood")], [], []], {"wolf_target": target})
    assert legal(env) == actions


def test_only_roofed_houses_score():
    houses = [
        [house("wood", (1, 0, 0), pots=(1, 0, 0))],
        [house("brick", roof="wood"), house(None, (0, 0, 2), pots=(0, 0, 1))],
    ]
    after = play(table(TWO_ROOFS, houses, stacks=ONE_EMPTY), STRAW_ROOF)
    assert (after["phase"], after["result"]) == ("over", {"scores": [9, 8], "winners": [0]})
    assert after["houses"][1] == houses[1]


def test_the_last_turn_is_played_out():
    after = play(table("window window window roof roof", stacks=ONE_EMPTY), WOOD_WINDOW, STRAW_ROOF)
    assert after["result"] == {"scores": [6, 0], "winners": [0]}


def test_a_tie_goes_to_the_most_roofed_houses():
    houses = [[house(None, (1, 0, 0), "wood"), house("straw")], [house("brick", (0, 1, 0), "wood")]]
    after = play(table(TWO_ROOFS, houses, stacks=ONE_EMPTY), STRAW_ROOF)
    assert after["result"] == {"scores": [11, 11], "winners": [0]}


def test_bonus_cards_replace_the_points_for_pots_and_houses():
    houses = [[house("straw", (1, 0, 0), pots=(1, 0, 0))], [house("wood", (0, 1, 0), "wood")]]
    env = table(TWO_ROOFS, houses, {"bonus_cards": True}, stacks=ONE_EMPTY, bonus={"wood": 1})
    after = play(env, STRAW_ROOF)
    assert after["bonus"] == {"straw": 0, "wood": 1, "brick": None}
    assert after["result"] == {"scores": [11, 11], "winners": [0, 1]}


@pytest.mark.parametrize(
    ("built", "holder"),
    [
        (house("straw"), None),
        (house(None, (2, 0, 0)), None),
        (house("straw", (1, 1, 0)), None),
        (house("straw", (1, 0, 0)), 1),
    ],
    ids=["no window", "no door", "mixed", "taken"],
)
def test_a_material_card_is_for_the_first_pure_house(built, holder):
    env = table(TWO_ROOFS, [[built], []], {"bonus_cards": True}, bonus={"straw": holder})
    assert play(env, STRAW_ROOF)["bonus"]["straw"] == holder


def test_a_real_ending_on_the_last_allowed_turn_is_no_truncation():
    env = table(TWO_ROOFS, [[house("wood")], []], {"max_turns": 13}, stacks=ONE_EMPTY)
    assert play(env, STRAW_ROOF)["result"]["winners"] == [0]
    assert (env.terminations["player_0"], env.truncations["player_0"]) == (True, False)

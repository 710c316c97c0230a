import pytest
from testkit import TURKEY, aec, cards, legal, play, turkey_position

NAME_SUGAR, NAME_BEER, DIET_CARD, TAKE_BEER, TAKE_CORN = 6, 7, 5, 12, 14
EMPTY, SUGAR, CAKE = cards(), cards(sugar=1), cards(cake=1)


def table(hands, scoring=None, **fields):
    position = turkey_position(hands, **fields)
    return aec(TURKEY, position=position, num_players=len(hands), scoring=scoring)


def test_the_last_diet_cannot_be_named_again():
    env = table([EMPTY] * 3, farmer=1, previous_diet="beer")
    assert (env.agent_selection, legal(env)) == ("player_1", [6, 8, 9, 10])


def test_lone_eaters_empty_their_coops_and_the_next_farmer_deals():
    coops = [cards(sugar=2), cards(beer=1, corn=1), cards(corn=1), CAKE, cards(beer=1)]
    after = play(table([EMPTY] * 3, coops=coops), NAME_SUGAR, 0, 1, 2)
    assert after["hands"] == coops[:3]
    assert after["coops"] == [CAKE, CAKE, CAKE, cards(cake=2), cards(beer=1, cake=1)]
    assert (after["phase"], after["farmer"], after["deck"]) == ("diet", 1, ["thanksgiving"])
    assert (after["diet"], after["previous_diet"]) == (None, "sugar")


def test_sharers_take_half_of_what_is_left_thinnest_first():
    hands = [cards(beer=2), cards(beer=3), cards(beer=1)]
    after = play(table(hands, coops=[cards(corn=9)] + [SUGAR] * 4), NAME_SUGAR, 0, 0, 0)
    assert after["hands"] == [cards(beer=2, corn=2), cards(beer=3, corn=1), cards(beer=1, corn=5)]
    assert after["coops"] == [cards(corn=1, cake=1)] + [cards(sugar=1, cake=1)] * 4


def test_equal_sharers_eat_clockwise_from_the_farmer():
    env = table([EMPTY] * 3, farmer=2, coops=[cards(corn=3)] + [SUGAR] * 4)
    after = play(env, NAME_SUGAR, 0, 0, 0)
    assert (after["hands"], after["farmer"]) == ([cards(corn=1), EMPTY, cards(corn=2)], 0)


def test_a_sharer_picks_card_by_card_while_there_is_a_choice():
    env = table([SUGAR, EMPTY, EMPTY], coops=[cards(beer=2, corn=2)] + [SUGAR] * 4)
    after = play(env, NAME_SUGAR, 0, 0, 4, TAKE_BEER)
    assert (after["phase"], env.agent_selection) == ("pick", "player_1")
    assert legal(env) == [TAKE_BEER, TAKE_CORN]
    assert after["hands"] == [SUGAR, cards(beer=1), SUGAR]
    after = play(env, TAKE_BEER)  # Only corn is left, so seat 0 is not asked.
    assert (after["phase"], after["hands"][0]) == ("diet", cards(sugar=1, corn=1))


def test_a_diet_sheds_the_kind_or_costs_two_tokens():
    env = table([cards(beer=3, corn=1), cards(corn=1), EMPTY])
    after = play(env, NAME_BEER, DIET_CARD, DIET_CARD, 0)
    assert (after["hands"], after["fat"]) == ([cards(corn=1), cards(corn=1), SUGAR], [0, 2, 0])


def test_one_inspection_can_set_off_another_at_the_same_coop():
    env = table(
        [cards(chocolate=2), cards(chocolate=1), EMPTY, EMPTY],
        coops=[cards(sugar=2, beer=2)] + [CAKE] * 4,
        deck=["corn"] + ["cake"] * 6 + ["thanksgiving"],
    )
    after = play(env, NAME_SUGAR, 1, 2, 3, 4)
    assert (after["fat"], after["coops"]) == ([3, 1, 2, 0], [CAKE] * 5)
    assert after["hands"] == [
        cards(chocolate=2, cake=1),
        cards(chocolate=1, cake=1),
        cards(sugar=1, beer=1, corn=1, cake=1),
        cards(sugar=1, beer=1, cake=2),
    ]


def test_among_equals_the_farmer_is_both_fattest_and_thinnest():
    env = table(
        [EMPTY] * 3,
        coops=[cards(sugar=1, beer=1)] + [CAKE] * 4,
        deck=["corn"] + ["cake"] * 5 + ["thanksgiving"],
    )
    after = play(env, NAME_SUGAR, 1, 2, 3)
    assert after["fat"] == [0, 2, 1]
    assert after["hands"] == [CAKE, cards(sugar=1, beer=1, corn=1, cake=1), CAKE]


def test_thanksgiving_ends_the_game_in_mid_deal():
    hands = [cards(beer=6), cards(sugar=3), cards(sugar=1, corn=3)]
    after = play(table(hands, deck=["cake", "thanksgiving", "cake"]), NAME_SUGAR, 0, 1, 2)
    assert (after["phase"], after["fat"], after["deck"]) == ("over", [2, 0, 1], ["cake"])
    assert after["result"] == {"scores": [0, 10, 9], "winners": [1], "eliminated": [0]}


def test_nobody_wins_if_all_are_eliminated():
    env = table([cards(beer=n) for n in (3, 2, 1)], fat=[0, 1, 2], deck=["thanksgiving"])
    after = play(env, NAME_SUGAR, 0, 1, 2)
    assert after["fat"] == [2, 2, 2]
    assert after["result"] == {"scores": [0, 0, 0], "winners": [], "eliminated": [0, 1, 2]}
    assert list(env.rewards.values()) == [0, 0, 0]


def test_equal_survivors_share_the_win():
    env = table([cards(beer=5), cards(corn=1), CAKE], deck=["thanksgiving"])
    assert play(env, NAME_SUGAR, 0, 1, 2)["result"]["winners"] == [1, 2]
    assert list(env.rewards.values()) == [-0.5, 0.25, 0.25]


def test_an_owners_scoring_table():
    scoring = {"sugar": [0, 2, 5], "beer": [0, -1], "full_set": 10, "most": {"cake": 4}}
    hands = [cards(cake=9), [0, 1, 1, 1, 1], cards(sugar=3, cake=2)]
    after = play(table(hands, scoring, deck=["thanksgiving"]), NAME_SUGAR, 0, 1, 2)
    assert after["result"] == {"scores": [0, 14, 12], "winners": [1], "eliminated": [0]}


@pytest.mark.parametrize("kind", ["sugar", "corn"], ids=["tied", "held by none"])
def test_most_needs_one_clear_holder(kind):
    env = table([cards(beer=5), EMPTY, EMPTY], {"most": {kind: 50}}, deck=["thanksgiving"])
    assert play(env, NAME_SUGAR, 0, 1, 2)["result"]["scores"] == [0, 1, 1]


def test_a_survivor_below_zero_still_beats_the_eliminated():
    env = table([cards(beer=5), SUGAR, EMPTY], {"sugar": [0, -3, -9]}, deck=["thanksgiving"])
    result = play(env, NAME_SUGAR, 0, 1, 2)["result"]
    assert (result["scores"], result["winners"]) == ([0, -9, -3], [2])

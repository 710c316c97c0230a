import copy
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from testkit import PIGS, TURKEY, advanced, aec, cards, house, pigs_position, turkey_position

from turkeypigs_env import sample_position

HANDS = [cards()] * 3
DICE = "door door roof roof window"
HOLDING = {"tile": "straw_door", "pots": 0}


def turkey(**fields):
    return TURKEY, turkey_position(**{"hands": HANDS} | fields)


def pigs(dice=DICE, own=(), **fields):
    return PIGS, pigs_position(dice, [list(own), [], []], **fields)


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ((TURKEY, "diet"), "must be a mapping"),
        (turkey(game=PIGS), "game is 'three_little_pigs'"),
        (turkey(format=1), "format 1.*newer"),
        (turkey(phase="over"), "phase is 'over'"),
        (turkey(hands=HANDS[:2]), "hands has 2 seats, but num_players is 3"),
        (turkey(farmer=3), "farmer must be an integer from 0 to 2"),
        (turkey(farmer=True), "farmer must be an integer"),
        (turkey(fat=[0, -1, 0]), r"fat\[1\]"),
        (turkey(hands=[cards(sugar=10), *HANDS[:2]]), "15 sugar cards"),
        (turkey(coops=[[1, 1, 1, 0, 0]] * 5), r"coops\[0\] holds three kinds"),
        (turkey(deck=["cake"]), "thanksgiving once"),
        (turkey(deck=["thanksgiving"] + ["cake"] * 9), "last 9"),
        (turkey(deck=["cakes", "thanksgiving"]), "did you mean 'cake'"),
        (turkey(diet="beer"), "diet must be null"),
        (turkey(framer=0), "did you mean 'farmer'"),
        (turkey(phase="pick", diet="beer"), "picking must be given"),
        (pigs("door door roof wolf window"), r"dice\[3\] cannot show 'wolf'"),
        (pigs(phase="wolf"), "at odds with dice"),
        (pigs("wolf wolf door door door", phase="roll"), "at odds with dice"),
        (pigs(rolls=3), "rolls is 3"),
        (pigs(phase="build"), "needs 3 rolls"),
        (pigs(spent=[0, 0, 2]), "spent to be all 0"),
        (pigs(phase="build", spent=[0, 2, 0]), r"spent\[1\] is 2"),
        (pigs(holding=HOLDING), "holding to be null"),
        (pigs(phase="place", spent=[0, 0, 2]), "needs a tile in holding"),
        (pigs(phase="place", holding=HOLDING), "price of holding"),
        (pigs(own=[house(roof="wood")]), "no door or window"),
        (pigs(own=[house("wood", pots=(1, 0, 0))]), "house has no straw"),
        (pigs(own=[house(windows=(4, 0, 0))]), "5 straw_window tiles"),
        (pigs(turn=1000), "below max_turns"),
        (pigs(bonus={"wood": 1}), "without the option bonus_cards"),
    ],
)
def test_a_bad_position_names_its_fault_and_changes_nothing(case, reason):
    name, position = case
    env = advanced(aec(name, num_players=3), 7)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=reason):
        env.reset(seed=9, options={"position": position})
    assert advanced(env).snapshot() == advanced(twin).snapshot()


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(0, 5)
    | st.floats()
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize("name", [TURKEY, PIGS])
@settings(max_examples=250)
@given(data=st.data(), steps=st.integers(0, 35), junk=JUNK)
def test_a_damaged_position_is_refused_or_plays_to_its_end(name, data, steps, junk):
    env = advanced(aec(name), steps)
    inner = position = env.snapshot()
    while True:
        key = data.draw(
            st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner)))
        )
        if not (
            isinstance(inner[key], dict | list) and inner[key] and data.draw(st.integers(0, 3))
        ):
            break
        inner = inner[key]
    inner[key] = junk
    try:
        env.reset(options={"position": position})
    except ValueError as error:
        assert str(error).startswith("position: ")  # noqa: PT017 - acceptance is right too
    else:
        assert advanced(env).snapshot()["phase"] == "over"


def test_rolls_come_from_the_seed_not_the_position():
    position = advanced(aec(PIGS), 10).snapshot()
    ends = [advanced(aec(PIGS, seed, position)).snapshot() for seed in (1, 1, 2)]
    assert ends[0] == ends[1] != ends[2]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.filterwarnings("ignore:This is a copy")
def test_a_copy_has_the_same_future_and_its_own_life(game, duplicate):
    env = advanced(aec(game, reward="score"), 15)
    before, twin = env.snapshot(), duplicate(env)
    end = advanced(twin).snapshot()
    assert env.snapshot() == before
    assert advanced(env).snapshot() == end
    env.reset(), twin.reset()
    assert env.snapshot() == twin.snapshot()


def test_sample_position_refuses_what_is_no_observation(game):
    seen = aec(game).last()[0]["observation"]
    for wrong, reason in [
        (seen[:-1], "numbers, not shape"),
        (seen * 0, "no game"),
        (seen - 9, "outside the space"),
        (seen * float("nan"), "outside the space"),
        (advanced(aec(game)).last()[0], "in play"),
    ]:
        with pytest.raises(ValueError, match=reason):
            sample_position(game, wrong)


@pytest.mark.parametrize("seat", [-1, 3, 7, 1.0])
def test_sample_position_names_the_seats_of_the_observed_table(game, seat):
    with pytest.raises(ValueError, match="seat must be an integer from 0 to 2"):
        sample_position(game, aec(game, num_players=3).last()[0], seat=seat)

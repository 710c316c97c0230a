"""The Three Little Pigs for a learner."""

from collections.abc import Hashable

from turkeypigs_env.games.pigs import state
from turkeypigs_env.games.pigs.state import END_TURN, NUM_DICE, NUM_KEEPS, WOLF_DICE
from turkeypigs_env.support.compiled import Record


def _by_material(straw: int) -> str:
    return ", ".join(f"{straw + more} for {name}" for more, name in enumerate(state.MATERIALS))


def _bonuses(g: Record) -> str:
    if not g.bonus_cards:
        return f"Each pot on it scores 1, and the house itself {state.HOUSE_POINTS}."
    return (
        f"The most pots, the most houses and the tallest house score {state.MOST_CARD_POINTS} "
        "each. The first house all of one material, with a door and a window, scores "
        f"{state.MATERIAL_CARD_POINTS} for each material."
    )


def rules(g: Record) -> list[str]:
    spare = "Spare dice can buy another." if g.split_dice else "Each face buys one tile at most."
    spins = ", ".join(
        f"{name} {odds:.0%}" for name, odds in zip(state.MATERIALS, state.SPIN_ODDS, strict=True)
    )
    return [
        f"Build the houses that are worth the most points. The game ends when {g.num_players} "
        "stacks are empty.",
        f"Roll up to {state.MAX_ROLLS} times, and keep any dice. Equal faces buy that part of a "
        f"house: {_by_material(state.STRAW_PRICE)}. {spare} Buying ends the rolling.",
        "A door or window starts a house, or joins one without a roof. A house has at most one "
        "door, and a roof finishes it.",
        f"Dice 1 to {WOLF_DICE} carry a wolf, which cannot be rolled again. With "
        f"{state.WOLVES_TO_BLOW} wolves you buy nothing, and blow at "
        f"{'one house of a rival' if g.wolf_names_house else 'a rival'}. The spinner ({spins}) "
        "tells which tiles are lost.",
        f"Only a roofed house scores. Its tiles give {_by_material(state.STRAW_POINTS)}. "
        + _bonuses(g),
    ]


def kind_of_mistake(g: Record, action: int, best: int) -> str:
    if g.phase in (state.WOLF, state.PLACE):
        return "blows at the wrong target" if g.phase == state.WOLF else "builds on the wrong house"
    if action < NUM_KEEPS:
        return "keeps the wrong dice" if best < NUM_KEEPS else "rerolls when it should stop"
    if best < NUM_KEEPS:
        return "stops when it should reroll"
    if END_TURN not in (action, best):
        return "buys the wrong tile"
    return "passes when it should buy" if action == END_TURN else "buys when it should pass"


def gist(g: Record, action: int) -> Hashable:
    if action >= NUM_KEEPS:
        return action
    kept = (die for die in range(NUM_DICE) if action >> die & 1)
    return tuple(sorted((int(g.dice[die]), die < WOLF_DICE) for die in kept))

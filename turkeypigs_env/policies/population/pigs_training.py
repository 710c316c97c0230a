"""The scripts of the training half in The Three Little Pigs, written from the rules alone."""

import numpy as np

from turkeypigs_env.games.pigs import state as pigs
from turkeypigs_env.games.pigs.state import BLOW, BUY, DOOR, END_TURN, NEW_HOUSE, ROOF, WINDOW
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.population.script import Script, View

MATERIAL, PART = np.divmod(np.arange(pigs.NUM_STACKS), pigs.NUM_PARTS)  # Of each tile.
ODDS_ROW = PART * pigs.NUM_MATERIALS + MATERIAL  # Each tile's goal in `keep_odds`.
POINTS = pigs.STRAW_POINTS + MATERIAL
IS_ROOF = PART == ROOF
CYCLE = np.array([DOOR, WINDOW, ROOF])
SHARPNESS = 1000.0


def play(view: View, worth: Array, grudge: Array, keeps: Array | None = None) -> Array:
    """Rate each tile by `worth`, each seat as a victim by `grudge`, and rerolls by `keeps`."""
    moves = view.moves
    if keeps is None:
        goals = (worth * moves.tile_available)[..., None]
        keeps = (goals * moves.keep_odds[:, ODDS_ROW]).max(axis=1)
    ratings = np.full(view.legal.shape, -1.0)  # Passing comes last, so that the stacks run out.
    ratings[:, :END_TURN] = keeps - 0.01  # A tile beats a reroll that can do no better.
    ratings[:, BUY:NEW_HOUSE] = worth
    ratings[:, NEW_HOUSE:BLOW] = moves.house_points  # The best house to build on, or to blow at.
    house_grudge = (house_owners(view) @ grudge[..., None])[..., 0] * moves.phase[:, [pigs.WOLF]]
    ratings[:, pigs.HOUSE : BLOW] += 100 * house_grudge  # The seat matters before the house.
    ratings[:, BLOW:-1] = grudge[:, 1:]
    return SHARPNESS * ratings


def house_owners(view: View) -> Array:
    """Return the seat of each house, one-hot."""
    ends = view.flat.house_counts.cumsum(axis=1)[:, None]
    numbers = np.arange(pigs.MAX_HOUSES)[:, None]
    return np.asarray((numbers < ends) & (numbers >= ends - view.flat.house_counts[:, None]))


def tiles_built(view: View) -> Array:
    """Return how many of each tile each seat has."""
    houses = view.flat.houses
    doors, roofs = (houses[..., column, None] == MATERIAL + 1 for column in (0, 1))
    tiles = np.choose(PART, [roofs, houses[..., 2 + MATERIAL], doors])
    return np.asarray(house_owners(view).transpose(0, 2, 1) @ tiles)


def commonest_keeps(view: View) -> Array:
    """Rate from 0 to 1 the keeps, by how well they hold just the commonest useful symbol."""
    is_useful = view.moves.tile_available.reshape(-1, pigs.NUM_MATERIALS, pigs.NUM_PARTS).any(1)
    symbol = ((view.flat.free_dice + 1) * is_useful).argmax(axis=1)
    shows_symbol = view.flat.dice[np.arange(len(symbol)), :, symbol]
    is_kept = np.arange(pigs.NUM_KEEPS) >> np.arange(pigs.NUM_DICE)[:, None] & 1
    return np.asarray(0.5 + (shows_symbol - 0.5) @ is_kept / pigs.NUM_DICE)


def habit_hasty(view: View) -> Array:
    """It buys as soon as the dice pay for anything, and blows at the next seat."""
    return play(view, POINTS + 2 * IS_ROOF, view.moves.seat_turns_away == 1, commonest_keeps(view))


def habit_windows(view: View) -> Array:
    """It piles up windows, and wants a roof only once its house is tall or the end is near."""
    wants_roof = (view.moves.seat_best_house[:, :1] >= 10) | (view.moves.end_within[:, 2:] > 0)
    worth = POINTS * (1 + 4 * (PART == WINDOW) + IS_ROOF * np.where(wants_roof, 8, -0.8))
    return play(view, worth, view.moves.seat_points)


def cycle_cottage(view: View) -> Array:
    """It goes for a door, a window and then a roof, by what its open house lacks."""
    has_house, needs_door = view.moves.seat_can_roof[:, :1], view.moves.seat_needs_door[:, :1]
    is_open = house_owners(view)[..., 0] & (view.flat.houses[..., 1] == 0)
    has_window = (is_open & view.flat.houses[..., 2:5].any(axis=2)).any(axis=1, keepdims=True)
    goal = CYCLE[((has_house > needs_door) * (1 + has_window)).astype(int)]
    return play(view, (POINTS + 2) * np.where(goal == PART, 1, 0.2), view.moves.seat_best_house)


def cycle_clock(view: View) -> Array:
    """It goes for a door, a window and a roof in successive rounds, whatever it holds."""
    rounds = (view.flat.turn.ravel() // view.flat.seated.sum(axis=1)).astype(int)
    goal = CYCLE[rounds % len(CYCLE), None]
    return play(view, POINTS * np.where(goal == PART, 1, 0.25), view.moves.seat_roofed_risk)


def greedy_points(view: View) -> Array:
    """It goes for the most points now, so it roofs a house as soon as it can."""
    worth = view.moves.tile_points + IS_ROOF * 2 * view.moves.tile_house
    return play(view, worth, view.moves.seat_points)


def greedy_brick(view: View) -> Array:
    """It rerolls for the dearest tile whatever the risk, and settles for less only at the end."""
    return play(view, 6.0**MATERIAL * (1 + IS_ROOF), view.moves.seat_roofed_risk)


def imitator_leader(view: View) -> Array:
    """It goes for the parts of which the leading opponent has more, and blows at that seat."""
    standing = view.moves.seat_points + view.moves.seat_best_house / 2 + view.flat.seated
    built = tiles_built(view)
    lacking = built[np.arange(len(built)), 1 + standing[:, 1:].argmax(axis=1)] - built[:, 0]
    parts_lacking = lacking @ (PART[:, None] == PART)
    return play(view, POINTS * (1 + IS_ROOF + 3 * parts_lacking.clip(0, 2)), standing)


def imitator_neighbour(view: View) -> Array:
    """It goes for the very tiles that the seat before it has and it lacks, and spares that seat."""
    built, previous = tiles_built(view), view.flat.seated.sum(axis=1).astype(int) - 1
    lacking = built[np.arange(len(built)), previous] > built[:, 0]
    grudge = np.arange(built.shape[1]) != previous[:, None]
    return play(view, POINTS * (1 + IS_ROOF) + 12 * lacking, grudge)


SCRIPTS: dict[str, Script] = {
    "habit_hasty": Script(habit_hasty),
    "habit_windows": Script(habit_windows),
    "cycle_cottage": Script(cycle_cottage),
    "cycle_clock": Script(cycle_clock),
    "greedy_points": Script(greedy_points),
    "greedy_brick": Script(greedy_brick),
    "imitator_leader": Script(imitator_leader),
    "imitator_neighbour": Script(imitator_neighbour),
}

"""Plans are the sets of tiles that one turn can buy. Their worths determine the best rerolls."""

from itertools import product

import numpy as np

from turkeypigs_env.games.pigs import dice_probs, rules, state
from turkeypigs_env.games.pigs.houses import part_of
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import Array, Record, fill, inline, jit, workspace

# Plans 0 to 8 buy that tile. Pairs follow, doors before windows before roofs, so that the second
# tile can join the first. Then comes buying nothing, and last, as if it were a plan, the wolf.
_PAIRS = [
    (first, second)
    for first, second in product(range(state.NUM_STACKS), repeat=2)
    if (part_of(first), first) >= (part_of(second), second)
    and rules.price(first) + rules.price(second) <= state.NUM_DICE
]
PLAN_TILES = np.array(
    [*((t, NOTHING) for t in range(state.NUM_STACKS)), *_PAIRS, (NOTHING, NOTHING)]
)
BUY_NOTHING, TURN_WOLF, NUM_PLANS = len(PLAN_TILES) - 1, len(PLAN_TILES), len(PLAN_TILES) + 1
IMPOSSIBLE = -1e6
_DICE_NEEDED = np.array(
    [
        [sum(rules.price(t) for t in tiles if t != NOTHING and part_of(t) == p) for p in range(3)]
        for tiles in PLAN_TILES
    ]
)
_AFFORDS = (dice_probs.OUTCOMES[:, None] >= _DICE_NEEDED).all(axis=2)
AFFORDED = np.argwhere(_AFFORDS)  # Pairs of an outcome and a plan that it pays for.
# By plan and outcome, the most that the plan can be worth.
_CEILINGS = np.where(_AFFORDS.T, np.inf, IMPOSSIBLE).astype(np.float32, order="C")
_NUM_OUTCOMES, _WOLF_KEEPS = len(dice_probs.OUTCOMES), 2**state.WOLF_DICE

_new_work = workspace(
    ("grid", np.float32, dice_probs.GRID_SHAPE), ("values", np.float32, _NUM_OUTCOMES)
)


@inline
def is_possible(g: Record, plan: int, unroofed: int) -> bool:
    """Whether the plan's tiles are in stock and can be placed, given `unroofed` unroofed houses."""
    first, second = PLAN_TILES[plan, 0], PLAN_TILES[plan, 1]
    if first == NOTHING:
        return True
    roofs = int(part_of(first) == state.ROOF)  # A first door or window makes a place for a roof.
    if second != NOTHING:
        if part_of(first) == part_of(second) and not g.split_dice:
            return False
        if g.stack_sizes[second] < (2 if first == second else 1):
            return False
        roofs *= 2
    return bool(g.stack_sizes[first] > 0 and unroofed >= roofs)


@inline
def is_paid_for(g: Record, plan: int) -> bool:
    paid = True
    for part in range(state.NUM_PARTS):
        paid &= rules.free_dice(g, part) >= _DICE_NEEDED[plan, part]
    return paid


@inline
def grant_dice(g: Record, plan: int) -> None:
    """End the rolling with just the dice that pay for the plan."""
    g.phase = state.BUILD
    for part in range(state.NUM_PARTS):
        g.showing[part], g.spent[part] = _DICE_NEEDED[plan, part], 0


@inline
def stacks_emptied(g: Record, plan: int) -> int:
    first, second = PLAN_TILES[plan, 0], PLAN_TILES[plan, 1]
    if first == second:
        return 1 if first != NOTHING and g.stack_sizes[first] == 2 else 0
    emptied = 1 if g.stack_sizes[first] == 1 else 0
    return emptied + (1 if second != NOTHING and g.stack_sizes[second] == 1 else 0)


@jit
def rate_dice(g: Record, worths: Array, ratings: Array) -> None:
    """Rate each keep, purchase and the end of the turn by the plans that it leads to."""
    ratings[state.END_TURN] = worths[BUY_NOTHING]
    for tile in range(state.NUM_STACKS):
        ratings[state.BUY + tile] = IMPOSSIBLE
    for plan in range(BUY_NOTHING):
        if is_paid_for(g, plan):
            action = state.BUY + PLAN_TILES[plan, 0]
            ratings[action] = max(ratings[action], worths[plan])
    if g.phase != state.ROLL:
        return
    work = _new_work()
    fill(work.values, IMPOSSIBLE)
    for plan in range(TURN_WOLF):
        for outcome in range(_NUM_OUTCOMES):
            worth = min(np.float32(worths[plan]), _CEILINGS[plan, outcome])
            work.values[outcome] = max(work.values[outcome], worth)
    dice_probs.solve(work.values, worths[TURN_WOLF], state.MAX_ROLLS - g.rolls, work.grid)
    for first in range(0, state.NUM_KEEPS, _WOLF_KEEPS):  # Nested, so that lookups are shared.
        column = dice_probs.entry(g.dice, first)[1]
        for keep in range(_WOLF_KEEPS):
            if first + keep < state.NUM_KEEPS:
                ratings[first + keep] = work.grid[dice_probs.entry(g.dice, keep)[0], column]

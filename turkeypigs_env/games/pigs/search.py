"""Monte Carlo search for The Three Little Pigs.

Playouts are too noisy to tell 31 keeps apart, so they value the few things that a turn can end
in: each plan, and the wolf. The dice are then played exactly for those values. All candidates
meet the same shuffles, rolls and spins, turn by turn.
"""

import numpy as np

from turkeypigs_env.games.chance import CHANCE, draw, scramble, shuffle
from turkeypigs_env.games.compiled import Array, Record, fill, inline, jit, record_dtype, workspace
from turkeypigs_env.games.pigs import heuristic, plans, rules
from turkeypigs_env.games.pigs.heuristic import Style
from turkeypigs_env.games.pigs.houses import part_of
from turkeypigs_env.games.pigs.state import (
    BUILD,
    BUY,
    END_TURN,
    NUM_ACTIONS,
    NUM_PARTS,
    NUM_STACKS,
    PLACE,
    ROLL,
    STATE,
    WOLF,
)
from turkeypigs_env.games.record import NOTHING, PLAYING, win_share

DEFAULT_BUDGET = 600
import os
HORIZON_ROUNDS = float(os.environ.get("H", 1))  # After these the position is judged, not played on.
PRIOR_TRIALS = float(os.environ.get("PT", 20))  # After this many trials the playouts count as much as the heuristic's worths.
PRIOR_SCALE = float(os.environ.get("PS", 1))
SPREAD, SPREAD_PER_ROUND = float(os.environ.get("S0", 2)), float(os.environ.get("S1", 1))  # Of the final points about the heuristic's standings.

_new_work = workspace(
    record_dtype(
        [
            ("games", STATE, 2),
            ("wins", np.float64, NUM_ACTIONS),  # By plan or by action.
            ("candidates", np.int8, NUM_ACTIONS),
        ]
    )
)


@inline
def _spread(outlook: Record) -> float:
    return float(SPREAD + SPREAD_PER_ROUND * np.sqrt(outlook.rounds))


@jit
def _win_chance(g: Record, me: int, outlook: Record) -> float:
    crowd = 0.0
    for seat in range(g.num_players):
        crowd += np.exp((outlook.standings[seat] - outlook.standings[me]) / _spread(outlook))
    return 1 / crowd


@jit
def _play_turn(g: Record, style: Style) -> None:
    """Finish the turn as the heuristic would. Rerolls change no worths, so they are kept."""
    outlook, turn, rerolled = heuristic.new_outlook(), g.turn, False
    while g.turn == turn:
        rules.mark_legal(g)
        if not rerolled:
            heuristic.rate(g, style, outlook)
        elif g.phase != WOLF:
            plans.rate_dice(g, outlook.worths, outlook.ratings)
        action = heuristic.best_legal(g, outlook.ratings)
        rerolled = action < END_TURN
        rules.apply(g, action)


@jit
def _carry_out(g: Record, style: Style, plan: int) -> None:
    """Play a plan, as if the dice had come up for it."""
    if plan == plans.TURN_WOLF:
        g.phase = WOLF
        _play_turn(g, style)
        return
    turn = g.turn
    g.phase = BUILD
    for part in range(NUM_PARTS):
        g.showing[part] = g.spent[part] = 0
    for tile in plans.PLAN_TILES[plan]:
        if tile != NOTHING:
            g.showing[part_of(tile)] += rules.price(tile)
    for tile in plans.PLAN_TILES[plan]:
        if tile != NOTHING and g.turn == turn and rules.can_buy(g, tile):
            rules.apply(g, BUY + tile)
            if g.phase == PLACE:
                outlook = heuristic.new_outlook()
                rules.mark_legal(g)
                heuristic.rate(g, style, outlook)
                rules.apply(g, heuristic.best_legal(g, outlook.ratings))
    if g.turn == turn:
        rules.apply(g, END_TURN)


@jit
def _playout(g: Record, style: Style, candidate: int, by_plan: bool, luck: np.uint64) -> float:
    me, first_turn = g.to_act, g.turn
    g.streams[CHANCE] = luck
    if by_plan:
        _carry_out(g, style, candidate)
    else:
        rules.apply(g, candidate)
        if g.turn == first_turn:
            _play_turn(g, style)
    while g.ending == PLAYING and g.turn <= first_turn + HORIZON_ROUNDS * g.num_players:
        g.streams[CHANCE] = scramble(luck ^ np.uint64(g.turn))
        rules.begin_turn(g)  # Rolled again, so that an earlier spin shifts nobody's dice.
        _play_turn(g, style)
    if g.ending != PLAYING:
        return win_share(g, me)
    outlook = heuristic.new_outlook()
    heuristic.look_around(g, style, outlook)
    return _win_chance(g, me, outlook)


@jit
def _trial(g: Record, style: Style, by_plan: bool, work: Record) -> None:
    work.games[0] = g
    for tile in range(NUM_STACKS):
        shuffle(g, work.games[0].stacks[tile], g.stack_sizes[tile] - 1)
    luck = draw(g, CHANCE)
    for candidate in range(NUM_ACTIONS):
        if work.candidates[candidate]:
            work.games[1] = work.games[0]
            work.wins[candidate] += _playout(work.games[1], style, candidate, by_plan, luck)


@jit
def search(g: Record, style: Style, budget: int, weights: Array) -> None:
    """Put all the weight on the best action found in about `budget` playouts."""
    work, outlook = _new_work(), heuristic.new_outlook()
    heuristic.rate(g, style, outlook)
    by_plan = g.phase in (ROLL, BUILD)
    values = outlook.worths[:] if by_plan else outlook.ratings[:]
    count = 0
    for candidate in range(len(values)):
        if not by_plan:
            wanted = g.legal[candidate] != 0
        elif candidate == plans.TURN_WOLF:
            wanted = g.phase == ROLL
        else:
            wanted = values[candidate] > plans.IMPOSSIBLE
            wanted &= g.phase == ROLL or plans.is_paid_for(g, candidate)
        work.candidates[candidate] = wanted
        count += 1 if wanted else 0
    trials = budget // max(count, 8) if count > 1 else 0
    for _ in range(trials):
        _trial(g, style, by_plan, work)
    chance = _win_chance(g, g.to_act, outlook)
    wins_per_point = PRIOR_SCALE * max(chance * (1 - chance), 0.02) / _spread(outlook)
    for candidate in range(len(values)):
        if work.candidates[candidate]:
            values[candidate] += work.wins[candidate] / (PRIOR_TRIALS * wins_per_point)
    if by_plan:
        plans.rate_dice(g, outlook.worths, outlook.ratings)
    fill(weights, 0)
    weights[heuristic.best_legal(g, outlook.ratings)] = 1

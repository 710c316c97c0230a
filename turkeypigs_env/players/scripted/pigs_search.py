"""Monte Carlo search for The Three Little Pigs.

Playouts are too noisy to tell 31 keeps apart, so they value the few ways in which a turn can end:
each plan, and the wolf. The dice are then played optimally for those values. All candidates
get the same shuffles, rolls and spins, turn by turn.
"""

import numpy as np

from turkeypigs_env.games.chance import CHANCE, draw, scramble, shuffle
from turkeypigs_env.games.pigs import GAME, rules, state
from turkeypigs_env.games.record import NOTHING, PLAYING, steps_to, win_share
from turkeypigs_env.jit import Array, Record, fill, inline, jit, total, workspace
from turkeypigs_env.players.rows import add_values
from turkeypigs_env.players.scripted import pigs_heuristic as heuristic
from turkeypigs_env.players.scripted import pigs_plans as plans
from turkeypigs_env.players.scripted.pigs_heuristic import Style

DEFAULT_BUDGET = 1200
HORIZON_ROUNDS = 1  # After this many rounds, a playout stops and its position is evaluated.
PRIOR_TRIALS = 30  # After this many trials the playouts count as much as the heuristic's worths.
EARLY_ROUNDS = 4.0  # With more rounds to go, playouts teach little, so fewer are made.
# These are fitted to the heuristic's self-play. SPREAD is how far final points scatter around its
# standings. Waiting a round for one's turn costs WAIT_COST in log odds, and up to
# LATE_WAIT_COST more near the end of the game.
SPREAD, SPREAD_PER_ROUND = 4.6, 1.6
WAIT_COST, LATE_WAIT_COST = 0.3, 1.5

_advance, _resolve_chance = GAME.dealer.advance, GAME.dealer.resolve_chance
_new_work = workspace(
    ("games", state.STATE, 2),
    ("wins", np.float64, state.NUM_ACTIONS),  # By plan or by action.
    ("candidates", np.int8, state.NUM_ACTIONS),
)


@inline
def _spread(outlook: Record) -> float:
    return float(SPREAD + SPREAD_PER_ROUND * np.sqrt(outlook.rounds))


@jit
def _win_chance(g: Record, me: int, outlook: Record) -> float:
    crowd = 0.0
    for seat in range(g.num_players):
        lead = (outlook.standings[seat] - outlook.standings[me]) / _spread(outlook)
        wait = (steps_to(g, g.to_act, seat) - steps_to(g, g.to_act, me)) / g.num_players
        crowd += np.exp(lead - wait * (WAIT_COST + LATE_WAIT_COST / (1 + outlook.rounds**2)))
    return 1 / crowd


@jit
def play_turn(g: Record, style: Style) -> None:
    """Finish the turn as the heuristic would."""
    outlook, turn = heuristic.new_outlook(), g.turn
    while g.turn == turn:
        rules.mark_legal(g)
        _advance(g, heuristic.choose(g, style, outlook, np.uint64(0)))


@jit
def carry_out(g: Record, style: Style, plan: int) -> None:
    """Play a plan, as if the dice had come up for it."""
    if plan == plans.TURN_WOLF:
        g.phase = state.WOLF
        play_turn(g, style)
        return
    turn = g.turn
    plans.grant_dice(g, plan)
    for tile in plans.PLAN_TILES[plan]:
        if tile != NOTHING and g.turn == turn and rules.can_buy(g, tile):
            _advance(g, state.BUY + tile)
            if g.phase == state.PLACE:
                rules.mark_legal(g)
                _advance(g, heuristic.choose(g, style, heuristic.new_outlook(), np.uint64(0)))
    if g.turn == turn:
        _advance(g, state.END_TURN)


@jit
def _playout(g: Record, style: Style, candidate: int, by_plan: bool, bits: np.uint64) -> float:
    me, first_turn = g.to_act, g.turn
    g.streams[CHANCE] = bits
    if by_plan:
        carry_out(g, style, candidate)
    else:
        _advance(g, candidate)
        if g.turn == first_turn:
            play_turn(g, style)
    while g.ending == PLAYING and g.turn <= first_turn + HORIZON_ROUNDS * g.num_players:
        g.streams[CHANCE] = scramble(bits ^ np.uint64(g.turn))
        rules.begin_turn(g)  # Roll again, so that earlier spins do not shift the dice stream.
        _resolve_chance(g)
        play_turn(g, style)
    if g.ending != PLAYING:
        return win_share(g, me)
    outlook = heuristic.new_outlook()
    heuristic.look_around(g, style, outlook)
    return _win_chance(g, me, outlook)


@jit
def _trial(g: Record, style: Style, by_plan: bool, work: Record) -> None:
    work.games[0] = g
    for tile in range(state.NUM_STACKS):
        shuffle(g, work.games[0].stacks[tile], g.stack_sizes[tile] - 1)
    bits = draw(g, CHANCE)
    for candidate in range(state.NUM_ACTIONS):
        if work.candidates[candidate]:
            work.games[1] = work.games[0]
            work.wins[candidate] += _playout(work.games[1], style, candidate, by_plan, bits)


@inline
def _adds_up(g: Record, outlook: Record, plan: int) -> bool:
    """Whether a pair of tiles can be valued from the playouts of each alone."""
    if g.phase != state.ROLL or not state.NUM_STACKS <= plan < plans.BUY_NOTHING:
        return False
    second = plans.PLAN_TILES[plan, 1]
    may_end = plans.stacks_emptied(g, plan) > max(rules.stacks_to_go(g) - 3, 0)
    return bool(outlook.worths[second] > plans.IMPOSSIBLE and not may_end)


@inline
def _needs_playouts(g: Record, outlook: Record, plan: int) -> bool:
    if plan == plans.TURN_WOLF:
        return bool(g.phase == state.ROLL)
    in_reach = g.phase == state.ROLL or plans.is_paid_for(g, plan)
    is_possible = outlook.worths[plan] > plans.IMPOSSIBLE
    return bool(in_reach and is_possible and not _adds_up(g, outlook, plan))


@jit
def search(g: Record, style: Style, budget: int, weights: Array) -> None:
    """Put all the weight on the best action found in at most `budget` playouts."""
    work, outlook = _new_work(), heuristic.new_outlook()
    heuristic.rate(g, style, outlook)
    by_plan = g.phase in (state.ROLL, state.BUILD)
    for candidate in range(plans.NUM_PLANS if by_plan else state.NUM_ACTIONS):
        wanted = _needs_playouts(g, outlook, candidate) if by_plan else g.legal[candidate] != 0
        work.candidates[candidate] = wanted
    count = total(work.candidates)
    budget //= 1 + int(outlook.rounds / EARLY_ROUNDS) ** 2
    for _ in range(budget // max(count, 8) if count > 1 else 0):
        _trial(g, style, by_plan, work)
    wins, chance = work.wins, _win_chance(g, g.to_act, outlook)
    points_per_win = _spread(outlook) / max(chance * (1 - chance), 0.02) / PRIOR_TRIALS
    if by_plan:
        for plan in range(plans.NUM_PLANS):
            if _adds_up(g, outlook, plan):
                first, second = plans.PLAN_TILES[plan, 0], plans.PLAN_TILES[plan, 1]
                wins[plan] = wins[first] + wins[second] - wins[plans.BUY_NOTHING]
            if outlook.worths[plan] > plans.IMPOSSIBLE:
                outlook.worths[plan] += wins[plan] * points_per_win
        plans.rate_dice(g, outlook.worths, outlook.ratings)
    else:
        add_values(outlook.ratings, points_per_win, wins)
    fill(weights, 0)
    weights[heuristic.best_legal(g, outlook.ratings)] = 1

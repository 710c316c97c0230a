"""Monte Carlo search for Happy Turkey Day.

Each trial deals the hidden cards afresh, lets the heuristic guess everyone else's secret choice,
and plays the game out once for each candidate on that same deal. The weaker candidates are
dropped as the budget runs down.
"""

import numpy as np

from turkeypigs_env.games.chance import CHANCE, OPPONENTS, draw
from turkeypigs_env.games.record import PLAYING, clockwise, steps_to, win_share
from turkeypigs_env.games.turkey import GAME, draws
from turkeypigs_env.games.turkey.state import CHOOSE, NUM_ACTIONS, STATE
from turkeypigs_env.jit import Array, Record, inline, jit, total, workspace
from turkeypigs_env.players.rows import copy_values
from turkeypigs_env.players.scripted import turkey_heuristic as heuristic
from turkeypigs_env.players.scripted.turkey_heuristic import Style

DEFAULT_BUDGET = 240
STAGES = 3
PRIOR_WEIGHT = 0.15  # Win share that one unit of the heuristic's rating counts for.
PRIOR_TRIALS = 40  # After this many trials the playouts count as much as that rating.

_advance = GAME.dealer.advance
_new_work = workspace(
    ("games", STATE, 2),
    ("prior", np.float64, NUM_ACTIONS),
    ("wins", np.float64, NUM_ACTIONS),
    ("alive", np.int8, NUM_ACTIONS),
)


@inline
def _heuristic_move(g: Record, me: int, style: Style) -> int:
    is_guess = g.to_act != me  # Add noise, as real opponents differ from the model.
    counts_majorities = heuristic.has_majority_points(g)
    return heuristic.simulate_move(g, style, is_guess, counts_majorities, draw(g, OPPONENTS))


@jit
def _trial(g: Record, style: Style, work: Record) -> None:
    me = g.to_act
    work.games[0] = g
    deal = work.games[0]
    deal.streams[CHANCE], deal.streams[OPPONENTS] = draw(g, CHANCE), draw(g, CHANCE)
    draws.shuffle_hidden(deal)
    if g.phase == CHOOSE:
        for step in range(steps_to(g, g.farmer, me)):
            deal.to_act = clockwise(g, g.farmer, step)
            deal.choices[deal.to_act] = _heuristic_move(deal, me, style)
        deal.to_act = me
    for action in range(NUM_ACTIONS):
        if work.alive[action]:
            work.games[1] = deal
            future = work.games[1]
            _advance(future, action)
            while future.ending == PLAYING:
                _advance(future, _heuristic_move(future, me, style))
            work.wins[action] += win_share(future, me)


@jit
def search(g: Record, style: Style, budget: int, weights: Array) -> None:
    """Put all the weight on the best action found in about `budget` playouts."""
    work = _new_work()
    heuristic.rate(g, style, work.prior, heuristic.has_majority_points(g))
    copy_values(work.alive, g.legal)
    if g.phase != CHOOSE:  # Less is at stake in naming the diet or picking a card.
        budget //= 4
    for stage in range(STAGES):
        candidates = total(work.alive)
        for _ in range(budget // STAGES // candidates if candidates > 1 else 0):
            _trial(g, style, work)
        survivors = 1 if stage == STAGES - 1 else max(2, candidates * 2 // 3)
        for _ in range(candidates - survivors):
            worst, lowest = 0, np.inf
            for action in range(NUM_ACTIONS):
                merit = work.wins[action] + PRIOR_TRIALS * PRIOR_WEIGHT * work.prior[action]
                if work.alive[action] and merit < lowest:
                    worst, lowest = action, merit
            work.alive[worst] = 0
    copy_values(weights, work.alive)

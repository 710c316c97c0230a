"""Compiled steps for a caller that picks the outcomes of chance itself."""

from functools import cache

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NO_CHANCE, PLAYING, clear_outcome, earned
from turkeypigs_env.support.compiled import Array, Record, atomic_kernel, inline, workspace

CHANCE_NODE, TERMINAL, IMPOSSIBLE = -1, -2, -3  # In place of a seat to act.


@inline
def next_to_act(g: Record) -> int:
    if g.ending != PLAYING:
        return TERMINAL
    return int(g.to_act) if g.chance_event == NO_CHANCE else CHANCE_NODE


class Stepper:
    """All kernels but `add_returns` take an array of one record."""

    def __init__(self, game: Game) -> None:
        rules, own = game.rules, game.owner
        set_up, mark_legal, outcome_odds = rules.set_up, rules.mark_legal, rules.outcome_odds
        apply_action, apply_outcome = rules.apply_action, rules.apply_outcome
        num_actions, num_outcomes = game.num_actions, game.state.NUM_OUTCOMES
        new_work = workspace(("odds", np.float64, (num_outcomes,)))

        @atomic_kernel
        @own
        def begin_undealt(games: Array) -> None:
            clear_outcome(games[0])
            set_up(games[0])

        @atomic_kernel
        @own
        def list_odds(games: Array, odds: Array) -> None:
            outcome_odds(games[0], odds)

        @atomic_kernel
        @own
        def step_once(games: Array, step: int) -> int:
            """Play an action or an outcome. Return `next_to_act`, or IMPOSSIBLE."""
            g, odds = games[0], new_work().odds[:]
            if g.chance_event != NO_CHANCE:
                outcome_odds(g, odds)
                if not (0 <= step < num_outcomes and odds[step] > 0):
                    return IMPOSSIBLE
                apply_outcome(g, step)
            elif 0 <= step < num_actions and g.legal[step]:
                apply_action(g, step)
            else:
                return IMPOSSIBLE
            if g.chance_event == NO_CHANCE:
                mark_legal(g)
            return next_to_act(g)

        @atomic_kernel
        @own
        def add_returns(games: Array, returns: Array) -> None:
            for index in range(len(games)):
                for seat in range(len(returns)):
                    returns[seat] += earned(games[index], seat)

        self.add_returns = add_returns
        self.begin_undealt, self.list_odds, self.step_once = begin_undealt, list_odds, step_once


get_stepper = cache(Stepper)

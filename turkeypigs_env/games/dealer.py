"""Drawing chance. The rules stop at each chance event, and are told what came up."""

from collections.abc import Callable

import numpy as np

from turkeypigs_env.games.chance import CHANCE, draw, pick_weighted
from turkeypigs_env.games.protocols import DrawsModule, RulesModule, StateModule
from turkeypigs_env.games.record import NO_CHANCE
from turkeypigs_env.support.compiled import Owner, Record, inline, jit, workspace


class Dealer:
    """One game's compiled steps from decision to decision, with chance from a record's stream."""

    def __init__(
        self, own: Owner, state: StateModule, rules: RulesModule, draws: DrawsModule | None
    ) -> None:
        apply_action, apply_outcome = rules.apply_action, rules.apply_outcome
        self.shuffle_hidden = _shuffle_nothing if draws is None else draws.shuffle_hidden
        self.reshuffle_hidden = _shuffle_nothing if draws is None else draws.reshuffle_hidden
        draw_outcome = _by_odds(own, state, rules) if draws is None else draws.draw_outcome

        @jit
        @own
        def resolve_chance(g: Record) -> None:
            while g.chance_event != NO_CHANCE:
                apply_outcome(g, draw_outcome(g))

        @inline
        @own
        def advance(g: Record, action: int) -> None:
            apply_action(g, action)
            resolve_chance(g)

        self.advance, self.resolve_chance, self.draw_outcome = advance, resolve_chance, draw_outcome


@inline
def _shuffle_nothing(g: Record) -> None:
    pass


def _by_odds(own: Owner, state: StateModule, rules: RulesModule) -> Callable[[Record], int]:
    new_work = workspace(("odds", np.float64, (state.NUM_OUTCOMES,)))
    outcome_odds = rules.outcome_odds

    @jit
    @own
    def draw_outcome(g: Record) -> int:
        work = new_work()
        outcome_odds(g, work.odds)
        return pick_weighted(work.odds, draw(g, CHANCE))

    return draw_outcome

"""How each move would turn out if the game ended with the next deal.

A small network cannot work out the last weighing from counts, so late in the game it is shown
trials of the round. They use a fixed seed and public fields only, so they follow from the
observation.
"""

import numpy as np

from turkeypigs_env.games.chance import CHANCE, OPPONENTS, draw, pick_weighted
from turkeypigs_env.games.record import MAX_SEATS, PLAYING, win_share
from turkeypigs_env.games.turkey import GAME, draws, rules, state
from turkeypigs_env.games.turkey.observation import next_card_gain
from turkeypigs_env.games.turkey.rules import ending_chance
from turkeypigs_env.players.features import softened
from turkeypigs_env.players.turkey.inputs import as_coop_move
from turkeypigs_env.support.compiled import Array, Record, inline, jit, total, workspace

# Half of the trials expect the heuristic's choices from the others, and half any plausible ones.
EXPECTED, PLAUSIBLE = range(2)
_LAST_ROUND_TRIALS, _LATE_TRIALS = 16, 4
_LATE_CARDS = 28

_advance, _resolve_chance = GAME.dealer.advance, GAME.dealer.resolve_chance
_new_work = workspace(
    ("games", state.STATE, 2),
    ("cards", np.int64, MAX_SEATS),  # What each seat chooses in this trial.
    ("plausible", np.float64, state.NUM_ACTION_CARDS),
)


@inline
def _count_trials(g: Record) -> int:
    if ending_chance(g, state.NUM_COOPS + 1) > 0:
        return _LAST_ROUND_TRIALS if g.phase == state.CHOOSE else _LAST_ROUND_TRIALS // 2
    return _LATE_TRIALS if g.cards_left <= _LATE_CARDS else 0


@inline
def _richest_pick(g: Record) -> int:
    best, most = 0, -np.inf
    for kind in range(state.NUM_KINDS):
        if g.coops[g.revealed[g.to_act], kind] > 0:
            gain = next_card_gain(g, g.to_act, kind)
            best, most = kind if gain > most else best, max(most, gain)
    return state.TAKE + best


@inline
def _finish_round(g: Record, cards: Array) -> None:
    if g.phase == state.CHOOSE:
        for seat in range(g.num_players):
            g.choices[seat] = cards[seat]
        rules.reveal(g)
        _resolve_chance(g)
    while g.phase == state.PICK:
        _advance(g, _richest_pick(g))


@inline
def _add_outcome(g: Record, me: int, fat_before: int, weight: float, out: Record) -> None:
    if g.ending == PLAYING:
        rules.end_game(g)
    rival_fat = rival_points = 0
    for seat in range(g.num_players):
        if seat != me:
            rival_fat = max(rival_fat, g.fat[seat])
            rival_points = max(rival_points, g.points[seat])
    out.win_share += weight * win_share(g, me)
    out.eliminated += weight * g.eliminated[me]
    out.fat_margin += weight * softened((rival_fat - g.fat[me] - 0.5) / 2)
    if not g.eliminated[me]:
        out.point_lead += weight * softened((g.points[me] - rival_points) * g.point_scale / 6)
    out.size_lead += weight * softened((g.sizes[me] - g.sizes[rules.fattest(g, me)]) / 2)
    out.tokens_gained += weight * (g.fat[me] - fat_before) / 2


@jit
def preview(g: Record, order: Array, guesses: Array, actions: Array, moves: Array) -> None:
    """Fill in the preview of each move. `guesses` has a row for each seat in `order`."""
    trials, me = _count_trials(g), g.to_act
    if trials == 0:
        return
    work = _new_work()
    work.games[0] = g
    deal = work.games[0]
    deal.streams[CHANCE], deal.streams[OPPONENTS] = CHANCE, OPPONENTS
    for card in range(state.NUM_ACTION_CARDS):
        work.plausible[card] = 2 if card == state.DIET_CARD else total(g.coops[card])
    for trial in range(trials):
        model = trial % 2
        draws.shuffle_hidden(deal)
        for place in range(1, g.num_players):
            is_guessed = model == EXPECTED and g.phase == state.CHOOSE
            chances = guesses[place][:] if is_guessed else work.plausible[:]
            work.cards[order[place]] = pick_weighted(chances, draw(deal, OPPONENTS))
        for slot in range(len(actions)):
            action = int(actions[slot])
            if action < 0 or not g.legal[action]:
                continue
            work.games[1] = deal
            future = work.games[1]
            work.cards[me] = state.DIET_CARD if g.phase == state.DIET else action
            if g.phase != state.CHOOSE:
                _advance(future, action)
            _finish_round(future, work.cards)
            out = as_coop_move(moves[slot]).preview[model]  # Every kind of move has it there.
            _add_outcome(future, me, g.fat[me], 2 / trials, out)

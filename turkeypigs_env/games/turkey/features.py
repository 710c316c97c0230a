"""What the trained networks see of Happy Turkey Day: all of it follows from the observation.

Coops and kinds are described by what they would do, not by their place or name, so one small
network can weigh them all.
"""

import numpy as np

from turkeypigs_env.games.compiled import (
    Array,
    Record,
    jit,
    record_dtype,
    total,
    workspace,
)
from turkeypigs_env.games.game import Features
from turkeypigs_env.games.reading import advise, scaled, softened
from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise, steps_to
from turkeypigs_env.games.turkey import heuristic, preview, rules
from turkeypigs_env.games.turkey.observation import card_effect, ending_chance, next_card_gain
from turkeypigs_env.games.turkey.state import (
    CHOOSE,
    DIET,
    DIET_CARD,
    NAME_DIET,
    NUM_ACTION_CARDS,
    NUM_ACTIONS,
    NUM_COOPS,
    NUM_KINDS,
    PICK,
    TAKE,
)

TABLE_SIZE, SEAT_SIZE = 24, 19
OWN_MOVE_SIZE, RIVAL_MOVE_SIZE = 24, 4
_TYPICAL = heuristic.Style()

_new_survey = workspace(
    record_dtype(
        [
            ("order", np.int64, MAX_SEATS),  # The observer, then opponents from the fattest down.
            ("gains", np.float64, (MAX_SEATS, NUM_ACTION_CARDS)),  # By place in that order.
            ("guesses", np.float64, (MAX_SEATS, NUM_ACTION_CARDS)),  # What is typically chosen.
            ("ratings", np.float64, NUM_ACTIONS),
            ("best_gain", np.float64, MAX_SEATS),
            ("risk", np.float64, NUM_COOPS),  # Chance that its next card sets off an inspection.
        ]
    )
)


@jit
def _survey(g: Record, me: int, survey: Record) -> None:
    survey.order[0] = me
    for step in range(1, g.num_players):
        seat, place = clockwise(g, me, step), 1
        for other in range(g.num_players):
            if other not in (me, seat) and rules.is_fatter(g, other, g.sizes[other], seat):
                place += 1
        survey.order[place] = seat
    for place in range(g.num_players):
        if g.phase == CHOOSE:
            heuristic.guess_card(g, survey.order[place], _TYPICAL, survey.guesses[place][:])
        for card in range(NUM_ACTION_CARDS):
            gain = card_effect(g, survey.order[place], card)[0] * g.point_scale
            survey.gains[place, card] = gain
            survey.best_gain[place] = max(survey.best_gain[place], gain)
    for coop in range(NUM_COOPS):
        if rules.kinds_in(g.coops[coop]) > 1:
            for kind in range(NUM_KINDS):
                if g.coops[coop, kind] == 0:
                    survey.risk[coop] += g.unseen[kind] / g.cards_left


@jit
def _write_table(g: Record, me: int, survey: Record, out: Array) -> None:
    out[g.phase] = 1
    out[3] = g.num_players - 4
    out[4] = g.cards_left / 32 - 1
    out[5] = ending_chance(g, NUM_COOPS)
    out[6] = ending_chance(g, NUM_COOPS + 2)
    out[7] = ending_chance(g, 2 * NUM_COOPS + 2)
    out[8] = ending_chance(g, 3 * NUM_COOPS + 3)
    out[9] = g.owed / 2
    for coop in range(NUM_COOPS):
        cards = total(g.coops[coop])
        out[10] += survey.risk[coop]
        out[11] += cards / 8
        out[12 + min(max(cards, 1), 4)] += 0.5
    most_fat, most_points = 0, -np.inf
    for place in range(1, g.num_players):
        most_fat = max(most_fat, g.fat[survey.order[place]])
        most_points = max(most_points, g.points[survey.order[place]])
    out[17] = scaled(most_fat - g.fat[me], 4)
    out[18] = softened(most_fat - g.fat[me])
    out[19] = scaled((most_points - g.points[me]) * g.point_scale, 16)
    out[20] = g.sizes[me] / 8
    out[21] = scaled(g.points[me] * g.point_scale, 32)
    out[22] = scaled(g.fat[me], 8)
    out[23] = min(g.cards_left, 24) / 12 - 1


@jit
def _write_seat(g: Record, me: int, place: int, survey: Record, out: Array) -> None:
    seat = survey.order[place]
    fatter, most_fat, largest, runner_up = 0, 0, 0, 0
    for other in range(g.num_players):
        if other != seat:
            fatter += 1 if rules.is_fatter(g, other, g.sizes[other], seat) else 0
            most_fat = max(most_fat, g.fat[other])
    for kind in range(NUM_KINDS):
        held = g.hands[seat, kind]
        runner_up = max(runner_up, min(largest, held))
        largest = max(largest, held)
        out[0] += held * g.unseen[kind] / 64
        out[1] += 0.5 if held == 0 else 0.0
    out[2] = 1
    out[3] = scaled(g.sizes[seat] - g.sizes[me], 4)
    out[4] = softened(g.sizes[seat] - g.sizes[me])
    out[5] = scaled(g.fat[seat] - g.fat[me], 4)
    out[6] = softened(g.fat[seat] - g.fat[me])
    out[7] = scaled((g.points[seat] - g.points[me]) * g.point_scale, 16)
    out[8] = softened((g.points[seat] - g.points[me]) * g.point_scale / 4)
    out[9] = softened((g.fat[seat] - most_fat) / 2)
    out[10] = max(0, 2 - fatter) / 2
    out[11] = largest / 4
    out[12] = runner_up / 4
    out[13] = scaled(survey.best_gain[place], 8)
    out[14] = steps_to(g, clockwise(g, g.farmer, 1), seat) / 4
    out[15] = seat == g.farmer
    if g.diet != NOTHING:
        out[16] = g.hands[seat, g.diet] / 4
        out[17] = g.hands[seat, g.diet] == 0
    out[18] = g.hungry[seat]


@jit
def _write_effect(g: Record, me: int, survey: Record, points: int, cards: int, out: Array) -> None:
    size = g.sizes[me] + cards
    out[4] = scaled(points * g.point_scale, 8)
    out[5] = cards / 2
    out[6] = softened((size - g.sizes[survey.order[1]] - 1.5) / 2)
    out[7] = softened((size - g.sizes[survey.order[2]] - 1.5) / 2)
    out[8] = softened((size - g.sizes[survey.order[g.num_players - 1]] - 1.5) / 2)
    out[9] = scaled(points * g.point_scale / max(abs(cards), 1), 4)


@jit
def _write_coop(g: Record, me: int, coop: int, survey: Record, out: Array) -> None:
    points, cards = card_effect(g, me, coop)
    out[0] = 1
    _write_effect(g, me, survey, points, cards, out)
    out[10] = survey.risk[coop]
    out[11] = cards == 1
    out[12] = cards % 2
    out[13] = (coop - 2) / 4
    out[14] = scaled(survey.gains[0, coop] - survey.best_gain[0], 8)
    for kind in range(NUM_KINDS):
        if g.coops[coop, kind] > 0:
            out[15] = max(out[15], scaled(next_card_gain(g, me, kind) * g.point_scale, 4))
            out[16] += g.coops[coop, kind] * g.unseen[kind] / 16
            out[17] += 1 if g.hands[me, kind] == 0 else 0
    alone = first = 1.0
    for place in range(1, g.num_players):
        rival = out[OWN_MOVE_SIZE + (place - 1) * RIVAL_MOVE_SIZE :]
        shortfall = survey.best_gain[place] - survey.gains[place, coop]
        eats_first = not rules.is_thinner(g, me, g.sizes[me], survey.order[place])
        rival[0] = scaled(survey.gains[place, coop], 8)
        rival[1] = 1 / (1 + shortfall)
        rival[2] = rival[1] if eats_first else 0.0
        out[18] += rival[1] / 2
        out[19] += rival[2] / 2
        rival[3] = survey.guesses[place, coop]
        alone *= 1 - survey.guesses[place, coop]
        first *= 1 - survey.guesses[place, coop] if eats_first else 1.0
    out[20], out[21], out[22] = survey.guesses[0, coop], alone, first
    out[23] = out[4] * (alone + first) / 2


@jit
def _write_kind(g: Record, me: int, kind: int, survey: Record, out: Array) -> None:
    """Dieting on a kind, naming it, or picking a card of it."""
    held = int(g.hands[me, kind])
    if g.phase == PICK:
        out[3] = 1
        _write_effect(g, me, survey, next_card_gain(g, me, kind), 1, out)
        out[10] = g.coops[g.revealed[me], kind] / 2
        out[12] = g.coops[g.revealed[me], kind] <= g.owed
    else:
        out[1 if g.phase == CHOOSE else 2] = 1
        _write_effect(g, me, survey, rules.points_for(g, me, kind, 0), -held, out)
    out[11] = held == 0
    out[16] = g.unseen[kind] / 8
    for place in range(1, g.num_players):
        seat = survey.order[place]
        rival = out[OWN_MOVE_SIZE + (place - 1) * RIVAL_MOVE_SIZE :]
        rival[0] = g.hands[seat, kind] / 4
        rival[1] = g.hands[seat, kind] == 0
        rival[2] = g.hungry[seat] and g.revealed[seat] == g.revealed[me]
        rival[3] = survey.guesses[place, DIET_CARD]
    out[20] = survey.guesses[0, DIET_CARD]


@jit
def write(g: Record, summary: Array, moves: Array, actions: Array, advice: Array) -> int:
    me = g.to_act
    survey = _new_survey()
    _survey(g, me, survey)
    heuristic.rate(g, _TYPICAL, survey.ratings)
    advise(g, survey.ratings, 0.3, advice)
    _write_table(g, me, survey, summary)
    for place in range(g.num_players):
        _write_seat(g, me, place, survey, summary[TABLE_SIZE + place * SEAT_SIZE :])
    if g.phase == CHOOSE:
        for card in range(NUM_ACTION_CARDS):
            actions[card] = card
        for coop in range(NUM_COOPS):
            _write_coop(g, me, coop, survey, moves[coop])
        _write_kind(g, me, g.diet, survey, moves[DIET_CARD])
    else:
        for kind in range(NUM_KINDS):
            actions[kind] = kind + (NAME_DIET if g.phase == DIET else TAKE)
            _write_kind(g, me, kind, survey, moves[kind])
    preview.preview(g, survey.order, survey.guesses, actions, moves)
    return 0


FEATURES = Features(
    version=0,
    summary_size=TABLE_SIZE + MAX_SEATS * SEAT_SIZE,
    move_size=OWN_MOVE_SIZE + (MAX_SEATS - 1) * RIVAL_MOVE_SIZE + preview.SIZE,
    num_actions=NUM_ACTIONS,
    write=write,
    odds=lambda: np.zeros((1, 0, 0), np.float32),
)

"""What the trained networks see of Happy Turkey Day: all of it follows from the observation.

Coops and kinds are described by what they would do, not by their place or name, so one small
network can weigh them all.
"""

import numpy as np

from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise, steps_to
from turkeypigs_env.games.turkey import rules, state
from turkeypigs_env.games.turkey.observation import card_effect, inspection_risk, next_card_gain
from turkeypigs_env.games.turkey.rules import ending_chance
from turkeypigs_env.players.features import Features, advise, count_inputs, scaled, softened
from turkeypigs_env.players.turkey import heuristic, preview
from turkeypigs_env.players.turkey.inputs import (
    COOP_MOVE,
    SUMMARY,
    as_coop_move,
    as_feed_move,
    as_summary,
)
from turkeypigs_env.support.compiled import Array, Record, jit, total, workspace

_TYPICAL = heuristic.Style()
_MINDS_MOST = False  # Saved networks have learnt from advice that leaves it out.

_new_survey = workspace(
    ("order", np.int64, MAX_SEATS),  # The observer, then opponents from the fattest down.
    ("gains", np.float64, (MAX_SEATS, state.NUM_ACTION_CARDS)),  # By place in that order.
    ("guesses", np.float64, (MAX_SEATS, state.NUM_ACTION_CARDS)),  # What is typically chosen.
    ("ratings", np.float64, state.NUM_ACTIONS),
    ("best_gain", np.float64, MAX_SEATS),
    ("risk", np.float64, state.NUM_COOPS),  # Chance that its next card sets off an inspection.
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
        if g.phase == state.CHOOSE:
            heuristic.guess_card(
                g, survey.order[place], _TYPICAL, survey.guesses[place][:], _MINDS_MOST
            )
        for card in range(state.NUM_ACTION_CARDS):
            gain = card_effect(g, survey.order[place], card)[0] * g.point_scale
            survey.gains[place, card] = gain
            survey.best_gain[place] = max(survey.best_gain[place], gain)
    for coop in range(state.NUM_COOPS):
        survey.risk[coop] = inspection_risk(g, coop)


@jit
def _write_table(g: Record, me: int, survey: Record, out: Record) -> None:
    out.phase[g.phase] = 1
    out.num_players = g.num_players - 4
    out.cards_left = g.cards_left / 32 - 1
    out.ending_chances[0] = ending_chance(g, state.NUM_COOPS)
    out.ending_chances[1] = ending_chance(g, state.NUM_COOPS + 2)
    out.ending_chances[2] = ending_chance(g, 2 * state.NUM_COOPS + 2)
    out.ending_chances[3] = ending_chance(g, 3 * state.NUM_COOPS + 3)
    out.owed = g.owed / 2
    for coop in range(state.NUM_COOPS):
        cards = total(g.coops[coop])
        out.inspection_risk += survey.risk[coop]
        out.feed_on_offer += cards / 8
        out.coops_by_cards[min(max(cards, 1), 4) - 1] += 0.5
    most_fat, most_points = 0, -np.inf
    for place in range(1, g.num_players):
        most_fat = max(most_fat, g.fat[survey.order[place]])
        most_points = max(most_points, g.points[survey.order[place]])
    out.fat_margin = scaled(most_fat - g.fat[me], 4)
    out.soft_fat_margin = softened(most_fat - g.fat[me])
    out.points_behind = scaled((most_points - g.points[me]) * g.point_scale, 16)
    out.own_size = g.sizes[me] / 8
    out.own_points = scaled(g.points[me] * g.point_scale, 32)
    out.own_fat = scaled(g.fat[me], 8)
    out.late_cards_left = min(g.cards_left, 24) / 12 - 1


@jit
def _write_seat(g: Record, me: int, place: int, survey: Record, out: Record) -> None:
    seat = survey.order[place]
    fatter, most_fat, largest, runner_up = 0, 0, 0, 0
    for other in range(g.num_players):
        if other != seat:
            fatter += 1 if rules.is_fatter(g, other, g.sizes[other], seat) else 0
            most_fat = max(most_fat, g.fat[other])
    for kind in range(state.NUM_KINDS):
        held = g.hands[seat, kind]
        runner_up = max(runner_up, min(largest, held))
        largest = max(largest, held)
        out.potential += held * g.unseen[kind] / 64
        out.missing_kinds += 0.5 if held == 0 else 0.0
    out.seated = 1
    out.size_lead = scaled(g.sizes[seat] - g.sizes[me], 4)
    out.soft_size_lead = softened(g.sizes[seat] - g.sizes[me])
    out.fat_lead = scaled(g.fat[seat] - g.fat[me], 4)
    out.soft_fat_lead = softened(g.fat[seat] - g.fat[me])
    out.point_lead = scaled((g.points[seat] - g.points[me]) * g.point_scale, 16)
    out.soft_point_lead = softened((g.points[seat] - g.points[me]) * g.point_scale / 4)
    out.fat_over_others = softened((g.fat[seat] - most_fat) / 2)
    out.tokens_if_weighed = max(0, 2 - fatter) / 2
    out.largest_set = largest / 4
    out.second_set = runner_up / 4
    out.best_gain = scaled(survey.best_gain[place], 8)
    out.rounds_until_farmer = steps_to(g, clockwise(g, g.farmer, 1), seat) / 4
    out.is_farmer = seat == g.farmer
    if g.diet != NOTHING:
        out.diet_cards = g.hands[seat, g.diet] / 4
        out.diet_would_fail = g.hands[seat, g.diet] == 0
    out.hungry = g.hungry[seat]


@jit
def _write_effect(g: Record, me: int, survey: Record, points: int, cards: int, out: Record) -> None:
    size = g.sizes[me] + cards
    out.points = scaled(points * g.point_scale, 8)
    out.cards = cards / 2
    out.over_fattest = softened((size - g.sizes[survey.order[1]] - 1.5) / 2)
    out.over_second = softened((size - g.sizes[survey.order[2]] - 1.5) / 2)
    out.over_thinnest = softened((size - g.sizes[survey.order[g.num_players - 1]] - 1.5) / 2)
    out.points_per_card = scaled(points * g.point_scale / max(abs(cards), 1), 4)


@jit
def _write_coop(g: Record, me: int, coop: int, survey: Record, out: Record) -> None:
    points, cards = card_effect(g, me, coop)
    out.kind.coop = 1
    _write_effect(g, me, survey, points, cards, out.effect)
    out.inspection_risk = survey.risk[coop]
    out.one_card = cards == 1
    out.odd_cards = cards % 2
    out.coop = (coop - 2) / 4
    out.gain_less_best = scaled(survey.gains[0, coop] - survey.best_gain[0], 8)
    for kind in range(state.NUM_KINDS):
        if g.coops[coop, kind] > 0:
            out.best_next_gain = max(
                out.best_next_gain, scaled(next_card_gain(g, me, kind) * g.point_scale, 4)
            )
            out.potential += g.coops[coop, kind] * g.unseen[kind] / 16
            out.new_kinds += 1 if g.hands[me, kind] == 0 else 0
    alone = first = 1.0
    for place in range(1, g.num_players):
        rival = out.rivals[place - 1]
        shortfall = survey.best_gain[place] - survey.gains[place, coop]
        eats_first = not rules.is_thinner(g, me, g.sizes[me], survey.order[place])
        rival.gain = scaled(survey.gains[place, coop], 8)
        rival.interest = 1 / (1 + shortfall)
        rival.earlier_interest = rival.interest if eats_first else 0.0
        out.interest += rival.interest / 2
        out.earlier_interest += rival.earlier_interest / 2
        rival.guess = survey.guesses[place, coop]
        alone *= 1 - survey.guesses[place, coop]
        first *= 1 - survey.guesses[place, coop] if eats_first else 1.0
    out.own_guess, out.chance_alone, out.chance_first = survey.guesses[0, coop], alone, first
    out.expected_points = out.effect.points * (alone + first) / 2


@jit
def _write_feed(g: Record, me: int, kind: int, survey: Record, out: Record) -> None:
    held = int(g.hands[me, kind])
    if g.phase == state.PICK:
        out.kind.picking = 1
        _write_effect(g, me, survey, next_card_gain(g, me, kind), 1, out.effect)
        out.in_coop = g.coops[g.revealed[me], kind] / 2
        out.can_take_all = g.coops[g.revealed[me], kind] <= g.owed
    else:
        out.kind.diet_card, out.kind.naming = g.phase == state.CHOOSE, g.phase == state.DIET
        _write_effect(g, me, survey, rules.points_for(g, me, kind, 0), -held, out.effect)
    out.none_held = held == 0
    out.unseen = g.unseen[kind] / 8
    for place in range(1, g.num_players):
        seat = survey.order[place]
        rival = out.rivals[place - 1]
        rival.held = g.hands[seat, kind] / 4
        rival.none_held = g.hands[seat, kind] == 0
        rival.at_same_coop = g.hungry[seat] and g.revealed[seat] == g.revealed[me]
        rival.diet_guess = survey.guesses[place, state.DIET_CARD]
    out.own_diet_guess = survey.guesses[0, state.DIET_CARD]


@jit
def write(g: Record, summary: Array, moves: Array, actions: Array, advice: Array) -> int:
    me = g.to_act
    survey = _new_survey()
    _survey(g, me, survey)
    heuristic.rate(g, _TYPICAL, survey.ratings, _MINDS_MOST)
    advise(g, survey.ratings, 0.3, advice)
    out = as_summary(summary)
    _write_table(g, me, survey, out.table)
    for place in range(g.num_players):
        _write_seat(g, me, place, survey, out.seats[place])
    if g.phase == state.CHOOSE:
        for card in range(state.NUM_ACTION_CARDS):
            actions[card] = card
        for coop in range(state.NUM_COOPS):
            _write_coop(g, me, coop, survey, as_coop_move(moves[coop]))
        _write_feed(g, me, g.diet, survey, as_feed_move(moves[state.DIET_CARD]))
    else:
        for kind in range(state.NUM_KINDS):
            actions[kind] = kind + (state.NAME_DIET if g.phase == state.DIET else state.TAKE)
            _write_feed(g, me, kind, survey, as_feed_move(moves[kind]))
    preview.preview(g, survey.order, survey.guesses, actions, moves)
    return 0


FEATURES = Features(
    version=0,
    summary_size=count_inputs(SUMMARY),
    move_size=count_inputs(COOP_MOVE),
    num_actions=state.NUM_ACTIONS,
    write=write,
    odds=lambda: np.zeros((1, 0, 0), np.float32),
)

"""The trained networks' inputs for Happy Turkey Day, all derived from the observation.

Coops and kinds are described by what they would do, not by their place or name, so one small
network can score them all.

The fields are in the order that saved policies depend on. A "soft" field is the `softsign` of
the quantity before it. Leads are relative to the observer.
"""

import numpy as np

from turkeypigs_env.games.chance import CHANCE, OPPONENTS, draw, pick_weighted
from turkeypigs_env.games.record import MAX_SEATS, NOTHING, PLAYING, clockwise, steps_to, win_share
from turkeypigs_env.games.turkey import GAME, draws, rules, state
from turkeypigs_env.games.turkey.observation import card_effect, inspection_risk, next_card_gain
from turkeypigs_env.games.turkey.rules import ending_chance
from turkeypigs_env.jit import Array, Record, inline, jit, record_view, softsign, total, workspace
from turkeypigs_env.players.policy_net import network
from turkeypigs_env.players.policy_net.network import named_inputs, scaled
from turkeypigs_env.players.rows import copy_values, rivals
from turkeypigs_env.players.scripted import turkey_heuristic as heuristic

BOARD = named_inputs(
    phase=3,
    num_players=1,
    cards_left=1,
    ending_chances=4,  # Thanksgiving's probability within a deal, a long deal, two and three.
    owed=1,
    inspection_risk=1,
    feed_on_offer=1,
    unused=1,
    coops_by_cards=4,  # How many coops hold at most 1, exactly 2, exactly 3, and more cards.
    fat_margin=1,
    soft_fat_margin=1,
    points_behind=1,
    own_size=1,
    own_points=1,
    own_fat=1,
    late_cards_left=1,
)
SEAT = named_inputs(
    potential=1,  # Its cards, weighted by how many of their kind are yet to come.
    missing_kinds=1,
    seated=1,
    size_lead=1,
    soft_size_lead=1,
    fat_lead=1,
    soft_fat_lead=1,
    point_lead=1,
    soft_point_lead=1,
    fat_over_others=1,
    tokens_if_weighed=1,
    largest_set=1,
    second_set=1,
    best_gain=1,
    rounds_until_farmer=1,
    is_farmer=1,
    diet_cards=1,
    diet_would_fail=1,
    hungry=1,
)
SUMMARY = named_inputs(board=BOARD, seats=(SEAT, MAX_SEATS))  # The observer, then fattest first.

_KIND_OF_MOVE = named_inputs(coop=1, diet_card=1, naming=1, picking=1)
_EFFECT = named_inputs(
    points=1, cards=1, over_fattest=1, over_second=1, over_thinnest=1, points_per_card=1
)
OUTCOME = named_inputs(
    win_share=1, eliminated=1, fat_margin=1, point_lead=1, size_lead=1, tokens_gained=1
)
_PREVIEW = (OUTCOME, 2)  # For each model of the opponents.

# A move's slot has one of these two layouts, which are the same size.
COOP_MOVE = named_inputs(
    kind=_KIND_OF_MOVE,
    effect=_EFFECT,
    inspection_risk=1,
    one_card=1,
    odd_cards=1,
    coop=1,
    gain_less_best=1,
    best_next_gain=1,
    potential=1,
    new_kinds=1,
    interest=1,  # The rivals' total interest in this coop.
    earlier_interest=1,  # The total interest of the rivals who would eat first.
    own_guess=1,  # A guess is the probability that the heuristic would choose this coop.
    chance_alone=1,
    chance_first=1,
    expected_points=1,
    rivals=(named_inputs(gain=1, interest=1, earlier_interest=1, guess=1), MAX_SEATS - 1),
    preview=_PREVIEW,
)
FEED_MOVE = named_inputs(  # Dieting on a kind, naming it, or picking a card of it.
    kind=_KIND_OF_MOVE,
    effect=_EFFECT,
    in_coop=1,
    none_held=1,
    can_take_all=1,
    unused_1=3,
    unseen=1,
    unused_2=3,
    own_diet_guess=1,
    unused_3=3,
    rivals=(named_inputs(held=1, none_held=1, at_same_coop=1, diet_guess=1), MAX_SEATS - 1),
    preview=_PREVIEW,
)
as_summary, as_coop_move, as_feed_move = map(record_view, (SUMMARY, COOP_MOVE, FEED_MOVE))
# Opponents choose like the heuristic in half of the trials, and by coop size in the other half.
EXPECTED, PLAUSIBLE = range(2)
_LAST_ROUND_TRIALS, _LATE_TRIALS = 16, 4
_LATE_CARDS = 28

_advance, _resolve_chance = GAME.dealer.advance, GAME.dealer.resolve_chance
_new_work = workspace(
    ("games", state.STATE, 2),
    ("cards", np.int64, MAX_SEATS),  # What each seat chooses in this trial.
    ("plausible", np.float64, state.NUM_ACTION_CARDS),
)
_TYPICAL = heuristic.Style()
_COUNTS_MAJORITIES = False  # Saved networks were trained on advice that ignores majority points.

_new_survey = workspace(
    ("order", np.int64, MAX_SEATS),  # The observer, then opponents from the fattest down.
    ("gains", np.float64, (MAX_SEATS, state.NUM_ACTION_CARDS)),  # By place in that order.
    ("guesses", np.float64, (MAX_SEATS, state.NUM_ACTION_CARDS)),  # The heuristic's policy.
    ("ratings", np.float64, state.NUM_ACTIONS),
    ("best_gain", np.float64, MAX_SEATS),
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
        copy_values(g.choices, cards[: g.num_players])
        rules.reveal(g)
        _resolve_chance(g)
    while g.phase == state.PICK:
        _advance(g, _richest_pick(g))


@inline
def _add_outcome(g: Record, me: int, fat_before: int, weight: float, out: Record) -> None:
    if g.ending == PLAYING:
        rules.end_game(g)
    rival_fat, rival_points = rivals(g, me, g.fat)[0], max(rivals(g, me, g.points)[0], 0)
    out.win_share += weight * win_share(g, me)
    out.eliminated += weight * g.eliminated[me]
    out.fat_margin += weight * softsign((rival_fat - g.fat[me] - 0.5) / 2)
    if not g.eliminated[me]:
        out.point_lead += weight * softsign((g.points[me] - rival_points) * g.point_scale / 6)
    out.size_lead += weight * softsign((g.sizes[me] - g.sizes[rules.fattest(g, me)]) / 2)
    out.tokens_gained += weight * (g.fat[me] - fat_before) / 2


@jit
def preview(g: Record, order: Array, guesses: Array, actions: Array, moves: Array) -> None:
    """Fill in how each move would turn out if the game ended with the next deal.

    A small network cannot work out the last weighing from counts, so late in the game it is shown
    trials of the round. They use a fixed seed and public fields only, so they follow from the
    observation. `guesses` has a row for each seat in `order`.
    """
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
            probs = guesses[place][:] if is_guessed else work.plausible[:]
            work.cards[order[place]] = pick_weighted(probs, draw(deal, OPPONENTS))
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
            out = as_coop_move(moves[slot]).preview[model]  # Both layouts have it there.
            _add_outcome(future, me, g.fat[me], 2 / trials, out)


@jit
def _survey(g: Record, me: int, survey: Record) -> None:
    for seat in range(g.num_players):
        rank = heuristic.count_fatter(g, seat)  # The observer moves ahead of those who are fatter.
        survey.order[0 if seat == me else rank + rules.is_fatter(g, seat, g.sizes[seat], me)] = seat
    for place in range(g.num_players):
        seat = survey.order[place]
        if g.phase == state.CHOOSE:
            heuristic.guess_card(g, seat, _TYPICAL, survey.guesses[place][:], _COUNTS_MAJORITIES)
        for card in range(state.NUM_ACTION_CARDS):
            gain = card_effect(g, seat, card)[0] * g.point_scale
            survey.gains[place, card] = gain
            survey.best_gain[place] = max(survey.best_gain[place], gain)


@jit
def _write_board(g: Record, me: int, out: Record) -> None:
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
        out.inspection_risk += inspection_risk(g, coop)
        out.feed_on_offer += cards / 8
        out.coops_by_cards[min(max(cards, 1), 4) - 1] += 0.5
    most_fat, most_points = rivals(g, me, g.fat)[0], rivals(g, me, g.points)[0]
    out.fat_margin = scaled(most_fat - g.fat[me], 4)
    out.soft_fat_margin = softsign(most_fat - g.fat[me])
    out.points_behind = scaled((most_points - g.points[me]) * g.point_scale, 16)
    out.own_size = g.sizes[me] / 8
    out.own_points = scaled(g.points[me] * g.point_scale, 32)
    out.own_fat = scaled(g.fat[me], 8)
    out.late_cards_left = min(g.cards_left, 24) / 12 - 1


@jit
def _write_seat(g: Record, me: int, place: int, survey: Record, out: Record) -> None:
    seat = survey.order[place]
    fatter, most_fat = heuristic.count_fatter(g, seat), rivals(g, seat, g.fat)[0]
    largest = runner_up = 0
    for kind in range(state.NUM_KINDS):
        held = g.hands[seat, kind]
        runner_up = max(runner_up, min(largest, held))
        largest = max(largest, held)
        out.potential += held * g.unseen[kind] / 64
        out.missing_kinds += 0.5 if held == 0 else 0.0
    out.seated = 1
    out.size_lead = scaled(g.sizes[seat] - g.sizes[me], 4)
    out.soft_size_lead = softsign(g.sizes[seat] - g.sizes[me])
    out.fat_lead = scaled(g.fat[seat] - g.fat[me], 4)
    out.soft_fat_lead = softsign(g.fat[seat] - g.fat[me])
    out.point_lead = scaled((g.points[seat] - g.points[me]) * g.point_scale, 16)
    out.soft_point_lead = softsign((g.points[seat] - g.points[me]) * g.point_scale / 4)
    out.fat_over_others = softsign((g.fat[seat] - most_fat) / 2)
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
    out.over_fattest = softsign((size - g.sizes[survey.order[1]] - 1.5) / 2)
    out.over_second = softsign((size - g.sizes[survey.order[2]] - 1.5) / 2)
    out.over_thinnest = softsign((size - g.sizes[survey.order[g.num_players - 1]] - 1.5) / 2)
    out.points_per_card = scaled(points * g.point_scale / max(abs(cards), 1), 4)


@jit
def _write_coop(g: Record, me: int, coop: int, survey: Record, out: Record) -> None:
    points, cards = card_effect(g, me, coop)
    out.kind.coop = 1
    _write_effect(g, me, survey, points, cards, out.effect)
    out.inspection_risk = inspection_risk(g, coop)
    out.one_card = cards == 1
    out.odd_cards = cards % 2
    out.coop = (coop - 2) / 4
    out.gain_less_best = scaled(survey.gains[0, coop] - survey.best_gain[0], 8)
    for kind in range(state.NUM_KINDS):
        if g.coops[coop, kind] > 0:
            gain = scaled(next_card_gain(g, me, kind) * g.point_scale, 4)
            out.best_next_gain = max(out.best_next_gain, gain)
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
    heuristic.rate(g, _TYPICAL, survey.ratings, _COUNTS_MAJORITIES)
    network.advise(g, survey.ratings, 0.3, advice)
    out = as_summary(summary)
    _write_board(g, me, out.board)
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
    preview(g, survey.order, survey.guesses, actions, moves)
    return 0


FEATURES = network.Features(
    version=0,
    summary_size=network.count_inputs(SUMMARY),
    move_size=network.count_inputs(COOP_MOVE),
    num_actions=state.NUM_ACTIONS,
    write=write,
    probs=lambda: np.zeros((1, 0, 0), np.float32),
)

"""The inputs of the expert's network for Happy Turkey Day, at any point before a round's reveal.

The inputs hold what cards would score, and never which kind they are, so they fit any scoring.
"""

import numpy as np

from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.games.record import MAX_SEATS, NO_CHANCE, NOBODY, NOTHING, steps_to, win_share
from turkeypigs_env.games.turkey import GAME, rules
from turkeypigs_env.games.turkey.observation import inspection_risk
from turkeypigs_env.games.turkey.state import MIN_SEATS, NUM_COOPS, NUM_KINDS, STATE
from turkeypigs_env.jit import Array, Record, clip, inline, jit, softsign, total, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert.network import ValueNetwork
from turkeypigs_env.players.rows import copy_values, rivals
from turkeypigs_env.players.scripted.turkey_heuristic import count_fatter, lead_in

_HORIZONS = np.array([1, 5, 7, 10, 15, 20])
_MORE_CARDS = np.array([1, 2, 4])
_MARGIN = 4  # Larger leads in fat tokens are clipped to this in the one-hot input.
_POINTS, _GAIN, _LIMIT = 16, 8, 4
_COOPS, _KINDS = (NUM_COOPS,), (NUM_KINDS,)

BOARD = Layout(
    [
        Part("players", (MAX_SEATS - MIN_SEATS + 1,), "one-hot"),
        Part("cards_left", (2,), "as it is, and its inverse"),
        Part("ending", _HORIZONS.shape, "the chance of Thanksgiving within so many cards"),
        Part("stage", (NUM_COOPS + 2,), "one-hot: the coop dealt to next, diet, choose"),
        Part("sizes", _COOPS, "cards in each coop, the fullest first"),
        Part("risks", _COOPS, "the chance that its next card sets off an inspection"),
        Part("undealt", _COOPS, "1 if it has yet to get this round's card"),
        Part("inspections", (), "the sum of those coops' risks"),
        Part("bonuses", (2,), "the points for a full set, and for all the majorities"),
    ]
)
SEAT = Layout(
    [
        Part("place", (MAX_SEATS,), "one-hot, clockwise from the farmer"),
        Part("fat", (2 * _MARGIN + 1,), "one-hot: tokens less the most of any rival"),
        Part("fat_leads", (2,), "tokens less those of the two rivals with the most"),
        Part("size", (), "cards in hand"),
        Part("size_leads", (3,), "over the fattest rival, the next, and the thinnest"),
        Part("size_rank", (3,), "fattest, runner-up, thinnest"),
        Part("points", (), "with majorities, like the leads"),
        Part("leads", (3, 2), "over the best rival, the next, the best survivor; wide and narrow"),
        Part("if_ended", (2,), "whether it would be dinner, and its win share"),
        Part("held", _KINDS, "cards of each kind, the most held first"),
        Part("at_stake", _KINDS, "the points that a diet of it would cost"),
        Part("gains", (*_KINDS, *_MORE_CARDS.shape), "points for so many more, while they last"),
        Part("left", _KINDS, "cards of it in the deck and the coops"),
        Part("majority", _KINDS, "its points for the most, by the lead in that kind"),
        Part("lacking", (2,), "kinds not held, and the worth of being near the next full set"),
        Part("coop_gains", _COOPS, "points for eating each coop alone"),
        Part("diet", (3,), "cards and points that the named diet takes, and 1 if it fails"),
        Part("previous_diet", (), "cards of the kind that cannot be named"),
    ]
)
_BOARD_SIZE, _SEAT_SIZE, _view_board, _view_seat = BOARD.size, SEAT.size, BOARD.view, SEAT.view
_new_work = workspace(
    ("ended", STATE, 1),
    ("standings", np.float64, MAX_SEATS),
    ("left", np.int64, NUM_KINDS),
    ("keys", np.int64, NUM_KINDS),
    ("coop_ranks", np.int64, NUM_COOPS),
    ("coop_sizes", np.int64, NUM_COOPS),
)


@inline
def _rank(keys: Array, index: int) -> int:
    """Return the rank of `keys[index]`, where the largest key has rank 0."""
    rank = 0
    for other in range(len(keys)):
        rank += int(keys[other] + int(other < index) > keys[index])
    return rank


@inline
def _gain(g: Record, points: float) -> float:
    return clip(points * g.point_scale / _GAIN, _LIMIT)


@jit
def describe(g: Record, row: Array) -> None:
    work = _new_work()
    copy_record(work.ended[0], g)
    rules.end_game(work.ended[0])
    for seat in range(g.num_players):
        work.standings[seat] = g.points[seat]
        for kind in range(NUM_KINDS):
            if g.most_points[kind] and lead_in(g, seat, kind) > 0:
                work.standings[seat] += g.most_points[kind]
    _describe_board(g, work, _view_board(row[:_BOARD_SIZE]))
    for seat in range(g.num_players):
        first = _BOARD_SIZE + seat * _SEAT_SIZE
        out = _view_seat(row[first : first + _SEAT_SIZE])
        _describe_race(g, seat, work, out)
        _describe_hand(g, seat, work, out)


@inline
def _describe_board(g: Record, work: Record, out: Record) -> None:
    out.players[g.num_players - MIN_SEATS] = 1
    out.cards_left[0], out.cards_left[1] = g.cards_left / 32, 8 / (4 + g.cards_left)
    for index in range(len(_HORIZONS)):
        out.ending[index] = rules.ending_chance(g, _HORIZONS[index])
    stage = NUM_COOPS + int(g.diet != NOTHING) if g.chance_event == NO_CHANCE else g.chance_subject
    out.stage[stage] = 1
    copy_values(work.left, g.unseen)
    for coop in range(NUM_COOPS):
        work.coop_sizes[coop] = total(g.coops[coop])
        for kind in range(NUM_KINDS):
            work.left[kind] += g.coops[coop, kind]
    for coop in range(NUM_COOPS):
        rank = work.coop_ranks[coop] = _rank(work.coop_sizes, coop)
        out.sizes[rank], out.risks[rank] = work.coop_sizes[coop] / 2, inspection_risk(g, coop)
        out.undealt[rank] = coop >= stage
        out.inspections += out.risks[rank] * out.undealt[rank]
    out.bonuses[0] = _gain(g, g.full_set_points)
    out.bonuses[1] = _gain(g, total(g.most_points) / NUM_KINDS)


@inline
def _describe_race(g: Record, seat: int, work: Record, out: Record) -> None:
    out.place[steps_to(g, g.farmer, seat)] = 1
    first, second, _ = rivals(g, seat, g.fat)
    out.fat[_MARGIN + int(clip(g.fat[seat] - first, _MARGIN))] = 1
    out.fat_leads[0] = clip((g.fat[seat] - first) / 4, _LIMIT)
    out.fat_leads[1] = clip((g.fat[seat] - second) / 4, _LIMIT)
    out.size, fatter = g.sizes[seat] / 8, count_fatter(g, seat)
    others = rivals(g, seat, g.sizes)
    for index in range(len(others)):
        out.size_leads[index] = 2 * softsign((g.sizes[seat] - others[index]) / 4)
    ended, survivor = work.ended[0], -np.inf
    for other in range(g.num_players):
        if other != seat and not ended.eliminated[other]:
            survivor = max(survivor, work.standings[other])
    out.size_rank[0], out.size_rank[1] = fatter == 0, fatter == 1
    out.size_rank[2] = rules.thinnest(g, NOBODY) == seat
    out.points = clip(work.standings[seat] * g.point_scale / _POINTS, _LIMIT)
    first, second, _ = rivals(g, seat, work.standings)
    others = (first, second, survivor)
    for index in range(len(others)):
        lead = clip((work.standings[seat] - others[index]) * g.point_scale / _POINTS, _LIMIT)
        out.leads[index, 0], out.leads[index, 1] = lead, softsign(8 * lead)
    out.if_ended[0], out.if_ended[1] = ended.eliminated[seat], win_share(ended, seat)


@inline
def _describe_hand(g: Record, seat: int, work: Record, out: Record) -> None:
    fewest = int(g.hands[seat, 0])
    for kind in range(NUM_KINDS):
        work.keys[kind] = 16 * g.hands[seat, kind] + work.left[kind]
        fewest = min(fewest, int(g.hands[seat, kind]))
    short = 0
    for kind in range(NUM_KINDS):
        rank, held, points = _rank(work.keys, kind), g.hands[seat, kind], g.kind_points[kind]
        out.held[rank], out.left[rank] = held / 4, work.left[kind] / 8
        out.at_stake[rank] = _gain(g, -rules.points_for(g, seat, kind, 0) / 2)
        for index in range(len(_MORE_CARDS)):
            gain = points[held + min(_MORE_CARDS[index], work.left[kind])] - points[held]
            out.gains[rank, index] = _gain(g, 2 * gain / (1 + index))
        if g.most_points[kind]:
            share = 1 + softsign(lead_in(g, seat, kind) - 0.5)
            out.majority[rank] = _gain(g, g.most_points[kind]) * share
        out.lacking[0] += (held == 0) / 2
        short += int(held == fewest)
    out.lacking[1] = _gain(g, 2 * g.full_set_points / short)
    for coop in range(NUM_COOPS):
        if work.coop_sizes[coop]:
            gain = rules.points_with(g, seat, g.coops[coop], 1) - g.points[seat]
            out.coop_gains[work.coop_ranks[coop]] = _gain(g, gain)
    if g.diet != NOTHING:
        out.diet[0], out.diet[2] = g.hands[seat, g.diet] / 2, g.hands[seat, g.diet] == 0
        out.diet[1] = _gain(g, rules.points_for(g, seat, g.diet, 0))
    elif g.previous_diet != NOTHING:
        out.previous_diet = g.hands[seat, g.previous_diet] / 4


NETWORK = ValueNetwork(GAME.namespace, BOARD, SEAT, describe)

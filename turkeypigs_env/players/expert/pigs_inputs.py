"""The inputs of the expert's network for The Three Little Pigs, before a turn's first roll."""

import numpy as np

from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.games.pigs import GAME, houses, rules, state, survey
from turkeypigs_env.games.pigs.state import NUM_MATERIALS, NUM_PARTS, NUM_STACKS, STACK_SIZE
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, NOTHING, steps_to
from turkeypigs_env.jit import Array, Record, clip, inline, jit, softsign, workspace
from turkeypigs_env.players.expert.network import ValueNetwork
from turkeypigs_env.players.rows import rivals

FACE_DOWN = -1  # In `top_pots`, this marks a tile that the search uncovered but must not see.
_POINTS, _LIMIT, _LAST_TURNS = 8, 6, 64
_STACKS, _MATERIALS, _CARDS = (NUM_STACKS,), (NUM_MATERIALS,), (len(rules.MOST_CARDS),)

BOARD = Layout(
    [
        Part("players", (MAX_SEATS - state.MIN_SEATS + 1,), "one-hot"),
        Part("options", (3,), 'bonus_cards, split_dice, wolf_target="house"'),
        Part("time", (2,), "how near truncation is, wide and narrow"),
        Part("sizes", (*_STACKS, STACK_SIZE), "one-hot from 0 tiles; a full stack has no mark"),
        Part("top_pots", _STACKS, "on the top tile, or their mean while it is face down"),
        Part("buried_pots", _STACKS, "on all the tiles below it"),
        Part("stacks_to_go", (MAX_SEATS,), "one-hot from 1"),
        Part("tiles_to_go", (2,), "the fewest purchases that end the game, and its inverse"),
        Part("tiles_left", (NUM_PARTS,), "roofs, windows, doors"),
        Part("open_cards", _MATERIALS, "1 for each material's card that is still to be had"),
    ]
)
SEAT = Layout(
    [
        Part("place", (MAX_SEATS,), "one-hot, clockwise from the seat to roll"),
        Part("points", (), "if the game ended now, like the leads"),
        Part("leads", (2, 2), "over the best rival and the next; wide and narrow"),
        Part("is_ahead", (), "1 if it would win"),
        Part("roofed_leads", (1 + NUM_MATERIALS,), "after roofing all, or with each roof its best"),
        Part("unroofed", (3,), "1 if it has at least 1, 2, 3 such houses"),
        Part("worths", (3,), "of the best of those, the next, and the rest"),
        Part("doorless", (2,), "1 if the best has no door; how many have none"),
        Part("at_stake", (3, NUM_MATERIALS), "by spin: points, unroofed worth, tiles lost"),
        Part("weakest", (2,), "the most that a spin at one roofed, or unroofed, house should cost"),
        Part("tallies", (*_CARDS, 3), "for each card: roofed, its lead, and its lead if all were"),
        Part("near_card", (*_MATERIALS, 2), "an unroofed house has all, or half, that a card asks"),
    ]
)
_BOARD_SIZE, _SEAT_SIZE, _view_board, _view_seat = BOARD.size, SEAT.size, BOARD.view, SEAT.view
_new_work = workspace(("tallies", np.float64, (*_CARDS, MAX_SEATS)))


@jit
def describe(g: Record, row: Array) -> None:
    work, standing = _new_work(), survey.new_survey()
    survey.take_survey(g, standing)
    _describe_board(g, _view_board(row[:_BOARD_SIZE]))
    for seat in range(g.num_players if g.bonus_cards else 0):
        tally = rules.tally(g, seat)
        for card in range(len(tally)):
            work.tallies[card, seat] = tally[card]
    for seat in range(g.num_players):
        first = _BOARD_SIZE + seat * _SEAT_SIZE
        out = _view_seat(row[first : first + _SEAT_SIZE])
        _describe_race(g, seat, standing, out)
        _describe_houses(g, seat, standing, out)
        if g.bonus_cards:
            _describe_cards(g, seat, work.tallies[:], out)


@inline
def _describe_board(g: Record, out: Record) -> None:
    out.players[g.num_players - state.MIN_SEATS] = 1
    out.options[0], out.options[1], out.options[2] = g.bonus_cards, g.split_dice, g.wolf_names_house
    turns = g.max_turns - g.turn
    if turns < _LAST_TURNS:
        out.time[0], out.time[1] = 1 - turns / _LAST_TURNS, 4 / (1 + turns)
    for tile in range(NUM_STACKS):
        size, pots = g.stack_sizes[tile], 0
        if size < STACK_SIZE:
            out.sizes[tile, size] = 1
        for index in range(size):
            pots += int(g.stacks[tile, index])
        top = pots / size if g.top_pots[tile] == FACE_DOWN else float(g.top_pots[tile])
        out.top_pots[tile], out.buried_pots[tile] = top / 2, (pots - top) / 4
        out.tiles_left[houses.part_of(tile)] += size / 8
    out.stacks_to_go[max(rules.stacks_to_go(g) - 1, 0)] = 1
    tiles = survey.tiles_to_go(g)
    out.tiles_to_go[0], out.tiles_to_go[1] = tiles / 8, 2 / (1 + tiles)
    for material in range(NUM_MATERIALS):
        out.open_cards[material] = g.bonus_cards and g.bonus[material] == NOBODY


@inline
def _describe_race(g: Record, seat: int, standing: Record, out: Record) -> None:
    out.place[steps_to(g, g.to_act, seat)] = 1
    points, others = standing.points[seat], rivals(g, seat, standing.points[:])
    out.points, out.is_ahead = points / (2 * _POINTS), points > others[0]
    for index in range(min(g.num_players - 1, 2)):
        lead = (points - others[index]) / _POINTS
        out.leads[index, 0], out.leads[index, 1] = clip(lead, _LIMIT), softsign(4 * lead)
    lead = points - others[0] + standing.best[seat]
    out.roofed_leads[0] = softsign((lead + standing.next_best[seat]) / _POINTS)
    for material in range(NUM_MATERIALS if standing.unroofed[seat] else 0):
        roof = NUM_PARTS * material + state.ROOF
        if g.stack_sizes[roof]:
            gain = houses.tile_points(g, material, 1, max(g.top_pots[roof], 0))
            out.roofed_leads[1 + material] = (1 + softsign((lead + gain) / 2)) / 2


@inline
def _describe_houses(g: Record, seat: int, standing: Record, out: Record) -> None:
    for index in range(min(standing.unroofed[seat], len(out.unroofed))):
        out.unroofed[index] = 1
    rest = -standing.best[seat] - standing.next_best[seat]
    for index in range(g.house_counts[seat]):
        house, risk = g.houses[seat, index], 0.0
        is_open = int(not houses.is_roofed(house))
        rest += is_open * houses.points_if_roofed(g, house)
        if is_open and house.door == NOTHING:
            out.doorless[0] += index == standing.best_house[seat]
            out.doorless[1] += 0.5
        for material in range(NUM_MATERIALS):
            out.at_stake[2, material] += houses.tiles_of(house, material) / 4
            if g.wolf_names_house:
                risk += state.SPIN_PROBS[material] * houses.points_at_stake(g, house, material)
        out.weakest[is_open] = max(out.weakest[is_open], risk / 4)
    out.worths[0], out.worths[1] = standing.best[seat] / _POINTS, standing.next_best[seat] / _POINTS
    out.worths[2] = rest / _POINTS
    for material in range(NUM_MATERIALS):
        out.at_stake[0, material] = standing.at_stake[seat, 0, material] / _POINTS
        out.at_stake[1, material] = standing.at_stake[seat, 1, material] / _POINTS


@inline
def _describe_cards(g: Record, seat: int, tallies: Array, out: Record) -> None:
    pots, count, tallest = 0, int(g.house_counts[seat]), 0
    for index in range(count):
        house = g.houses[seat, index]
        is_open = not houses.is_roofed(house)
        tallest = max(tallest, houses.height(house) + int(is_open))
        for material in range(NUM_MATERIALS):
            pots += int(house.pots[material])
            is_pure = houses.tiles_of(house, material) == houses.height(house)
            if is_open and is_pure and g.bonus[material] == NOBODY:
                out.near_card[material, 0 if houses.is_all(house, material) else 1] = 1
    hopes = (pots, 0 + count, tallest)
    for card in range(len(hopes)):
        best = rivals(g, seat, tallies[card])[0]
        out.tallies[card, 0] = tallies[card, seat] / 4
        out.tallies[card, 1] = softsign(tallies[card, seat] - best)
        out.tallies[card, 2] = softsign(hopes[card] - best)


NETWORK = ValueNetwork(GAME.namespace, BOARD, SEAT, describe)

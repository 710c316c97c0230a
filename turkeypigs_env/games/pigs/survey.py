"""Each seat's standing, and how a purchase by the seat to act would change it."""

import numpy as np

from turkeypigs_env.games.pigs import houses, rules, state
from turkeypigs_env.games.pigs.houses import material_of, part_of
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, NOTHING, clockwise
from turkeypigs_env.jit import Record, inline, workspace

new_survey = workspace(
    ("points", np.float64, MAX_SEATS),  # The score if the game ended now; roofed houses break ties.
    ("rival_points", np.float64),
    ("unroofed", np.int64, MAX_SEATS),
    ("best_house", np.int64, MAX_SEATS),  # The index of the best unroofed house.
    ("best", np.float64, MAX_SEATS),  # That house's points, once roofed.
    ("next_best", np.float64, MAX_SEATS),
    ("at_stake", np.float64, (MAX_SEATS, 2, state.NUM_MATERIALS)),  # Axis 1: roofed, unroofed.
)


@inline
def take_survey(g: Record, survey: Record) -> None:
    for seat in range(g.num_players):
        survey.best_house[seat] = NOTHING
        for index in range(g.house_counts[seat]):
            house = g.houses[seat, index]
            for material in range(state.NUM_MATERIALS):
                stake = houses.points_at_stake(g, house, material)
                survey.at_stake[seat, 0 if houses.is_roofed(house) else 1, material] += stake
            if not houses.is_roofed(house):
                points = houses.points_if_roofed(g, house)
                survey.unroofed[seat] += 1
                survey.next_best[seat] = max(survey.next_best[seat], min(survey.best[seat], points))
                if points > survey.best[seat]:
                    survey.best[seat], survey.best_house[seat] = points, index
        survey.points[seat] = g.points[seat] + (g.house_counts[seat] - survey.unroofed[seat]) / 32
    for card in rules.MOST_CARDS:
        holder = rules.card_holder(g, card)
        if holder != NOBODY:
            survey.points[holder] += state.MOST_CARD_POINTS
    for step in range(1, g.num_players):
        survey.rival_points = max(survey.rival_points, survey.points[clockwise(g, g.to_act, step)])


@inline
def fits_best(g: Record, seat: int, survey: Record, part: int) -> bool:
    index = survey.best_house[seat]
    return bool(index != NOTHING and houses.fits(g.houses[seat, index], part))


@inline
def lead_after(g: Record, survey: Record, tile: int) -> float:
    me = g.to_act
    lead = float(survey.points[me] - survey.rival_points)
    if part_of(tile) == state.ROOF and survey.unroofed[me]:
        lead += survey.best[me] + 1 / 32
        lead += houses.tile_points(g, material_of(tile), 1, g.top_pots[tile])
    return lead


@inline
def ending_after(g: Record, survey: Record, tile: int) -> float:
    """1 if buying the tile ends the game with a win, -1 if with a loss, else 0."""
    if g.stack_sizes[tile] == 0 or rules.stacks_to_go(g) > (1 if g.stack_sizes[tile] == 1 else 0):
        return 0.0
    return float(np.sign(lead_after(g, survey, tile)))


@inline
def also_paid_for(g: Record, tile: int, other: int) -> bool:
    """Whether the dice pay for `other`, of another part, as well as for `tile`."""
    paid = rules.free_dice(g, part_of(other)) >= rules.price(other)
    return bool((part_of(other) != part_of(tile)) & paid & (g.stack_sizes[other] > 0))


@inline
def tiles_to_go(g: Record) -> int:
    """The fewest purchases that could end the game."""
    tiles, stacks = 0, rules.stacks_to_go(g)
    for size in range(1, state.STACK_SIZE + 1):
        of_this_size = 0
        for tile in range(state.NUM_STACKS):
            of_this_size += int(g.stack_sizes[tile] == size)
        emptied = max(min(of_this_size, stacks), 0)
        tiles, stacks = tiles + emptied * size, stacks - emptied
    return tiles

"""The fields of the pig network's input, in the order that saved policies depend on.

A "soft" field is the one before it through `softened`. A "worth" is the heuristic's, in points.
"""

from turkeypigs_env.games.pigs.state import NUM_MATERIALS, NUM_PARTS, NUM_STACKS
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.players.features import named_inputs
from turkeypigs_env.support.compiled import record_view

TABLE = named_inputs(
    phase=4,
    is_first_roll=1,
    num_players=1,
    two_players=1,
    bonus_cards=1,
    split_dice=1,
    wolf_names_house=1,
    stacks_to_go=1,
    one_stack_to_go=1,
    two_stacks_to_go=1,
    lead=1,
    soft_lead=1,
    lead_sign=1,
    tiles_to_go=1,  # The fewest that could end the game.
    end_nearness=1,
    free_dice=NUM_PARTS,
    one_wolf=1,
    expected_rounds=1,
    expected_win=1,
    wolf_worth=1,
)
STACK = named_inputs(tiles_left=1, is_empty=1, is_last=1, pots=1, ending=1, worth=1)
SEAT = named_inputs(
    seated=1,
    lead=1,  # Over the observer.
    soft_lead=1,
    points=1,
    best_house=1,  # The points of its best unroofed house, once roofed.
    next_house=1,
    unroofed=1,
    none_unroofed=1,
    door_fits_best=1,
    turns_away=1,
    roofed_at_stake=NUM_MATERIALS,
    unroofed_at_stake=NUM_MATERIALS,
    lead_if_roofed=1,
    expected_lead=1,
)
SUMMARY = named_inputs(table=TABLE, stacks=(STACK, NUM_STACKS), seats=(SEAT, MAX_SEATS))

_KIND_OF_MOVE = named_inputs(end_turn=1, buy=1, new_house=1, join_house=1, blow=1)
_TILE = named_inputs(material=NUM_MATERIALS, part=NUM_PARTS, pots=1)
_HOUSE = named_inputs(points=1, has_door=1, at_stake=NUM_MATERIALS, is_roofed=1)

# A move's slot is read in one of these three ways, which have one size.
PURCHASE = named_inputs(
    kind=_KIND_OF_MOVE,
    tile=_TILE,
    tiles_left=1,
    is_last=1,
    ending=1,
    lead_after=1,
    fits_best=1,
    points_roofed=1,
    spare_dice=1,
    other_purchases=NUM_PARTS,  # The best material that the dice pay for in each other part.
    unused=10,
)
PLACEMENT = named_inputs(
    kind=_KIND_OF_MOVE,
    tile=_TILE,
    unused_1=4,
    is_best_house=1,
    falls_with_tile=1,  # Whether the house stands on this material alone.
    earns_card=1,
    roof_affordable=1,
    unused_2=2,
    house=_HOUSE,
    unused_3=4,
)
WOLF_TARGET = named_inputs(
    kind=_KIND_OF_MOVE,
    unused_1=7,
    expected_roofed_loss=1,
    expected_unroofed_loss=1,
    unused_2=8,
    house=_HOUSE,  # Here `at_stake` is for roofed houses: the one named, or all of the victim's.
    lead_over_rivals=1,
    lead_over_wolf=1,
    best_house=1,
    turns_away=1,
)
as_summary, as_purchase = record_view(SUMMARY), record_view(PURCHASE)
as_placement, as_wolf_target = record_view(PLACEMENT), record_view(WOLF_TARGET)

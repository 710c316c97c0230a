"""The fields of the turkey network's input, in the order that saved policies depend on.

A "soft" field is the one before it through `softened`. Leads are over the observer.
"""

from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.players.features import named_inputs
from turkeypigs_env.support.compiled import record_view

TABLE = named_inputs(
    phase=3,
    num_players=1,
    cards_left=1,
    ending_chances=4,  # In the next deal, a longer one, two deals and three.
    owed=1,
    inspection_risk=1,
    feed_on_offer=1,
    unused=1,
    coops_by_cards=4,  # Those with up to 1, 2, 3 and more cards.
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
SUMMARY = named_inputs(table=TABLE, seats=(SEAT, MAX_SEATS))  # The observer, then fattest first.

_KIND_OF_MOVE = named_inputs(coop=1, diet_card=1, naming=1, picking=1)
_EFFECT = named_inputs(
    points=1, cards=1, over_fattest=1, over_second=1, over_thinnest=1, points_per_card=1
)
OUTCOME = named_inputs(
    win_share=1, eliminated=1, fat_margin=1, point_lead=1, size_lead=1, tokens_gained=1
)
_PREVIEW = (OUTCOME, 2)  # For each model of the opponents.

# A move's slot is read in one of these two ways, which have one size.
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
    interest=1,  # That of all rivals.
    earlier_interest=1,  # That of those who would eat first.
    own_guess=1,  # A guess is the chance that the heuristic would choose it.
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

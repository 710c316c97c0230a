"""The names, numbers and state record of Happy Turkey Day."""

import numpy as np

from turkeypigs_env.games.record import MAX_SEATS, state_dtype

MIN_SEATS = 3
KINDS = ("sugar", "beer", "chocolate", "corn", "cake")
NUM_KINDS = len(KINDS)
CARD_NAMES = (*KINDS, "thanksgiving")
THANKSGIVING = NUM_KINDS
CARDS_PER_KIND = 14
DECK_SIZE = NUM_KINDS * CARDS_PER_KIND + 1
BOTTOM_CARDS = 9  # Thanksgiving is one of these.
NUM_COOPS = 5
INSPECTION_KINDS = 3
FATTEST_TOKENS, RUNNER_UP_TOKENS, FAILED_DIET_TOKENS = 2, 1, 2
MAX_FAT = 1000  # The most fat tokens that a loaded position may give. Play adds fewer than 100.

PHASES = ("diet", "choose", "pick", "over")
DIET, CHOOSE, PICK, OVER = range(4)

# Actions. 0 to 4 go to that coop.
DIET_CARD = NUM_COOPS
NUM_ACTION_CARDS = NUM_COOPS + 1
NAME_DIET = NUM_ACTION_CARDS
TAKE = NAME_DIET + NUM_KINDS
NUM_ACTIONS = TAKE + NUM_KINDS + 1

# The one chance event. Its subject is the coop, and its outcome one of CARD_NAMES.
DEAL = 1
NUM_OUTCOMES = len(CARD_NAMES)

# Events, and the details noted with each.
NAMED_DIET = 0  # farmer, kind
REVEALED = 1  # each seat's action card
DIETED = 2  # seat, kind, cards discarded
ATE = 3  # seat, coop, cards of each kind
INSPECTED = 4  # coop, fattest, runner-up, thinnest
ENDED = 5  # fattest, runner-up

STATE = state_dtype(
    NUM_ACTIONS,
    [
        ("farmer", np.int64),
        ("diet", np.int64),  # A kind, or NOTHING until the farmer names it.
        ("previous_diet", np.int64),
        ("cards_left", np.int64),
        ("owed", np.int64),  # Cards that the seat to act has yet to pick.
        ("hands", np.int16, (MAX_SEATS, NUM_KINDS)),
        ("coops", np.int16, (NUM_COOPS, NUM_KINDS)),
        ("fat", np.int16, MAX_SEATS),
        ("choices", np.int16, MAX_SEATS),  # Secret action cards; NOTHING until chosen.
        ("revealed", np.int16, MAX_SEATS),  # The action cards last revealed.
        ("hungry", np.int16, MAX_SEATS),  # 1 until a seat at a shared coop has had its share.
        ("sizes", np.int16, MAX_SEATS),  # Derived: cards in each hand.
        ("unseen", np.int16, NUM_KINDS),  # Derived: cards of each kind in the deck.
        ("deck", np.int8, DECK_SIZE),  # Bottom first.
        # The scoring option.
        ("kind_points", np.int16, (NUM_KINDS, CARDS_PER_KIND + 1)),
        ("full_set_points", np.int64),
        ("most_points", np.int16, NUM_KINDS),
        ("point_scale", np.float64),  # Scales any scoring's points to the size of the default's.
    ],
)

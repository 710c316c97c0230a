"""Draw the cards. The deck is shuffled once, and then dealt from the top."""

from turkeypigs_env.games.chance import CHANCE, below, draw, shuffle
from turkeypigs_env.games.turkey import rules
from turkeypigs_env.games.turkey.state import BOTTOM_CARDS
from turkeypigs_env.jit import Record, as_index, inline, jit


@jit
def shuffle_hidden(g: Record) -> None:
    """Shuffle the unseen feed cards into a deck, with Thanksgiving among the bottom cards."""
    rules.stack_feed(g)
    shuffle(g, g.deck, g.cards_left - 1)
    rules.bury_thanksgiving(g, below(draw(g, CHANCE), min(BOTTOM_CARDS, g.cards_left)))


reshuffle_hidden = shuffle_hidden  # No card of the deck is ever face up.


@inline
def draw_outcome(g: Record) -> int:
    return as_index(g.deck[g.cards_left - 1])

"""The observation mode "compact" of Happy Turkey Day: a byte for each public number."""

import numpy as np

from turkeypigs_env.games.layout import BYTE, Layout, Part
from turkeypigs_env.games.record import MAX_SEATS, clockwise, steps_to
from turkeypigs_env.games.turkey.state import (
    CARDS_PER_KIND,
    NUM_ACTION_CARDS,
    NUM_COOPS,
    NUM_KINDS,
    PHASES,
)
from turkeypigs_env.support.compiled import Array, Record, jit, natural
from turkeypigs_env.support.intrinsics import copier

_SEATS, _KINDS = (MAX_SEATS,), (NUM_KINDS,)

COMPACT = Layout(
    [
        Part("phase", (), "1 diet, 2 choose, 3 pick, 4 over", len(PHASES)),
        Part("num_players", (), "the seats in play", MAX_SEATS),
        Part("farmer", (), "a seat", MAX_SEATS),
        Part("hands", (*_SEATS, *_KINDS), "cards of each kind, by seat", CARDS_PER_KIND),
        Part("fat", _SEATS, "fat tokens, at most 255", BYTE),
        Part("coops", (NUM_COOPS, *_KINDS), "cards of each kind, by coop", CARDS_PER_KIND),
        Part("unseen", _KINDS, "cards of each kind in the deck", CARDS_PER_KIND),
        Part("diet", (), "a kind, once named", NUM_KINDS),
        Part("previous_diet", (), "a kind", NUM_KINDS),
        Part("own_choice", (), "the observer's secret action card, once chosen", NUM_ACTION_CARDS),
        Part("revealed", _SEATS, "each seat's action card at the last reveal", NUM_ACTION_CARDS),
        Part("hungry", _SEATS, "1 for seats still waiting for their share of a coop"),
        Part("owed", _SEATS, "cards that the picking seat has yet to take", CARDS_PER_KIND),
    ],
    np.uint8,
)
_blank = COMPACT.blank
_copy_kinds, _copy_coops = copier(NUM_KINDS), copier(NUM_COOPS * NUM_KINDS)


@jit
def observe(g: Record, me: int, row: Array) -> None:
    o, me = _blank(row), natural(me)
    o.phase, o.num_players, o.farmer = g.phase + 1, g.num_players, steps_to(g, me, g.farmer) + 1
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        _copy_kinds(o.hands[place], g.hands[seat])
        o.fat[place] = min(g.fat[seat], BYTE)
        o.revealed[place], o.hungry[place] = g.revealed[seat] + 1, g.hungry[seat]
    _copy_coops(o.coops, g.coops)
    _copy_kinds(o.unseen, g.unseen)
    o.diet, o.previous_diet, o.own_choice = g.diet + 1, g.previous_diet + 1, g.choices[me] + 1
    o.owed[steps_to(g, me, g.to_act)] = g.owed

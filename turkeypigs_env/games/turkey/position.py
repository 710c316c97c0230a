"""Positions and public events of Happy Turkey Day as plain JSON data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from turkeypigs_env.games.record import NOTHING, clockwise, optional_name, optional_name_index
from turkeypigs_env.games.turkey import rules, state
from turkeypigs_env.games.turkey.observation import cards_in_game
from turkeypigs_env.games.turkey.state import NUM_COOPS
from turkeypigs_env.jit import Record
from turkeypigs_env.support import checks

BY_SEAT, SECRET_CHOICES = "hands", "choices"
_REQUIRED = ("phase", "farmer", "deck", "coops", "hands", "fat", "diet", "previous_diet")
_OPTIONAL = ("choices", "revealed", "picking")


def snapshot(g: Record) -> dict[str, Any]:
    seats = slice(g.num_players)
    position = {
        "phase": state.PHASES[g.phase],
        "farmer": int(g.farmer),
        "deck": [state.CARD_NAMES[card] for card in g.deck[: g.cards_left][::-1]],
        "coops": g.coops.tolist(),
        "hands": g.hands[seats].tolist(),
        "fat": g.fat[seats].tolist(),
        "diet": optional_name(g.diet, state.KINDS),
        "previous_diet": optional_name(g.previous_diet, state.KINDS),
        "choices": [None if card == NOTHING else int(card) for card in g.choices[seats]],
        "revealed": [None if card == NOTHING else int(card) for card in g.revealed[seats]],
        "picking": None,
    }
    if g.phase == state.PICK:
        hungry = np.flatnonzero(g.hungry[seats]).tolist()
        position["picking"] = {"seat": int(g.to_act), "owed": int(g.owed), "hungry": hungry}
    if g.phase == state.OVER:
        position["result"] = {
            "scores": g.points[seats].tolist(),
            "winners": np.flatnonzero(g.won).tolist(),
            "eliminated": np.flatnonzero(g.eliminated).tolist(),
        }
    return position


def restore(g: Record, position: Mapping[str, Any]) -> None:
    checks.mapping(position, "fields", _REQUIRED + _OPTIONAL, _REQUIRED)
    players = int(g.num_players)
    g.phase = checks.name_index(position["phase"], "phase", state.PHASES[: state.OVER])
    g.hands[:players] = _piles(checks.per_seat(position["hands"], "hands", players), "hands")
    g.coops[:] = _piles(checks.items(position["coops"], "coops", NUM_COOPS), "coops")
    fat = checks.per_seat(position["fat"], "fat", players)
    g.fat[:players] = checks.integers(fat, "fat", 0, state.MAX_FAT)
    g.to_act = g.farmer = checks.integer(position["farmer"], "farmer", 0, players - 1)
    _restore_deck(g, position["deck"])
    for kind, name in enumerate(state.KINDS):
        if (cards := cards_in_game(g, kind)) > state.CARDS_PER_KIND:
            raise ValueError(
                f"deck, coops and hands hold {cards} {name} cards; "
                f"the game has {state.CARDS_PER_KIND}"
            )
    for coop in range(NUM_COOPS):
        if rules.kinds_in(g.coops[coop]) >= state.INSPECTION_KINDS:
            raise ValueError(f"coops[{coop}] holds three kinds, which an inspection would end")
    _restore_diet(g, position)
    g.revealed[:players] = _action_cards(position, "revealed", players)
    _restore_choices(g, _action_cards(position, "choices", players))
    _restore_picking(g, position.get("picking"))


def _piles(piles: list[Any], field: str) -> list[list[int]]:
    names = [f"{field}[{index}]" for index in range(len(piles))]
    return [
        checks.integers(checks.items(pile, name, state.NUM_KINDS), name, 0, state.CARDS_PER_KIND)
        for pile, name in zip(piles, names, strict=True)
    ]


def _action_cards(position: Mapping[str, Any], field: str, players: int) -> list[int]:
    cards = checks.per_seat(position.get(field, [None] * players), field, players)
    return [
        NOTHING if card is None else checks.integer(card, f"{field}[{seat}]", 0, state.DIET_CARD)
        for seat, card in enumerate(cards)
    ]


def _restore_deck(g: Record, deck: Any) -> None:
    names = checks.items(deck, "deck", 0, state.DECK_SIZE)
    cards = [
        checks.name_index(name, f"deck[{i}]", state.CARD_NAMES) for i, name in enumerate(names)
    ]
    if cards.count(state.THANKSGIVING) != 1:
        raise ValueError(
            f"deck must hold thanksgiving once, not {cards.count(state.THANKSGIVING)} times"
        )
    if state.THANKSGIVING not in cards[-state.BOTTOM_CARDS :]:
        raise ValueError(f"deck must have thanksgiving among its last {state.BOTTOM_CARDS} cards")
    g.cards_left = len(cards)
    g.deck[: len(cards)] = cards[::-1]
    g.unseen[:] = [cards.count(kind) for kind in range(state.NUM_KINDS)]


def _restore_diet(g: Record, position: Mapping[str, Any]) -> None:
    g.diet = optional_name_index(position["diet"], "diet", state.KINDS)
    g.previous_diet = optional_name_index(position["previous_diet"], "previous_diet", state.KINDS)
    if (g.diet == NOTHING) != (g.phase == state.DIET):
        raise ValueError("diet must be null in phase 'diet', and named in the later phases")
    if g.diet != NOTHING and g.diet == g.previous_diet:
        raise ValueError("diet must differ from previous_diet")


def _restore_choices(g: Record, choices: list[int]) -> None:
    g.choices[: len(choices)] = choices
    made = sum(card != NOTHING for card in choices)
    if made and g.phase != state.CHOOSE:
        raise ValueError("choices must all be null outside phase 'choose'")
    in_order = all(choices[clockwise(g, g.farmer, step)] != NOTHING for step in range(made))
    if made == len(choices) or not in_order:
        raise ValueError("choices must run clockwise from the farmer, with a seat yet to choose")
    g.to_act = clockwise(g, g.farmer, made)


def _restore_picking(g: Record, picking: Any) -> None:
    if (picking is not None) != (g.phase == state.PICK):
        raise ValueError("picking must be given in phase 'pick', and null in the other phases")
    if picking is None:
        return
    fields = ("seat", "owed", "hungry")
    checks.mapping(picking, "picking", fields, fields)
    last_seat = int(g.num_players) - 1
    g.to_act = checks.integer(picking["seat"], "picking.seat", 0, last_seat)
    g.owed = checks.integer(picking["owed"], "picking.owed", 1, state.CARDS_PER_KIND)
    hungry = checks.items(picking["hungry"], "picking.hungry", 0, last_seat)
    hungry = checks.integers(hungry, "picking.hungry", 0, last_seat)
    if g.to_act in hungry:
        raise ValueError("picking.hungry lists the seats still waiting, not the one that picks")
    g.hungry[hungry] = 1
    for seat in [g.to_act, *hungry]:
        if not 0 <= g.revealed[seat] < NUM_COOPS:
            raise ValueError(f"revealed[{seat}] must be a coop, as picking has that seat eating")
    coop = g.coops[g.revealed[g.to_act]]
    if rules.kinds_in(coop) < 2 or coop.sum() <= g.owed:
        raise ValueError("picking needs a coop with two kinds and more cards than are owed")


def describe_event(event: list[int], num_players: int) -> dict[str, Any]:
    kind = event[0]
    if kind == state.ATE:
        return {"type": "eat", "seat": event[1], "coop": event[2], "cards": event[3:]}
    if kind == state.REVEALED:
        return {"type": "reveal", "choices": event[1 : 1 + num_players]}
    _, first, second, third, fourth, *_ = event
    if kind == state.NAMED_DIET:
        return {"type": "name_diet", "seat": first, "kind": state.KINDS[second]}
    if kind == state.DIETED:
        return {"type": "diet", "seat": first, "kind": state.KINDS[second], "discarded": third}
    if kind == state.INSPECTED:
        seats = {"fattest": second, "runner_up": third, "thinnest": fourth}
        return {"type": "inspection", "coop": first, **seats}
    return {"type": "thanksgiving", "fattest": first, "runner_up": second}

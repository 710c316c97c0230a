"""Happy Turkey Day's public events as plain data."""

from typing import Any

from turkeypigs_env.games.turkey.state import ATE, DIETED, INSPECTED, KINDS, NAMED_DIET, REVEALED


def describe(event: list[int], num_players: int) -> dict[str, Any]:
    kind = event[0]
    if kind == ATE:
        return {"type": "eat", "seat": event[1], "coop": event[2], "cards": event[3:]}
    if kind == REVEALED:
        return {"type": "reveal", "choices": event[1 : 1 + num_players]}
    _, first, second, third, fourth, *_ = event
    if kind == NAMED_DIET:
        return {"type": "name_diet", "seat": first, "kind": KINDS[second]}
    if kind == DIETED:
        return {"type": "diet", "seat": first, "kind": KINDS[second], "discarded": third}
    if kind == INSPECTED:
        seats = {"fattest": second, "runner_up": third, "thinnest": fourth}
        return {"type": "inspection", "coop": first, **seats}
    return {"type": "thanksgiving", "fattest": first, "runner_up": second}

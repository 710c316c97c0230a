"""The Three Little Pigs in words. Nothing here reads a tile under the top of a stack."""

from collections.abc import Hashable, Sequence
from itertools import permutations

from turkeypigs_env.display import wording
from turkeypigs_env.display.wording import Names, listed, plural, seat_names
from turkeypigs_env.games.pigs import houses, rules, state
from turkeypigs_env.games.pigs.position import houses_of
from turkeypigs_env.games.pigs.state import FACES, MATERIALS, NUM_DICE, NUM_KEEPS, WOLF_DICE
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import Record

_MOST_CARD_NAMES = ("most pots", "most houses", "tallest house")


def tile_name(tile: int, pots: int = 0) -> str:
    return state.TILES[tile].replace("_", " ") + (f" with {plural(pots, 'pot')}" if pots else "")


def house_name(house: Record) -> str:
    parts = [] if house.door == NOTHING else [f"{MATERIALS[house.door]} door"]
    windows = zip(house.windows, MATERIALS, strict=True)
    parts += [plural(count, f"{material} window") for count, material in windows if count]
    parts.append(f"{MATERIALS[house.roof]} roof" if houses.is_roofed(house) else "no roof")
    pots = zip(house.pots, MATERIALS, strict=True)
    return ", ".join(parts + [f"{plural(n, 'pot')} on {material}" for n, material in pots if n])


def _kept(keep: int) -> list[int]:
    return [die for die in range(NUM_DICE) if keep >> die & 1]


def _rerolled(keep: int) -> list[str]:
    return [str(die + 1) for die in _kept(~keep)]


def action_name(action: int, g: Record = None, names: Names = None) -> str:
    """Describe an action in words, numbering dice and houses from 1."""
    if action == 0:
        return "reroll all dice"
    if action < NUM_KEEPS:
        dice = f"{'die' if len(_rerolled(action)) == 1 else 'dice'} {listed(_rerolled(action))}"
        faces = [] if g is None else [FACES[g.dice[die]] for die in _kept(action)]
        return f"reroll {dice}" + (f", keeping {listed(faces)}" if faces else "")
    if action == state.END_TURN:
        return "end the turn"
    if action < state.NEW_HOUSE:
        tile = action - state.BUY
        return f"buy a {tile_name(tile, 0 if g is None else g.top_pots[tile])}"
    if action == state.NEW_HOUSE:
        return "start a new house"
    if g is None or not g.legal[action] or (action >= state.BLOW and names is None):
        if action < state.BLOW:
            return f"choose house {action - state.HOUSE + 1} of the table"
        return f"blow at the opponent {plural(action - state.BLOW + 1, 'seat')} clockwise"
    seat, index = rules.wolf_target(g, action)
    if index == NOTHING:
        return f"blow at {seat_names(g, names)[seat]}"
    house = house_name(g.houses[seat, index])
    if g.phase == state.PLACE:
        return f"add it to house {index + 1} ({house})"
    owner = "an opponent" if names is None else names[seat]
    return f"blow at house {index + 1} of {owner} ({house})"


def commands(g: Record, action: int) -> list[str]:
    if action < NUM_KEEPS:
        orders = [" ".join(order) for order in permutations(_rerolled(action))]
        typed = [f"{verb} {order}" for order in orders for verb in ("reroll", "roll", "r")]
        typed += [f"keep {' '.join(str(d + 1) for d in o)}" for o in permutations(_kept(action))]
        faces = [FACES[g.dice[die]] for die in _kept(action) if g.dice[die] != state.WOLF_FACE]
        for kept in (faces, [FACES[g.dice[die]] for die in _kept(action)]):
            typed += [f"keep {' '.join(order) or 'nothing'}" for order in permutations(kept)]
        if len(set(faces)) == 1 and len(faces) == g.showing[FACES.index(faces[0])]:
            typed.append(f"keep {faces[0]}s")
        return typed + (["reroll all", "roll all"] if not faces else [])
    if action == state.END_TURN:
        return ["end", "pass", "stop", "end turn"]
    if action < state.NEW_HOUSE:
        return [tile_name(action - state.BUY), f"buy {tile_name(action - state.BUY)}"]
    if action == state.NEW_HOUSE:
        return ["new", "new house"]
    seat, index = rules.wolf_target(g, action)
    if g.phase == state.PLACE:
        return [f"house {index + 1}"]
    target = f"player {seat}" + ("" if index == NOTHING else f" house {index + 1}")
    return [target, f"blow {target}"]


def _reroll_examples(g: Record) -> list[tuple[str, str]]:
    """Return menu rows for both ways to type a reroll, with examples that suit these dice."""
    free = [die for die in range(NUM_DICE) if g.dice[die] != state.WOLF_FACE]
    face = max(g.dice[free], key=lambda face: g.showing[face])
    kept = [FACES[face]] * min(g.showing[face], len(free) - 1, 2)
    for_all = f", or `keep {FACES[face]}s`" if g.showing[face] < len(free) else ""
    return [
        (
            f"reroll {free[-2] + 1} {free[-1] + 1}",
            "reroll those dice, or `reroll all`; wolves stay",
        ),
        (f"keep {' '.join(kept)}", f"keep such faces and reroll the rest{for_all}"),
        ("", f"(dice 1 to {WOLF_DICE} carry a wolf; the others are safe to roll)"),
    ]


def menu(g: Record, legal: Sequence[int], names: Names = None) -> list[tuple[str, str]]:
    """A row for each move, except that several rerolls are abridged to a few examples."""
    names = seat_names(g, names)
    is_abridged = sum(action < NUM_KEEPS for action in legal) > 1
    in_full = [action for action in legal if action >= NUM_KEEPS] if is_abridged else legal
    rows = [(commands(g, action)[0], action_name(action, g, names)) for action in in_full]
    return _reroll_examples(g) + rows if is_abridged else rows


def _sentence(event: list[int], names: Sequence[str]) -> str:
    kind, seat, first, second, third, fourth, *_ = event
    name = names[seat]
    if kind == state.ROLLED:
        faces = [FACES[face] for face in event[3:]]
        if not first:
            return f"{name} rolls {', '.join(faces)}."
        kept, rolled = ([faces[die] for die in _kept(dice)] for dice in (first, ~first))
        return f"{name} keeps {', '.join(kept)} and rolls {', '.join(rolled)}."
    if kind == state.BOUGHT:
        return f"{name} buys a {tile_name(first, second)}."
    if kind == state.PLACED:
        verb = "starts" if third else "roofs" if houses.part_of(first) == 0 else "adds to"
        return f"{name} {verb} house {second + 1}."
    if kind == state.BLEW:
        target = names[first] if fourth == NOTHING else f"house {fourth + 1} of {names[first]}"
        loss = f"{plural(third, 'tile')} lost" if third else "nothing lost"
        return f"{name} blows at {target}. The spinner shows {MATERIALS[second]}: {loss}."
    if kind == state.EARNED_CARD:
        return f"{name} earns the card for a house of {MATERIALS[first]}."
    return f"{name} ends the turn."


def narrate(g: Record, events: Sequence[list[int]], names: Names = None) -> list[str]:
    return [_sentence(event, seat_names(g, names)) for event in events]


def recent_events(g: Record) -> list[list[int]]:
    """Return the events of this turn so far, preceded by those that ended the previous turn."""

    def is_anothers_roll(event: list[int]) -> bool:
        return bool(event[0] == state.ROLLED and event[1] != g.to_act)

    events = wording.latest_events(g, is_anothers_roll)
    return [event for event in events if not is_anothers_roll(event)]


def recent_spin(g: Record) -> list[int] | None:
    return next((event for event in recent_events(g)[::-1] if event[0] == state.BLEW), None)


def notes_on_dice(g: Record) -> list[str]:
    """For each die, "spent" on a tile, "kept" from the last roll, or nothing."""
    rolls = [event for event in recent_events(g) if event[0] == state.ROLLED]
    kept = _kept(rolls[-1][2]) if rolls else []
    spent = [*g.spent.tolist(), 0]  # By face. A wolf is never spent.
    notes = []
    for die, face in enumerate(g.dice):
        notes.append("spent" if spent[face] > 0 else "kept" if die in kept else "")
        spent[face] -= 1
    return notes


def recent(g: Record, names: Names = None) -> list[str]:
    return narrate(g, recent_events(g), names)


def notes_beside_the_table(g: Record, names: Names = None) -> list[str]:
    tiles = zip(*g.buried.nonzero(), strict=True)
    buried = [f"{g.buried[tile, pots]} x {tile_name(tile, pots + 1)}" for tile, pots in tiles]
    spent = [plural(count, part) for part, count in zip(state.PARTS, g.spent, strict=True) if count]
    lines = {"Still buried in the stacks": buried, "Dice spent this turn": spent}
    return [f"{label}: {', '.join(each)}." for label, each in lines.items() if each]


def status(g: Record, names: Names = None) -> str:
    names = seat_names(g, names)
    name = names[g.to_act]
    if g.phase == state.ROLL:
        return f"{name} may buy, or reroll ({plural(state.MAX_ROLLS - g.rolls, 'reroll')} left)."
    if g.phase == state.BUILD:
        return f"{name} may buy, or end the turn."
    if g.phase == state.PLACE:
        return f"{name} is to place a {tile_name(g.holding, g.holding_pots)}."
    return f"{name} is the wolf!" if g.phase == state.WOLF else wording.result_sentence(g, names)


def cards_of(g: Record, seat: int) -> list[str]:
    cards = [
        f"{name} card" for name, holder in zip(MATERIALS, g.bonus, strict=True) if holder == seat
    ]
    ended = rules.MOST_CARDS if g.phase == state.OVER else ()
    return cards + [_MOST_CARD_NAMES[c] for c in ended if rules.card_holder(g, c) == seat]


def ending_note(g: Record) -> str:
    to_go = rules.stacks_to_go(g)
    return f"{plural(to_go, 'more empty stack')} will end the game" if to_go > 0 else ""


def table(g: Record, names: Names = None, with_news: bool = True) -> str:
    def stack(tile: int) -> str:
        return f"{g.stack_sizes[tile] or '.'}{'*' * g.top_pots[tile]:<1}"

    rows = [["Stacks", *state.PARTS, "(* a pot on top)"]]
    for material, name in enumerate(MATERIALS):
        tiles = range(material * state.NUM_PARTS, (material + 1) * state.NUM_PARTS)
        rows.append([name, *map(stack, tiles), f"{rules.price(tiles[0])} dice"])
    news = recent(g, names) if with_news else []
    lines = [*news, *[""] * bool(news), *wording.columns(rows), *filter(None, [ending_note(g)]), ""]
    for seat, name in enumerate(seat_names(g, names)):
        lines.append(", ".join([f"{name}: {plural(g.points[seat], 'point')}", *cards_of(g, seat)]))
        lines += [f"  house {i + 1}: {house_name(h)}" for i, h in enumerate(houses_of(g, seat))]
    dice = "  ".join(f"{die + 1}:{FACES[face]}" for die, face in enumerate(g.dice))
    roll = [] if g.phase == state.OVER else [f"Dice  {dice}"]
    return "\n".join([*lines, "", *roll, status(g, names)])


def _by_material(straw: int) -> str:
    return ", ".join(f"{straw + more} for {name}" for more, name in enumerate(MATERIALS))


def _bonuses(g: Record) -> str:
    if not g.bonus_cards:
        return f"It scores {state.HOUSE_POINTS} more for being finished, and 1 for each flowerpot."
    return (
        f"The most pots, the most houses and the tallest house score {state.MOST_CARD_POINTS} "
        "each at the end, and a tie gives nothing. In each material, the first house made wholly "
        f"of it, with a door and a window, scores {state.MATERIAL_CARD_POINTS}."
    )


def rules_in_brief(g: Record) -> list[str]:
    spare = "Spare dice can buy another." if g.split_dice else "A turn buys each part only once."
    first, last = (", ".join(FACES[face] for face in state.DIE_FACES[die]) for die in (0, -1))
    spins = ", ".join(
        f"{name} {share:.0%}" for name, share in zip(MATERIALS, state.SPIN_PROBS, strict=True)
    )
    return [
        f"Build the houses that are worth the most points. The game ends when {g.num_players} "
        "stacks are empty. A tie goes to the most roofed houses.",
        f"There is a stack of {state.STACK_SIZE} tiles for each part and material. Some tiles show "
        "flowerpots.",
        f"Dice 1 to {WOLF_DICE} have the sides {first}. The others have {last}.",
        f"Roll up to {state.MAX_ROLLS} times, and keep any dice. Equal faces buy that part of a "
        f"house: {_by_material(state.STRAW_PRICE)}. {spare} Buying ends the rolling.",
        "A door or window starts a house, or joins one without a roof. A house has at most one "
        "door, and may mix materials. A roof finishes it. You cannot buy a tile that fits nowhere.",
        "A wolf cannot be rolled again. With "
        f"{state.WOLVES_TO_BLOW} wolves you buy nothing, and blow at "
        f"{'one house' if g.wolf_names_house else 'all the houses'} of a rival. The spinner "
        f"({spins}) picks a material. Its tiles there leave the game, as does a roof with nothing "
        "left under it.",
        f"Only a roofed house scores. Its tiles give {_by_material(state.STRAW_POINTS)}. "
        + _bonuses(g),
    ]


def kind_of_mistake(g: Record, action: int, best: int) -> str:
    if g.phase in (state.WOLF, state.PLACE):
        return "blows at the wrong target" if g.phase == state.WOLF else "builds on the wrong house"
    if action < NUM_KEEPS:
        return "keeps the wrong dice" if best < NUM_KEEPS else "rerolls when it should stop"
    if best < NUM_KEEPS:
        return "stops when it should reroll"
    if state.END_TURN not in (action, best):
        return "buys the wrong tile"
    return "passes when it should buy" if action == state.END_TURN else "buys when it should pass"


def equivalence_key(g: Record, action: int) -> Hashable:
    if action >= NUM_KEEPS:
        return action
    return tuple(sorted((int(g.dice[die]), die < WOLF_DICE) for die in _kept(action)))

"""Happy Turkey Day in words. Nothing here reads the deck's order or a secret choice."""

from collections.abc import Hashable, Sequence

from turkeypigs_env.display import wording
from turkeypigs_env.display.wording import Names, listed, plural, seat_names
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.games.turkey import state
from turkeypigs_env.games.turkey.state import DIET_CARD, FAILED_DIET_TOKENS, KINDS, NAME_DIET, TAKE
from turkeypigs_env.jit import Record

COOP_LETTERS = "ABCDE"
_CARDS_SHOWN = 8


def card_name(card: int) -> str:
    return "diet" if card == DIET_CARD else f"coop {COOP_LETTERS[card]}"


def action_name(action: int, g: Record = None, names: Names = None) -> str:
    if action < NAME_DIET:
        return "play the diet card" if action == DIET_CARD else f"go to {card_name(action)}"
    if action < TAKE:
        return f"name {KINDS[action - NAME_DIET]} as the diet"
    return f"take {KINDS[action - TAKE]}"


def commands(g: Record, action: int) -> list[str]:
    if action < NAME_DIET:
        return ["diet"] if action == DIET_CARD else [COOP_LETTERS[action], card_name(action)]
    kind = KINDS[(action - NAME_DIET) % state.NUM_KINDS]
    return [kind, f"name {kind}" if action < TAKE else f"take {kind}"]


def _meaning(g: Record, action: int) -> str:
    if action == DIET_CARD:
        held, kind = g.hands[g.to_act, g.diet], KINDS[g.diet]
        failure = f"no {kind} held, so {FAILED_DIET_TOKENS} fat tokens"
        return f"{action_name(action)}: " + (f"discard {held} {kind}" if held else failure)
    feed = f": {_feed(g.coops[action])}" if action < DIET_CARD else ""
    return action_name(action) + feed


def menu(g: Record, legal: Sequence[int], names: Names = None) -> list[tuple[str, str]]:
    return [(commands(g, action)[0], _meaning(g, action)) for action in legal]


def _feed(cards: Sequence[int]) -> str:
    named = [f"{count} {kind}" for count, kind in zip(cards, KINDS, strict=False) if count]
    return listed(named) or "nothing"


def _weighing(first: int, second: int, names: Sequence[str]) -> str:
    return (
        f"{names[first]} is fattest (+{state.FATTEST_TOKENS} fat), "
        f"then {names[second]} (+{state.RUNNER_UP_TOKENS})."
    )


def _sentence(event: list[int], names: Sequence[str]) -> str:
    kind, first, second, third, *_ = event
    if kind == state.NAMED_DIET:
        return f"{names[first]}, the farmer, names {KINDS[second]} as the diet."
    if kind == state.REVEALED:
        cards = (f"{name} {card_name(card)}" for name, card in zip(names, event[1:], strict=False))
        return f"Reveal: {', '.join(cards)}."
    if kind == state.DIETED and third:
        return f"{names[first]} diets and discards {third} {KINDS[second]}."
    if kind == state.DIETED:
        return f"{names[first]} has no {KINDS[second]} to give up (+{FAILED_DIET_TOKENS} fat)."
    if kind == state.ATE:
        return f"{names[first]} takes {_feed(event[3:])} from {card_name(second)}."
    if kind == state.INSPECTED:
        return f"Inspection at {card_name(first)}! {_weighing(second, third, names)}"
    return f"Thanksgiving! {_weighing(first, second, names)}"


def narrate(g: Record, events: Sequence[list[int]], names: Names = None) -> list[str]:
    return [_sentence(event, seat_names(g, names)) for event in events]


def recent_events(g: Record) -> list[list[int]]:
    """What has happened since the last reveal."""
    return wording.latest_events(g, lambda event: event[0] == state.REVEALED)


def recent(g: Record, names: Names = None) -> list[str]:
    return narrate(g, recent_events(g), names)


def notes_beside_the_table(g: Record, names: Names = None) -> list[str]:
    cards = g.revealed[: g.num_players].tolist()
    shown = narrate(g, [[state.REVEALED, *cards]], names) if min(cards) >= 0 else []
    return [line.replace("Reveal", "Last reveal", 1) for line in shown]


def status(g: Record, names: Names = None) -> str:
    names = seat_names(g, names)
    if g.phase == state.DIET:
        barred = "" if g.previous_diet < 0 else f" (not {KINDS[g.previous_diet]} again)"
        return f"{names[g.farmer]} is to name the diet{barred}."
    if g.phase == state.CHOOSE:
        return f"The diet is {KINDS[g.diet]}. Everyone chooses in secret."
    if g.phase == state.PICK:
        coop = card_name(g.revealed[g.to_act])
        return f"{names[g.to_act]} is to pick {plural(g.owed, 'card')} from {coop}."
    return wording.result_sentence(g, names)


def marks(g: Record, seat: int) -> list[str]:
    flags = {
        "farmer": seat == g.farmer and g.phase != state.OVER,
        "eliminated": g.eliminated[seat],
        "winner": g.won[seat],
    }
    return [mark for mark, holds in flags.items() if holds]


def fat_gained(g: Record, seat: int) -> int:
    """Return the fat tokens that the seat has had since the last reveal."""
    gained = 0
    for kind, first, second, third, *_ in recent_events(g):
        if kind in (state.INSPECTED, state.ENDED):
            fattest, runner_up = (second, third) if kind == state.INSPECTED else (first, second)
            gained += state.FATTEST_TOKENS * (seat == fattest)
            gained += state.RUNNER_UP_TOKENS * (seat == runner_up)
        elif kind == state.DIETED and first == seat and not third:
            gained += FAILED_DIET_TOKENS
    return gained


def shows_reveal(g: Record) -> bool:
    """Whether to draw the last reveal. After a new diet is named, it would look like the next."""
    return bool(g.diet == NOTHING or g.phase == state.PICK)


def table(g: Record, names: Names = None, with_news: bool = True) -> str:
    def counts(cards: Sequence[int]) -> list[object]:
        return [count or "." for count in cards]

    rows: list[list[object]] = [["", *KINDS, "size", "fat", "points", ""]]
    for letter, coop in zip(COOP_LETTERS, g.coops, strict=True):
        rows.append([f"Coop {letter}", *counts(coop), "", "", "", ""])
    rows.append(["Deck", *counts(g.unseen), "", "", "", plural(g.cards_left, "card")])
    for seat, name in enumerate(seat_names(g, names)):
        totals = (g.sizes[seat], g.fat[seat], g.points[seat], ", ".join(marks(g, seat)))
        rows.append([name, *counts(g.hands[seat]), *totals])
    news = recent(g, names) if with_news else []
    return "\n".join([*news, *[""] * bool(news), *wording.columns(rows), "", status(g, names)])


def _scoring(g: Record) -> list[str]:
    kinds_by_row: dict[str, list[str]] = {}
    for kind, points in zip(KINDS, g.kind_points, strict=True):
        kinds_by_row.setdefault(", ".join(map(str, points[:_CARDS_SHOWN])), []).append(kind)
    lines = [
        f"Holding 0, 1, 2 ... cards of {'a kind' if len(kinds) == len(KINDS) else listed(kinds)} "
        f"scores {row} ..."
        for row, kinds in kinds_by_row.items()
    ]
    if g.full_set_points:
        lines.append(f"Each set of all the kinds scores {g.full_set_points}.")
    most = zip(KINDS, g.most_points, strict=True)
    return lines + [f"The survivor with the most {kind} gets {n}." for kind, n in most if n]


def rules_in_brief(g: Record) -> list[str]:
    return [
        "Each player is a turkey. Score the most points with your cards, but do not end with the "
        "most fat tokens: those who do are eliminated. Equal scores share the win.",
        f"The deck has {state.CARDS_PER_KIND} cards of each kind of feed, and all hands are open. "
        "The fattest turkey is the one with the most cards, and the thinnest the one with the "
        "fewest. Ties go to the farmer, and then clockwise.",
        "Each round, a card is dealt to each coop, and the farmer names a kind as the diet, but "
        "not the last round's. Then everyone secretly chooses a coop or the diet card. The next "
        "seat is the next farmer.",
        "A lone visitor empties its coop. Several eat in turn, thinnest first, and each takes half "
        "of what is left, rounded up. A dieter gets thinner, as it discards all its cards of the "
        f"named kind. If it has none, it gets {FAILED_DIET_TOKENS} fat tokens.",
        f"When the deal brings a coop to {state.INSPECTION_KINDS} kinds, there is an inspection. "
        f"The fattest of all the turkeys gets {state.FATTEST_TOKENS} fat tokens and the next "
        f"{state.RUNNER_UP_TOKENS}, and the thinnest takes one card of each kind from that coop.",
        f"The deck also holds Thanksgiving, among its last {state.BOTTOM_CARDS} cards. It gives "
        "fat tokens as an inspection does, and ends the game.",
        " ".join(_scoring(g)),
    ]


def kind_of_mistake(g: Record, action: int, best: int) -> str:
    if g.phase != state.CHOOSE:
        return "names the wrong diet" if g.phase == state.DIET else "takes the wrong cards"
    if DIET_CARD not in (action, best):
        return "goes to the wrong coop"
    return "diets when it should eat" if action == DIET_CARD else "eats when it should diet"


def equivalence_key(g: Record, action: int) -> Hashable:
    return action

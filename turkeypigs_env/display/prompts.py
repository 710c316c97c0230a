"""A decision in words, and the move that a reply means: for `play`, and for text agents."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from turkeypigs_env.display.by_game import TEACHING, TextModule, get_text
from turkeypigs_env.display.wording import Names, seat_names
from turkeypigs_env.games.observations import (
    ObservationLike,
    check_masks,
    check_observations,
    check_scoring,
    determinize,
    shows_the_end,
)
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.support import checks

_LONGEST_REPLY = 200
# A word, a digit, or the sign of a range. That is kept so that "1-3" is not read as 1 and 3.
_WORD = re.compile(r"[^\W\d_]+|\d|(?<=\d) ?(?:[-\u2013]|\.\.+) ?(?=\d)")
_WAIT, _MEANING_OF_WAIT = "wait", "you have nothing to decide"


def as_typed(reply: str) -> str:
    """Normalise a command, so that case, punctuation and spaces between digits do not matter."""
    return " ".join(_WORD.findall(reply.strip()[:_LONGEST_REPLY].lower()))


def typed_moves(text: TextModule, g: Record, names: Names) -> dict[str, int]:
    """Map all that may be typed for a legal action, normalised, to that action."""
    moves: dict[str, int] = {}
    # Of actions that keep the same faces, the first rerolls the fewest dice with a wolf side.
    for action in np.flatnonzero(g.legal).tolist():
        [(command, meaning)] = text.menu(g, [action], names)
        # An action's name has more or less detail, depending on what its caller knows.
        name = text.action_name
        named = name(action, g, names), name(action, g), name(action)
        for words in (*text.commands(g, action), *named, meaning, f"{command} {meaning}"):
            moves.setdefault(as_typed(words), action)
    return moves


def menu_lines(menu: Sequence[tuple[str, str]]) -> list[str]:
    width = max(len(command) for command, _ in menu)
    return [f"  {command:<{width}}  {meaning}" for command, meaning in menu]


def _as_seen(setup: Setup, row: Array) -> Record | None:
    """Return a game that fits a checked observation as seat 0's, or None if it shows the end."""
    if row.ndim == 1 and shows_the_end(setup.game, row[None])[0]:
        return None
    games = determinize(setup, row, 0, 0)
    setup.game.kernels.prepare(games)
    return games[0]


def observation_text(
    game: str,
    observation: ObservationLike,
    action_mask: ArrayLike,
    *,
    with_rules: bool = False,
    num_players: int = DEFAULT_PLAYERS,
    **options: Any,
) -> str:
    """Put the table as one seat sees it, and each of its legal moves, in the words of `play`.

    Args:
        game: The game's name.
        observation: One flat observation, of shape `(size,)`, or PettingZoo's dict. The observer is
            called Player 0, and the others are numbered clockwise.
        action_mask: Its mask, of shape `(actions,)`.
        with_rules: Whether to begin with a summary of the rules.
        num_players, options: Those of the game. Only `scoring` matters, as an observation shows
            the others.

    Examples:
        >>> step = GameBatch("happy_turkey_day", 1).reset()
        >>> text = observation_text("turkey", step.observations[0], step.action_masks[0])
        >>> text.splitlines()[-1]
        '  cake       name cake as the diet'
    """
    setup = Setup.for_call(observation_text, game, num_players, options)
    with_rules = checks.boolean(with_rules, "with_rules")
    text, row = get_text(setup.game), check_observations(setup.game, observation)
    if (g := _as_seen(setup, row)) is None:
        return "The game is over."
    check_scoring(setup, row[None])
    allowed = np.flatnonzero(check_masks(setup.game, action_mask, row)[0, : setup.game.wait])
    if len(allowed) and not (g.to_act == 0 and g.legal[allowed].all()):
        raise ValueError("action_mask allows a move that is illegal in this observation")
    names = [f"{name}{' (you)' * (seat == 0)}" for seat, name in enumerate(seat_names(g, None))]
    # A menu of several moves may abridge them, so ask for each move's own row.
    menu = [text.menu(g, [action], names)[0] for action in allowed.tolist()]
    menu = menu or [(_WAIT, _MEANING_OF_WAIT)]
    lines = [text.table(g, names), "", "Your moves:", *menu_lines(menu)]
    if teaching := TEACHING.get(setup.game):
        rules = [setup.game.title, *teaching.rules_in_brief(g), ""] if with_rules else []
        lines = [*rules, *teaching.notes_beside_the_table(g, names), *lines]
    return "\n".join(lines)


def parse_action(game: str, text: str, observation: ObservationLike) -> int:
    """Read a move as `play` does. Letter case, punctuation and spaces around it do not matter.

    Args:
        game: The game's name.
        text: One move, such as `"diet"`, `"keep doors"` or what `action_name` gives.
        observation: The deciding seat's, as for `observation_text`.

    Returns:
        The action. If the words mean no legal one, a `ValueError` lists the moves.

    Examples:
        >>> parse_action("turkey", "Beer.", GameBatch("turkey", 1).reset().observations[0])
        7
    """
    setup = Setup(game, {})
    text_module = get_text(setup.game)
    g = _as_seen(setup, check_observations(setup.game, observation))
    if g is None or g.to_act != 0:
        moves, commands = {_WAIT: setup.game.wait}, [_WAIT]
    else:
        moves, legal = typed_moves(text_module, g, seat_names(g, None)), np.flatnonzero(g.legal)
        commands = [text_module.commands(g, action)[0] for action in legal.tolist()]
    if (typed := as_typed(checks.typed(text, "text", str))) not in moves:
        raise ValueError(
            f"{checks.shown(text)} is not a legal move now. The moves are: {', '.join(commands)}"
        )
    return moves[typed]

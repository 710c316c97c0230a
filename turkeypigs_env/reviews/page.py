"""A replay and its review as one web page that needs no other file."""

import html
import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from turkeypigs_env.display.by_game import TEACHING, get_text
from turkeypigs_env.display.pages import table_macros, template
from turkeypigs_env.display.wording import forfeit_sentences, full_names, in_brackets_if_person
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import events_since
from turkeypigs_env.games.recording import Recording
from turkeypigs_env.jit import Array
from turkeypigs_env.reviews import one_game
from turkeypigs_env.reviews.one_game import CountProgress, Review, best_moves, review, states_of
from turkeypigs_env.support import files, writing

_SIGNATURE = b'<meta name="generator" content="turkeypigs_env replay">'
_BIG_MISTAKE, _BIG_LUCK, _MOST_MARKS = 0.02, 0.08, 6


def _marks(game: Game, states: Array, found: Review) -> list[dict[str, Any]]:
    """Mark the big mistakes and each seat's worst before the move, and the big luck after it."""
    mistakes = [move for move in found.worst(_MOST_MARKS) if move.cost >= _BIG_MISTAKE]
    mistakes += [move for seat in range(len(found.players)) for move in found.worst(1, seat)]
    marks: list[dict[str, Any]] = [
        {
            "kind": "mistake",
            "step": move.number,
            "seat": move.seat,
            "size": -move.cost,
            "words": f"Chose to {move.action_name}. Better: {move.best_name}.",
        }
        for move in {move.number: move for move in mistakes}.values()
    ]
    sizes = np.abs(found.luck_by_move)
    for move in np.argsort(-sizes.max(axis=1))[:_MOST_MARKS].tolist():
        if sizes[move, seat := int(sizes[move].argmax())] >= _BIG_LUCK:
            words = " ".join(_news(game, states, move + 1, found))
            size = found.luck_by_move[move, seat]
            marks.append(
                {"kind": "luck", "step": move + 1, "seat": seat, "size": size, "words": words}
            )
    return sorted(marks, key=lambda mark: (mark["step"], mark["kind"] != "luck"))


def _news(game: Game, states: Array, step: int, found: Review) -> list[str]:
    events = events_since(states[step], states[step - 1].event_count if step else 0)
    return get_text(game).narrate(states[step], events, found.players)


def _steps(
    replay: Recording, states: Array, found: Review, marks: list[dict[str, Any]]
) -> dict[str, Any]:
    """Build the page's data: each step's HTML by element, as indices into the distinct lines."""
    game, macros = replay.setup.game, template("reviews/step.html").module
    players, steps = full_names(states[0], replay.players), []
    lines: dict[str, int] = {}
    for number, (g, move) in enumerate(itertools.zip_longest(states, found.moves)):
        news, status = _news(game, states, number, found), get_text(game).status(g, found.players)
        values = best_moves(game, g, move.values, found.players, move.action) if move else []
        lucky = [mark for mark in marks if (mark["step"], mark["kind"]) == (number, "luck")]
        parts = {
            "table": table_macros(game).table(g, players),
            "caption": macros.caption(found.players, move, lucky, status),
            "now": macros.now(found.players, move, values, [*news, status]),
        }
        numbered = {
            name: [lines.setdefault(line, len(lines)) for line in str(markup).split("\n") if line]
            for name, markup in parts.items()
        }
        figures = zip(g.points.tolist(), found.chances[number], strict=False)
        steps.append({"parts": numbered, "seats": [(p, f"{c:.1%}") for p, c in figures]})
    return {"steps": steps, "lines": [*lines]}


def replay_page(replay: Recording, progress: CountProgress = None) -> str:
    replay = replace(replay, players=replay.players and in_brackets_if_person(replay.players))
    game, found, states = replay.setup.game, review(replay, progress=progress), states_of(replay)
    marks = _marks(game, states, found)
    page: str = template("reviews/replay.html").render(
        setup=replay.setup,
        macros=table_macros(game),
        rules=TEACHING[game].rules_in_brief(states[0]),
        players=full_names(states[0], replay.players),
        forfeits=forfeit_sentences(replay.forfeits, found.players),
        review=found,
        marks=marks,
        data=_steps(replay, states, found, marks),
    )
    return page


def write_page(replay: Recording, path: files.PathLike, progress: CountProgress = None) -> None:
    writing.check_replaceable(path, "replay page", _SIGNATURE)
    writing.write_atomically(path, replay_page(replay, progress).encode())


def for_notebook(replay: Recording) -> str | None:
    """Return the page in an iframe, to isolate its styles and keys, or None for a plain `repr`."""
    if replay.setup.game not in TEACHING or len(replay.actions) > one_game.MAX_MOVES:
        return None
    return (
        '<iframe sandbox="allow-scripts" title="Replay" style="width: 100%; height: 52rem; '
        f'border: 0" srcdoc="{html.escape(replay_page(replay))}"></iframe>'
    )

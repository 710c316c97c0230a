"""A replay and its review as one web page that needs no other file."""

import html
from typing import Any

import numpy as np

from turkeypigs_env.display.by_game import TEACHING, draw_table, get_text
from turkeypigs_env.display.drawing import HEIGHT, PAPER, WIDTH
from turkeypigs_env.display.pages import VectorCanvas, load_template
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import events_since
from turkeypigs_env.games.recording import Recording
from turkeypigs_env.jit import Array
from turkeypigs_env.reviews.one_game import (
    MAX_MOVES,
    CountProgress,
    Review,
    ranked,
    review,
    states_of,
)
from turkeypigs_env.support import files, writing

_SIGNATURE = b'<meta name="generator" content="turkeypigs_env replay">'
_BIG_MISTAKE, _BIG_LUCK, _MOST_MARKS = 0.02, 0.08, 6
_MOVES_SHOWN = 6


def _marks(game: Game, states: Array, found: Review) -> list[dict[str, Any]]:
    """Mark the biggest mistakes at the step before the move, and the biggest luck at the next."""
    marks = [
        {
            "kind": "mistake",
            "step": move.number,
            "seat": move.seat,
            "size": -move.cost,
            "words": f"Chose to {move.action_name}. Better: {move.best_name}.",
        }
        for move in found.worst(_MOST_MARKS)
        if move.cost >= _BIG_MISTAKE
    ]
    sizes = np.abs(found.luck_by_move)
    for move in np.argsort(-sizes.max(axis=1))[:_MOST_MARKS].tolist():
        if sizes[move, seat := int(sizes[move].argmax())] >= _BIG_LUCK:
            words = " ".join(_news(game, states, move + 1, found))
            size = found.luck_by_move[move, seat]
            marks.append(
                {"kind": "luck", "step": move + 1, "seat": seat, "size": size, "words": words}
            )
    return sorted(marks, key=lambda mark: mark["step"])


def _news(game: Game, states: Array, step: int, found: Review) -> list[str]:
    events = events_since(states[step], states[step - 1].event_count if step else 0)
    return get_text(game).narrate(states[step], events, found.players)


def _steps(game: Game, states: Array, found: Review) -> dict[str, Any]:
    """Build the page's data. Pictures and sentences are stored once, and referred to by index."""
    canvas, text, names, steps = VectorCanvas(), get_text(game), found.players, []
    sentences: dict[str, int] = {}

    def number(sentence: str) -> int:
        return sentences.setdefault(sentence, len(sentences))

    for index, g in enumerate(states):
        draw_table(canvas, game, g, names)
        step: dict[str, Any] = {
            "picture": canvas.finish(),
            "news": [*map(number, [*_news(game, states, index, found), text.status(g, names)])],
            "chances": found.chances[index].round(3).tolist(),
        }
        if index < len(found.moves):
            move = found.moves[index]
            shown = ranked(game, g, move.values, move.action)[:_MOVES_SHOWN]
            shown += [move.action] * (move.action not in shown)
            step["seat"], step["played"] = move.seat, shown.index(move.action)
            step["moves"] = [
                (number(text.action_name(action, g, names)), round(move.values[action], 3))
                for action in shown
            ]
        steps.append(step)
    return {"steps": steps, "pieces": [*canvas.pieces], "sentences": [*sentences], "names": names}


def replay_page(replay: Recording, progress: CountProgress = None) -> str:
    game, found, states = replay.setup.game, review(replay, progress=progress), states_of(replay)
    template = load_template(__package__, "replay.html", percent="{:.1%}".format)
    template.environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page: str = template.render(
        title=game.title,
        rules=TEACHING[game].rules_in_brief(states[0]),
        review=found,
        marks=_marks(game, states, found),
        data=_steps(game, states, found),
        picture={"width": WIDTH, "height": HEIGHT, "paper": PAPER},
    )
    return page


def write_page(replay: Recording, path: files.PathLike, progress: CountProgress = None) -> None:
    writing.check_replaceable(path, "replay page", _SIGNATURE)
    writing.write_atomically(path, replay_page(replay, progress).encode())


def for_notebook(replay: Recording) -> str | None:
    """Return the page in an iframe, to isolate its styles and keys, or None for a plain `repr`."""
    if replay.setup.game not in TEACHING or len(replay.actions) > MAX_MOVES:
        return None
    return (
        '<iframe sandbox="allow-scripts" title="Replay" style="width: 100%; height: 52rem; '
        f'border: 0" srcdoc="{html.escape(replay_page(replay))}"></iframe>'
    )

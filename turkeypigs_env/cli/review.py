"""The command review, for one game or for a folder of them."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from turkeypigs_env.cli import arguments
from turkeypigs_env.cli.arguments import whole_number
from turkeypigs_env.cli.display import counting, say, show_table
from turkeypigs_env.display.wording import plural
from turkeypigs_env.replays import Replay, load_replay
from turkeypigs_env.reviews.habits import find_player, review_habits, seats_of
from turkeypigs_env.reviews.moves import Move
from turkeypigs_env.reviews.one_game import review
from turkeypigs_env.support import checks, writing
from turkeypigs_env.support.shell import as_argument


def add_commands(commands: Any) -> None:
    summary = "find the mistakes and the luck in a game, or a player's habits in many"
    parser = arguments.add_command(commands, "review", summary, _review)
    parser.add_argument("file", metavar="FILE", help="a replay, or a folder of them")
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--player", metavar="NAME", help="whose moves; in a folder, the one evaluated")
    who.add_argument("--seat", dest="player", type=whole_number, metavar="N", help="or this seat's")
    parser.add_argument("--worst", type=whole_number, metavar="N", help="list only N mistakes")
    parser.add_argument("--out", metavar="DIR", help="save the positions of the listed mistakes")
    parser.add_argument("--seed", type=whole_number, default=0, metavar="N", help="default 0")
    arguments.add_game(parser, "--game")


def _row(move: Move) -> tuple[str, ...]:
    return move.action_name, move.best_name if move.kind else "", f"{move.cost:.3f}"


def show_review(
    replay: Replay, seats: Sequence[int] | None, worst: int | None, seed: int = 0
) -> list[Move]:
    """Return the moves that it listed."""
    with counting("moves") as progress:
        found = review(replay, seed, progress=progress)
    moves = found.moves if worst is None else found.worst(len(found.moves))
    moves = [move for move in moves if seats is None or move.seat in seats][:worst]
    rows = [(move.number, found.players[move.seat], *_row(move)) for move in moves]
    if rows:
        show_table(("move", "player", "chose to", "better", "cost"), rows, labels=4)
    else:
        say("No mistakes were found.", "")
    columns = found.players, found.chances[0], found.mistakes, found.luck, found.chances[-1]
    totals = [
        (name, f"{first:.3f}", f"{mistakes:.3f}", f"{luck:+.3f}", f"{last:.3f}")
        for name, first, mistakes, luck, last in zip(*columns, strict=True)
    ]
    show_table(("player", "first chance", "mistakes", "luck", "last chance"), totals)
    say("All figures are win shares. The rest of each change came from the others' mistakes.")
    return moves


def _show_habits(given: argparse.Namespace) -> list[tuple[Path, Move]]:
    with counting("replays") as progress:
        habits = review_habits(
            given.file, given.player, given.seed, game=given.game, progress=progress
        )
    who = habits.player if isinstance(habits.player, str) else f"Seat {habits.player}"
    cost, games = sum(habit.cost for habit in habits.kinds), plural(habits.games, "game")
    say(
        f"{who} gave up {cost:.3f} of a win a game, in {games} and {habits.decisions:,} moves.",
        "",
    )
    rows = [(habit.kind, f"{habit.count:,}", f"{habit.cost:.3f}") for habit in habits.kinds]
    show_table(("mistake", "times", "cost a game"), rows)
    examples = [example for habit in habits.kinds for example in habit.examples]
    examples = sorted(examples, key=lambda example: -example[1].cost)[: given.worst or 10]
    say("The worst examples")
    listed = [(path.name, move.number, *_row(move)) for path, move in examples]
    show_table(("replay", "move", "chose to", "better", "cost"), listed, labels=4)
    if given.out is None:
        say("--out DIR saves their positions.")
    return examples


def _save_positions(mistakes: list[tuple[Path, Move]], folder: Path) -> None:
    for source, move in mistakes:
        path = writing.unused_path(f"{source.stem}_move_{move.number}", ".json", folder)
        writing.write_json(path, move.position)
        game = move.position["game"]
        say(f"turkeypigs play {game} --position {as_argument(path)} --seat {move.seat}")
    if mistakes:
        say("Each of these tries a position for yourself. Add your rules, if they differ.")


def _review(given: argparse.Namespace) -> None:
    if given.worst is not None:
        checks.integer(given.worst, "--worst", 1)
    if (path := Path(given.file).expanduser()).is_dir():
        listed = _show_habits(given)
    else:
        replay = load_replay(path)
        if given.game not in (None, replay.setup.game.name):
            raise ValueError(f"{path} is a game of {replay.setup.game.name}, not {given.game}")
        seats = (
            None if given.player is None else seats_of(replay, find_player([replay], given.player))
        )
        listed = [(path, move) for move in show_review(replay, seats, given.worst, given.seed)]
    if given.out is not None:
        _save_positions([each for each in listed if each[1].kind], Path(given.out).expanduser())

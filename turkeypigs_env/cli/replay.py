"""The commands for saved games: replay, and review for one game or a folder of them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from turkeypigs_env.cli import arguments
from turkeypigs_env.cli.arguments import add_number
from turkeypigs_env.cli.printing import counting, say, show_columns
from turkeypigs_env.display.wording import forfeit_sentences, plural
from turkeypigs_env.games import GAMES, seeds
from turkeypigs_env.games.positions import load_position
from turkeypigs_env.games.recording import MAX_REPLAY_BYTES
from turkeypigs_env.games.setup import setup_for_position
from turkeypigs_env.replays import Replay, load_replay
from turkeypigs_env.reviews.habits import find_player, review_habits, save_positions, seats_of
from turkeypigs_env.reviews.one_game import Move, review
from turkeypigs_env.reviews.page import write_page
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.files import as_argument


def add_commands(commands: Any) -> None:
    summary = "step through a saved game or show a position, or write it as a web page or a GIF"
    parser = arguments.add_command(commands, "replay", summary, _replay)
    parser.add_argument("file", metavar="FILE", help="a replay, or a position")
    parser.add_argument("--html", metavar="PAGE", help="write a page with its review instead")
    parser.add_argument("--gif", metavar="FILE", help="write an animation instead")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each picture; default 1.5")
    parser.add_argument("--all", action="store_true", help="print it all without pausing")
    arguments.add_game(parser, "--game")
    arguments.add_rules(parser)

    summary = "find the mistakes and the luck in a game, or a player's habits in many"
    parser = arguments.add_command(commands, "review", summary, _review)
    parser.add_argument("file", metavar="FILE", help="a replay, or a folder of them")
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--player", metavar="NAME", help="whose moves; in a folder, the one evaluated")
    add_number(who, "--seat", "or this seat's", dest="player")
    add_number(parser, "--worst", "list only N mistakes")
    parser.add_argument("--out", metavar="DIR", help="save the positions of the listed mistakes")
    add_number(parser, "--seed", "default 0", default=0)
    arguments.add_game(parser, "--game")


def load_replay_of(path: files.PathLike, game: str | None) -> Replay:
    replay = load_replay(path)
    if game not in (None, replay.setup.game.name):
        raise ValueError(f"{path} is a game of {replay.setup.game.name}, not {game}")
    return replay


def _load(given: argparse.Namespace) -> Replay:
    if "phase" not in files.read_json(given.file, MAX_REPLAY_BYTES):
        replay = load_replay_of(given.file, given.game)
        arguments.check_same_rules(given, replay.setup, given.file)
        return replay
    position = load_position(given.file)
    game = given.game or position.get("game")
    if not isinstance(game, str) or game not in GAMES:
        raise ValueError(f"{given.file} does not name one of the games, so give --game")
    setup = setup_for_position(game, position, arguments.rule_options(given, game))
    return Replay.starting_at(setup, setup.deal(seeds.one_stream(0), [position])[0])


def _write(replay: Replay, given: argparse.Namespace) -> None:
    if given.gif and not given.gif.lower().endswith(".gif"):
        raise ValueError(f"--gif needs a name that ends in .gif, not {given.gif}")
    if given.html:
        if not given.html.lower().endswith((".html", ".htm")):
            raise ValueError(f"--html needs a name that ends in .html, not {given.html}")
        with counting("moves") as progress:
            write_page(replay, given.html, progress)
        say(f"Wrote {given.html}")
    if given.gif:
        replay.write_gif(given.gif, given.seconds)
        say(f"Wrote {given.gif}")


def _replay(given: argparse.Namespace) -> None:
    replay = _load(given)
    if given.gif or given.html:
        _write(replay, given)
        return
    seated = [f"Player {seat}: {name}" for seat, name in enumerate(replay.players or [])]
    say(replay.setup.game.title, *[", ".join(seated)] * bool(seated))
    pausing = sys.stdin.isatty() and not given.all
    for number, page in enumerate(replay.pages()):
        if pausing and number:
            try:
                answer = input("Enter for more, a for all, q to quit: ").strip().lower()
            except EOFError:
                return
            if answer.startswith("q"):
                return
            pausing = not answer.startswith("a")
        say("", page)


def _row(move: Move) -> tuple[str, ...]:
    if move.by_stand_in:
        return f"{move.action_name} (by a stand-in)", "", ""
    return move.action_name, move.best_name if move.kind else "", f"{move.cost:.3f}"


def show_review(
    replay: Replay, seats: Sequence[int] | None, worst: int | None, seed: int = 0
) -> list[Move]:
    """Print the review of a game, and return the moves that were listed."""
    with counting("moves") as progress:
        found = review(replay, seed, progress=progress)
    moves = found.moves if worst is None else found.worst(len(found.moves))
    moves = [move for move in moves if seats is None or move.seat in seats][:worst]
    rows = [(move.number, found.players[move.seat], *_row(move)) for move in moves]
    if rows:
        show_columns(("move", "player", "chose to", "better", "cost"), rows, labels=4)
    else:
        say("No mistakes were found.", "")
    columns = found.players, found.chances[0], found.mistakes, found.luck, found.chances[-1]
    totals = [
        (name, f"{first:.3f}", f"{mistakes:.3f}", f"{luck:+.3f}", f"{last:.3f}")
        for name, first, mistakes, luck, last in zip(*columns, strict=True)
    ]
    show_columns(("player", "first chance", "mistakes", "luck", "last chance"), totals)
    say(
        "All figures are win shares. The rest of each change came from the others' mistakes.",
        *forfeit_sentences(replay.forfeits, found.players),
    )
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
    show_columns(("mistake", "times", "cost a game"), rows)
    examples = list(habits.mistakes[: given.worst or 10])
    say("The worst examples")
    listed = [(path.name, move.number, *_row(move)) for path, move in examples]
    show_columns(("replay", "move", "chose to", "better", "cost"), listed, labels=4)
    if given.out is None:
        say("--out DIR saves their positions.")
    return examples


def _save_positions(mistakes: list[tuple[Path, Move]], folder: Path) -> None:
    for path, (_, move) in zip(save_positions(mistakes, folder), mistakes, strict=True):
        game = move.position["game"]
        say(f"turkeypigs play {game} --position {as_argument(path)} --seat {move.seat}")
    if mistakes:
        say(
            "Each of these tries a position for yourself. To measure a policy on them all, give "
            f"evaluate --start-positions {as_argument(folder)}, with their rules and --players"
        )


def _review(given: argparse.Namespace) -> None:
    if given.worst is not None:
        checks.integer(given.worst, "--worst", 1)
    if (path := Path(given.file).expanduser()).is_dir():
        listed = _show_habits(given)
    else:
        replay = load_replay_of(path, given.game)
        seats = (
            None if given.player is None else seats_of(replay, find_player([replay], given.player))
        )
        listed = [(path, move) for move in show_review(replay, seats, given.worst, given.seed)]
    if given.out is not None:
        _save_positions([each for each in listed if each[1].kind], Path(given.out).expanduser())

"""The command replay."""

import argparse
import sys
from typing import Any

from turkeypigs_env.cli import arguments
from turkeypigs_env.cli.display import counting, say
from turkeypigs_env.games import GAMES, seeds
from turkeypigs_env.games.user_files import load_position, setup_for_position
from turkeypigs_env.replays import MAX_REPLAY_BYTES, Replay, load_replay
from turkeypigs_env.support import files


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


def _load(given: argparse.Namespace) -> Replay:
    if "phase" not in files.read_json(given.file, MAX_REPLAY_BYTES):
        replay = load_replay(given.file)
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
        from turkeypigs_env.reviews.page import write_page  # Only this needs Jinja.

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

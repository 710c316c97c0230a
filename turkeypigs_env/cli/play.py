"""The command play: a person's new or saved game, in the terminal or the browser."""

import argparse
import contextlib
import difflib
import functools
import sys
import textwrap
import threading
import webbrowser
from pathlib import Path
from typing import Any

from turkeypigs_env.cli import arguments
from turkeypigs_env.cli.arguments import POLICY_HELP, add_number
from turkeypigs_env.cli.printing import say
from turkeypigs_env.cli.replay import load_replay_of, show_review
from turkeypigs_env.display.by_game import TEACHING, get_text
from turkeypigs_env.display.prompts import as_typed, menu_lines, typed_moves
from turkeypigs_env.display.wording import PERSON
from turkeypigs_env.games import get_game, seeds
from turkeypigs_env.games.positions import load_position
from turkeypigs_env.games.record import PLAYING, events_since
from turkeypigs_env.games.setup import Setup, setup_for_position
from turkeypigs_env.interactive import InteractiveGame, opponents_of, seated
from turkeypigs_env.replays import Replay, load_replay
from turkeypigs_env.reviews.one_game import best_moves
from turkeypigs_env.specs import read_spec
from turkeypigs_env.support import checks, writing
from turkeypigs_env.support.files import as_argument, quoted

_LATEST = ""
_HELP = "Type a move, or: hint, table, help (with the rules), quit (the game is saved)."
_MOVES_IN_A_HINT, _LINE_WIDTH = 4, 80


def add_commands(commands: Any) -> None:
    parser = arguments.add_command(commands, "play", "play in the terminal or in a browser", _play)
    arguments.add_game(parser)
    parser.add_argument(
        "--against",
        nargs="+",
        metavar="POLICY",
        help=f"one for all opponents, or one each, clockwise; default pretrained. {POLICY_HELP}",
    )
    arguments.add_players(parser)
    add_number(parser, "--seat", "yours; default 0")
    add_number(parser, "--seed", "default: a new game each time")
    parser.add_argument(
        "--hint", metavar="POLICY", default="pretrained", help="whose move a hint names"
    )
    parser.add_argument("--position", metavar="FILE", help="start from a JSON position")
    parser.add_argument("--save", metavar="FILE", help="where to keep the game; default GAME.json")
    parser.add_argument(
        "--resume",
        nargs="?",
        const=_LATEST,
        metavar="FILE",
        help="go on with a saved game; default the latest",
    )
    group = parser.add_argument_group("in a browser (needs the extra web)")
    group.add_argument("--web", action="store_true", help="play on a page, on this computer only")
    add_number(group, "--port", "default: any free one")
    group.add_argument("--no-browser", action="store_true", help="only print the page's address")
    arguments.add_rules(parser)


def _new_game(given: argparse.Namespace) -> Replay:
    options = arguments.rule_options(given, given.game)
    if len(given.against or ()) > 1:
        options.setdefault("num_players", len(given.against) + 1)
    position = None if given.position is None else load_position(given.position)
    setup = (
        Setup(given.game, options)
        if position is None
        else setup_for_position(given.game, position, options)
    )
    return Replay.starting_at(setup, setup.deal(seeds.one_stream(given.seed), [position])[0])


def _new_path(given: argparse.Namespace) -> Path:
    if given.save is None:
        return writing.unused_path(given.game, ".json")
    if (path := Path(given.save).expanduser()).exists():
        raise FileExistsError(f"{path} exists; go on with it by --resume, or choose another name")
    return path


def _next_path(given: argparse.Namespace) -> Path:
    """Name the file of a further game in the browser."""
    first = Path(given.save or f"{given.game}.json").expanduser()
    return writing.unused_path(first.stem, first.suffix, first.parent)


def _latest_unfinished(game: str) -> Path:
    for path in sorted(Path().glob(f"{game}*.json"), key=lambda path: -path.stat().st_mtime_ns):
        with contextlib.suppress(ValueError):
            if load_replay(path).last_state()[0].ending == PLAYING:
                return path
    raise FileNotFoundError(f"this folder has no unfinished game of {game}; name its file")


def _open(given: argparse.Namespace) -> InteractiveGame:
    if given.resume is None:
        replay, path = _new_game(given), None
    else:
        path = Path(given.resume or given.save or _latest_unfinished(given.game)).expanduser()
        replay = load_replay_of(path, given.game)
        arguments.check_same_rules(given, replay.setup, path)
        if given.position is not None:
            raise ValueError("give --resume or --position, not both")
    players = replay.players or []
    seat = players.index(PERSON) if PERSON in players else given.seat or 0
    against = given.against or opponents_of(players, seat) or ["pretrained"]
    seat = seat if given.seat is None else given.seat
    checks.integer(seat, "--seat", 0, replay.setup.num_players - 1)
    if not given.against and (foreign := [s for s in against if read_spec(s).may_run_code]):
        raise ValueError(
            f"{path} was played against {foreign[0]}; a saved game loads no code by itself, "
            "so name the opponents with --against"
        )
    replay.players = seated(replay, against, seat)
    if path is None or (given.save is not None and Path(given.save).expanduser() != path):
        path = _new_path(given)
    return InteractiveGame(replay, path, given.hint)


def _offer_review(game: InteractiveGame, asks: bool) -> None:
    replay, path, seat, file = game.replay, game.path, game.seat, as_argument(game.path)
    say(f"Watch it again with: turkeypigs replay {file}")
    if replay.setup.game not in TEACHING:
        return
    page = as_argument(path.with_suffix(".html"))
    say(
        f"Or in a browser, with everyone's chances: turkeypigs replay {file} --html {page}",
        f"Review your moves with: turkeypigs review {file} --seat {seat}",
    )
    if asks and sys.stdin.isatty():
        with contextlib.suppress(EOFError):
            answer = input("Show your worst moves now? [Y/n] ").strip().lower()
            if not answer.startswith(("n", "q")):
                show_review(replay, [seat], worst=5)


def _in_the_terminal(given: argparse.Namespace) -> InteractiveGame:
    if given.port is not None or given.no_browser:
        raise ValueError("--port and --no-browser need --web")
    game = _open(given)
    with contextlib.suppress(KeyboardInterrupt):
        TerminalGame(game).play()
    return game


def _in_a_browser(given: argparse.Namespace) -> InteractiveGame:
    checks.require_extra("web", "playing in a browser")
    from turkeypigs_env.web.server import listen, serving
    from turkeypigs_env.web.session import Session

    if get_game(given.game) not in TEACHING:
        raise ValueError(f"{given.game} has no web page; play it without --web")
    with listen(given.port or 0) as listener:
        game = _open(given)
        against = given.against or opponents_of(game.specs, game.seat)
        session = Session(game, against, functools.partial(_next_path, given))
        with contextlib.suppress(KeyboardInterrupt), serving(session, listener) as address:
            say(address, "Play at that address, in a browser on this computer. Ctrl-C stops.")
            if not given.no_browser:  # Opening some browsers waits until they are closed.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            session.run()
    return session.game


def _play(given: argparse.Namespace) -> None:
    if given.hint == PERSON or PERSON in (given.against or ()):
        flag = "--hint" if given.hint == PERSON else "--against"
        raise ValueError(f"{flag} needs a policy, such as heuristic; {PERSON!r} names your seat")
    game = _in_a_browser(given) if given.web else _in_the_terminal(given)
    game.save()  # Ctrl-C may have come between a move and its saving.
    if game.is_over:
        _offer_review(game, asks=not given.web)
        return
    command = f"turkeypigs play {given.game} --resume {as_argument(game.path)}"
    command += " --web" * given.web + (f" --port {given.port}" if given.port else "")
    against = opponents_of(game.specs, game.seat)
    if any(read_spec(spec).may_run_code for spec in against):
        typed = against if len(set(against)) > 1 else against[:1]
        command += f" --against {' '.join(map(quoted, typed))}"
    say("", f"Saved. Go on with: {command}")


class TerminalGame:
    def __init__(self, game: InteractiveGame) -> None:
        self.game, self.g, self.setup = game, game.g, game.replay.setup
        self.text = get_text(self.setup.game)
        self.names = [
            f"Player {s}{' (you)' * (spec == PERSON)}" for s, spec in enumerate(game.specs)
        ]

    def play(self) -> None:
        """Play until the game ends or the person quits."""
        game = self.game
        say(self.setup.game.title, ", ".join(f"Player {s}: {p}" for s, p in enumerate(game.specs)))
        say(_HELP, "", *self.text.recent(self.g, self.names))
        if not (game.is_over or game.legal):
            self._show_table()
        while not game.is_over:
            action = self._ask() if game.legal else game.policy_choice()
            if action is None:
                return
            told = self.g.event_count
            game.move(action)
            for sentence in self.text.narrate(self.g, events_since(self.g, told), self.names):
                say(sentence)
        self._show_table()

    def _show_table(self) -> None:
        say("", self.text.table(self.g, self.names, with_news=False))

    def _show_menu(self, legal: list[int]) -> None:
        say(*menu_lines(self.text.menu(self.g, legal, self.names)))

    def _show_hint(self) -> None:
        setup, g, action = self.setup, self.g, self.game.policy_choice()
        if setup.game in TEACHING:
            values = self.game.expert_values()
            best = best_moves(setup.game, g, values, self.names)[:_MOVES_IN_A_HINT]
            commands = [self.text.commands(g, each)[0] for each, _, _ in best]
            width = max(map(len, commands))
            say("The expert's best moves, with your chance to win after each:")
            for command, (_, name, value) in zip(commands, best, strict=True):
                say(f"  {value:6.1%}  {command:<{width}}  {name}")
        name = self.text.action_name(action, g, self.names)
        command = self.text.commands(g, action)[0]
        say(f"The computer player {self.game.adviser} would {name}. Type: {command}")

    def _ask(self) -> int | None:
        legal = self.game.legal
        moves = typed_moves(self.text, self.g, self.names)
        self._show_table()
        self._show_menu(legal)
        while True:
            try:
                line = input("> ")
            except EOFError:
                return None
            except UnicodeDecodeError:
                line = "?"
            typed = as_typed(line)
            if typed in moves:
                return moves[typed]
            if typed in ("quit", "q", "exit", "save"):
                return None
            self._answer(line, typed, legal, moves)

    def _answer(self, line: str, typed: str, legal: list[int], moves: dict[str, int]) -> None:
        if typed == "hint":
            self._show_hint()
        elif typed == "table":
            self._show_table()
        elif typed in ("help", "rules", ""):
            teaching = TEACHING.get(self.setup.game)
            for paragraph in teaching.rules_in_brief(self.g) if typed and teaching else ():
                say(textwrap.fill(paragraph, _LINE_WIDTH), "")
            say(_HELP)
            self._show_menu(legal)
        else:
            close = difflib.get_close_matches(typed, [*moves, "hint", "help", "quit"], n=1)
            guess = f" Did you mean {close[0]!r}?" if close else ""
            say(f"{checks.shown(line.strip())} is not a legal move now.{guess} Type help for all.")

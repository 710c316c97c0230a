"""The command play: setting up a new or saved game."""

import argparse
import contextlib
import sys
from pathlib import Path
from typing import Any

from turkeypigs_env.cli import arguments
from turkeypigs_env.cli.arguments import POLICY_HELP, add_number
from turkeypigs_env.cli.printing import say
from turkeypigs_env.cli.replay import load_replay_of, show_review
from turkeypigs_env.cli.terminal_game import TerminalGame
from turkeypigs_env.display.by_game import TEACHING
from turkeypigs_env.games import seeds
from turkeypigs_env.games.positions import load_position
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.setup import Setup, setup_for_position
from turkeypigs_env.policies.population import half_named
from turkeypigs_env.replays import Replay, load_replay
from turkeypigs_env.specs import load_isolated, read_spec
from turkeypigs_env.support import checks, writing
from turkeypigs_env.support.files import as_argument, quoted

PERSON = "you"
_LATEST = ""


def add_commands(commands: Any) -> None:
    parser = arguments.add_command(commands, "play", "play in the terminal", _play)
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
    arguments.add_rules(parser)


def _seated(replay: Replay, against: list[str], seat: int) -> list[str]:
    """Name each seat's player. One from a half of the population is drawn by the game's seed."""
    players, random = replay.setup.num_players, seeds.random_for("opponents", replay.chance)
    if len(against) not in (1, players - 1):
        raise ValueError(f"--against takes 1 or {players - 1} policies for {players} players")
    clockwise = [PERSON]
    for spec in against if len(against) > 1 else against * (players - 1):
        pool = half_named(replay.setup.game, spec) or [spec]
        clockwise.append(pool[random.integers(len(pool))])
    return [clockwise[(other - seat) % players] for other in range(players)]


def _new_game(given: argparse.Namespace) -> tuple[Replay, Path]:
    options, against = arguments.rule_options(given, given.game), given.against or ["pretrained"]
    if len(against) > 1:
        options.setdefault("num_players", len(against) + 1)
    position = None if given.position is None else load_position(given.position)
    setup = (
        Setup(given.game, options)
        if position is None
        else setup_for_position(given.game, position, options)
    )
    replay = Replay.starting_at(setup, setup.deal(seeds.one_stream(given.seed), [position])[0])
    seat = checks.integer(given.seat or 0, "--seat", 0, setup.num_players - 1)
    replay.players = _seated(replay, against, seat)
    return replay, _new_path(given)


def _new_path(given: argparse.Namespace) -> Path:
    if given.save is None:
        return writing.unused_path(given.game, ".json")
    if (path := Path(given.save).expanduser()).exists():
        raise FileExistsError(f"{path} exists; go on with it by --resume, or choose another name")
    return path


def _latest_unfinished(game: str) -> Path:
    for path in sorted(Path().glob(f"{game}*.json"), key=lambda path: -path.stat().st_mtime_ns):
        with contextlib.suppress(ValueError):
            if load_replay(path).last_state()[0].ending == PLAYING:
                return path
    raise FileNotFoundError(f"this folder has no unfinished game of {game}; name its file")


def _saved_game(given: argparse.Namespace) -> tuple[Replay, Path]:
    path = Path(given.resume or given.save or _latest_unfinished(given.game)).expanduser()
    replay = load_replay_of(path, given.game)
    setup, players = replay.setup, replay.players or []
    arguments.check_same_rules(given, setup, path)
    if given.position is not None:
        raise ValueError("give --resume or --position, not both")
    seat = players.index(PERSON) if PERSON in players else 0
    seat = checks.integer(
        seat if given.seat is None else given.seat, "--seat", 0, setup.num_players - 1
    )
    against = given.against or [*players[seat + 1 :], *players[:seat]] or ["pretrained"]
    if not given.against and (foreign := [s for s in against if read_spec(s).may_run_code]):
        raise ValueError(
            f"{path} was played against {foreign[0]}; a saved game loads no code by itself, "
            "so name the opponents with --against"
        )
    replay.players = _seated(replay, against, seat)
    copied = given.save is not None and Path(given.save).expanduser() != path
    return replay, _new_path(given) if copied else path


def _offer_review(replay: Replay, path: Path) -> None:
    file, seat = as_argument(path), (replay.players or []).index(PERSON)
    say(f"Watch it again with: turkeypigs replay {file}")
    if replay.setup.game not in TEACHING:
        return
    page = as_argument(path.with_suffix(".html"))
    say(
        f"Or in a browser, with everyone's chances: turkeypigs replay {file} --html {page}",
        f"Review your moves with: turkeypigs review {file} --seat {seat}",
    )
    with contextlib.suppress(EOFError):
        if sys.stdin.isatty() and not input(
            "Show your worst moves now? [Y/n] "
        ).strip().lower().startswith(("n", "q")):
            show_review(replay, [seat], worst=5)


def _play(given: argparse.Namespace) -> None:
    replay, path = _new_game(given) if given.resume is None else _saved_game(given)
    if given.hint == PERSON:
        raise ValueError(f"--hint needs a policy, such as heuristic; {PERSON!r} names your seat")
    specs = replay.players or []
    loaded = {spec: load_isolated(replay.setup, spec) for spec in {*specs, given.hint} - {PERSON}}
    for policy in loaded.values():
        policy.reset(replay.chance % 2**32)
    game = TerminalGame(replay, [loaded.get(spec) for spec in specs], loaded[given.hint], path)
    say(replay.setup.game.title, ", ".join(f"Player {s}: {spec}" for s, spec in enumerate(specs)))
    try:
        finished = game.play()
    except KeyboardInterrupt:
        game.save()
        finished = False
    if finished:
        _offer_review(replay, path)
        return
    command = f"turkeypigs play {given.game} --resume {as_argument(path)}"
    if given.against and any(read_spec(spec).may_run_code for spec in loaded):
        command += f" --against {' '.join(map(quoted, given.against))}"
    say("", f"Saved. Go on with: {command}")

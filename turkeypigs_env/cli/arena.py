"""The commands evaluate, compare, tournament and benchmark."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import turkeypigs_env
from turkeypigs_env.cli import arguments
from turkeypigs_env.cli.arguments import POLICY_HELP, add_number, read_entries, read_entry
from turkeypigs_env.cli.printing import counting, say, show_columns, span
from turkeypigs_env.display.wording import duration, plural
from turkeypigs_env.games import GAMES
from turkeypigs_env.support import files, writing

if TYPE_CHECKING:
    from turkeypigs_env.arena.evaluation import Evaluation
    from turkeypigs_env.arena.forfeits import Failure

_ENTRY_HELP = f"{POLICY_HELP}. NAME=POLICY gives it a name"
_Result = TypeVar("_Result")


def add_commands(commands: Any) -> None:
    add = arguments.add_command
    evaluate = add(commands, "evaluate", "play one policy against a table of another", _evaluate)
    compare = add(commands, "compare", "tell which of two policies wins more", _compare)
    tournament = add(commands, "tournament", "rank and rate several policies", _tournament)
    benchmark = add(commands, "benchmark", "run the standard benchmark", _benchmark)
    for parser in (evaluate, compare, tournament):
        arguments.add_game(parser)
    for parser in (evaluate, benchmark):
        parser.add_argument("policy", metavar="POLICY", help=_ENTRY_HELP)
    compare.add_argument("policies", metavar="POLICY", nargs=2, help=_ENTRY_HELP)
    tournament.add_argument("policies", metavar="POLICY", nargs="+", help=_ENTRY_HELP)
    for parser in (evaluate, compare):
        parser.add_argument(
            "--against",
            metavar="POLICY",
            default="heuristic",
            help="default heuristic; population draws each seat from many players",
        )
        parser.add_argument(
            "--start-positions", metavar="PATH", help="a position, or a folder, to start games from"
        )
        parser.add_argument(
            "--adjust-luck",
            action="store_true",
            help="take luck off the results, for a narrower interval; it pays for slow policies",
        )
    arguments.add_game(benchmark, "--game")
    for parser, scope, games in (
        (evaluate, "in all", 2000),
        (compare, "the most for each", 20_000),
        (tournament, "for each pairing", 2000),
    ):
        arguments.add_players(parser)
        add_number(parser, "--games", f"{scope}; default {games}", default=games)
        add_number(parser, "--seed", "default 0", default=0)
    for parser in (evaluate, compare, tournament, benchmark):
        parser.add_argument(
            "--move-time", type=float, metavar="SECONDS", help="the most for a bot's decision"
        )
        parser.add_argument(
            "--on-failure",
            choices=("raise", "forfeit"),
            default="raise",
            help="for a bot that raises, moves illegally, runs out of time or dies; default raise. "
            "This guards against accidents, and is no sandbox",
        )
        arguments.add_workers(parser)
        arguments.add_folder(parser, "write a web page, JSON, CSV and a plot")
        add_number(parser, "--replays", "save each match's first N games in --out", default=0)
        arguments.add_rules(parser)


def _call(function: Callable[..., _Result], given: argparse.Namespace, *first: Any) -> _Result:
    """Call the arena's function, and show its progress. Errors get notes on how to follow up."""
    keywords = arguments.keywords_for(function, given)
    if "players" not in given:
        keywords.pop("num_players", None)  # The benchmark plays every count.
    try:
        with counting("games", "checking the policies") as progress:
            return function(*first, progress=progress, **keywords)
    except (KeyboardInterrupt, ChildProcessError) as stop:
        if given.out:
            stop.add_note(f"{arguments.how_to_resume(given)} to go on from here.")
        raise
    except turkeypigs_env.PolicyError as error:
        if given.out is None and error.position is not None:
            path = writing.unused_path("failed_position", ".json")
            with contextlib.suppress(OSError):
                writing.write_json(path, error.position)
                error.add_note(f"The position is saved in {path}")
        raise


def _sign_off(given: argparse.Namespace, failures: Sequence[Failure]) -> None:
    if failures:
        say("", "Forfeits")
        rows = [(each.policy, each.reason, f"{each.games:,}") for each in failures]
        show_columns(("policy", "reason", "games"), rows, labels=2)
        say(*(f"First {each.reason}: {each.message}" for each in failures))
    if given.out:
        say(f"The results are in {given.out}")


def _heading(match: Evaluation) -> str:
    heading = f"{GAMES[match.game].title}, {match.num_players} players, seed {match.seed}"
    starts = plural(match.start_positions, "start position")
    return f"{heading}, from {starts}" if match.start_positions else heading


def show_matches(matches: Sequence[Evaluation], scores: Sequence[float] = ()) -> None:
    columns = {
        "against": [match.opponents for match in matches],
        "players": [str(match.num_players) for match in matches],
        "games": [f"{match.games:,}" for match in matches],
        "win share": [f"{match.win_share:.3f}" for match in matches],
        "95 % interval": [span(match.interval) for match in matches],
        "par": [f"{match.par:.3f}" for match in matches],
    }
    columns |= {"score": [f"{score:+.3f}" for score in scores]} if scores else {}
    show_columns(list(columns), list(zip(*columns.values(), strict=True)))


def _evaluate(given: argparse.Namespace) -> None:
    policy, opponents = map(read_entry, (given.policy, given.against))
    result = _call(turkeypigs_env.evaluate, given, given.game, policy, opponents)
    say(
        f"{_heading(result)}, {result.games:,} games",
        f"{result.policy} against a table of {result.opponents}",
        "",
    )
    seats = zip(result.by_seat, result.by_seat_intervals, strict=True)
    rows = [("all", f"{result.win_share:.3f}", span(result.interval))]
    rows += [
        (str(seat), f"{share:.3f}", span(ends))
        for seat, (share, ends) in enumerate(seats)
        if share is not None
    ]
    show_columns(("seat", "win share", "95 % interval"), rows)
    if result.luck is not None:
        say(f"It won {result.win_share + result.luck:.3f}, of which {result.luck:+.3f} was luck.")
    say(
        result.answer,
        f"Mean score {result.mean_score:.1f}, {result.eliminations:,} eliminations, "
        f"{result.truncations:,} truncations, {duration(result.seconds_per_decision)} a decision.",
    )
    _sign_off(given, result.failures)


def _compare(given: argparse.Namespace) -> None:
    a, b, opponents = map(read_entry, (*given.policies, given.against))
    result = _call(turkeypigs_env.compare, given, given.game, a, b, opponents)
    say(f"{_heading(result.matches[0])}, against a table of {result.matches[0].opponents}", "")
    rows = [(match.policy, f"{match.win_share:.3f}", "") for match in result.matches]
    rows.append(("difference", f"{result.difference:+.3f}", span(result.interval, "+.3f")))
    show_columns(("", "win share", "95 % interval"), rows)
    if given.adjust_luck:
        say("Luck has been taken off.")
    say(result.answer, *["A larger --games may tell."] * (result.better is None))
    _sign_off(given, result.failures)


def _tournament(given: argparse.Namespace) -> None:
    result = _call(turkeypigs_env.tournament, given, given.game, read_entries(given.policies))
    say(
        _heading(result.matches[0]),
        "",
        f"Win share of one seat (row) against a table (column), {result.matches[0].games:,} games "
        f"each; par is {result.matches[0].par:.3f}",
    )
    cells = {
        (m.policy, m.opponents): f"{m.win_share:.3f}\n{span(m.interval)}" for m in result.matches
    }
    rows = [(a, *(cells.get((a, b), "-") for b in result.policies)) for a in result.policies]
    show_columns(("", *result.policies), rows)
    say(f"Ratings in Elo points, from {result.mixed_games:,} games at mixed tables")
    ratings = [
        (f"{rank}. {r.policy}", f"{r.rating:+.0f}", span(r.interval, "+.0f"), f"{r.win_share:.3f}")
        for rank, r in enumerate(result.ratings, 1)
    ]
    rows = [(*row, close or "-") for row, close in zip(ratings, result.close_ranks, strict=True)]
    show_columns(("policy", "rating", "95 % interval", "win share", "too close to"), rows)
    say("The last column has the ranks against which these games cannot settle the order.")
    for sentence in result.disagreements:
        say(sentence)
    _sign_off(given, result.failures)


def _benchmark(given: argparse.Namespace) -> None:
    if given.game is None and given.rules is not None:
        given.game = files.read_toml(given.rules).get("game")
        if given.game is None:
            raise ValueError(f"{given.rules} names no game, so give --game too")
    result = _call(turkeypigs_env.benchmark, given, read_entry(given.policy))
    tables = list(zip(result.matches, result.table_scores, strict=True))
    for name, each in GAMES.items():
        if own := [table for table in tables if table[0].game == name]:
            say(f"Benchmark {result.version}: {result.policy} at {each.title}")
            show_matches(*zip(*own, strict=True))
    say(result.answer)
    for reason in result.skipped:
        say(f"Left out: {reason}.")
    _sign_off(given, result.failures)

"""The commands train and exploit."""

import argparse
import contextlib
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import turkeypigs_env
from turkeypigs_env.cli import arguments
from turkeypigs_env.cli.arena import show_matches
from turkeypigs_env.cli.arguments import POLICY_HELP, add_number, whole_number
from turkeypigs_env.cli.printing import counting, progress_bar, say, show_columns, span
from turkeypigs_env.selfplay.recipe import DEFAULT_STEPS, Hyperparameters

_LEAGUE_SETTINGS = ("self_share", "past_share")


def _counts(typed: str) -> list[int]:
    return [whole_number(count) for count in typed.replace(",", " ").split()]


def add_commands(commands: Any) -> None:
    train = arguments.add_command(commands, "train", "train a policy by self-play", _train)
    summary = "train a best response to a policy, for a lower bound on its exploitability"
    exploit = arguments.add_command(commands, "exploit", summary, _exploit)
    for parser in (train, exploit):
        arguments.add_game(parser)
    exploit.add_argument("policy", metavar="POLICY", help=POLICY_HELP)
    arguments.add_players(exploit)
    train.add_argument(
        "--players",
        type=_counts,
        nargs="+",
        metavar="N",
        help="one count or a mix, as in 3,4,5; default 4",
    )
    train.add_argument(
        "--league", nargs="+", metavar="POLICY", help="the fixed members; repeat one to weight it"
    )
    add_number(train, "--seeds", "run N seeds, and report their spread")
    arguments.add_workers(train)
    for parser, length, out in (
        (train, f"default {DEFAULT_STEPS:,}", "default runs/GAME"),
        (exploit, "default: 10 minutes", "keep the attacker here"),
    ):
        add_number(parser, "--steps", f"decisions to learn from; {length}")
        parser.add_argument(
            "--minutes", type=float, metavar="M", help="train for this long instead"
        )
        add_number(parser, "--seed", "default 0")
        parser.add_argument(
            "--start", metavar="POLICY", help="start from pretrained, or an earlier run"
        )
        arguments.add_folder(parser, out)
        add_number(parser, "--threads", "for torch; default 1")
        add_number(parser, "--verdict-games", "for each final match; default 10000")
        group = parser.add_argument_group("hyperparameters")
        for setting in fields(Hyperparameters):
            if parser is train or setting.name not in _LEAGUE_SETTINGS:
                default = f"; default {setting.default}" if parser is train else ""
                group.add_argument(
                    f"--{setting.name.replace('_', '-')}",
                    type=whole_number if setting.type is int else float,
                    metavar="X",
                    help=setting.metadata["meaning"] + default,
                )
        arguments.add_rules(parser)


@contextlib.contextmanager
def _running(function: Any, given: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Yield the function's keywords. An error gets a note on how to resume, if the run is kept."""
    try:
        yield arguments.keywords_for(function, given)
    except (KeyboardInterrupt, OSError) as error:
        is_refusal = isinstance(error, FileExistsError | FileNotFoundError | ConnectionError)
        if not is_refusal and (given.out is not None or given.run is not _exploit):
            error.add_note(f"{arguments.how_to_resume(given)} to go on from the last checkpoint.")
        raise


@contextlib.contextmanager
def _strength(rival: str) -> Iterator[Any]:
    with progress_bar("starting") as update:
        yield lambda share, at: update(share, f"win share {at.win_share:.3f} against {rival}")


def _train(given: argparse.Namespace) -> None:
    if given.players is not None:
        given.players = [count for counts in given.players for count in counts]
    if given.seeds is not None:
        _train_seeds(given)
        return
    if given.ray or given.workers:
        raise ValueError("--ray and --workers spread several runs, so they need --seeds")
    rival = "its rival" if given.resume else "heuristic"
    with _running(turkeypigs_env.train, given) as keywords, _strength(rival) as progress:
        run = turkeypigs_env.train(given.game, progress=progress, **keywords)
    say(f"Trained on {run.steps:,} decisions in {run.seconds / 60:.1f} minutes.", "")
    points = run.curve[::-1][:: max(len(run.curve) // 8, 1)][::-1]
    rows = [
        (f"{p.seconds / 60:.1f}", f"{p.win_share:.3f}", "#" * round(40 * p.win_share))
        for p in points
    ]
    show_columns(("minutes", f"against {run.recipe['rival']}", ""), rows, labels=3)
    say("The verdict, an evaluation on new deals:")
    show_matches(run.verdict)
    say(f"The policy is {run.policy}, beside its learning curve and TensorBoard log.")


def _train_seeds(given: argparse.Namespace) -> None:
    with _running(turkeypigs_env.train_seeds, given) as keywords, counting("runs") as progress:
        result = turkeypigs_env.train_seeds(given.game, given.seeds, progress=progress, **keywords)
    rows = [
        (
            each.opponents,
            each.num_players,
            f"{each.mean:.3f}",
            "-" if each.deviation is None else f"{each.deviation:.3f}",
            span((min(each.win_shares), max(each.win_shares))),
        )
        for each in result.spreads
    ]
    show_columns(("against", "players", "mean win share", "standard deviation", "spread"), rows)
    say(f"The {len(result.runs)} runs and their curves are in {result.folder}")


def _exploit(given: argparse.Namespace) -> None:
    with _running(turkeypigs_env.exploit, given) as keywords, _strength(given.policy) as progress:
        result = turkeypigs_env.exploit(given.game, given.policy, progress=progress, **keywords)
    say(f"A best response, trained for {result.training.seconds / 60:.1f} minutes:")
    show_matches([result.evaluation])
    say(
        f"Its gain over par is {result.gain:+.3f} (95 % interval {span(result.interval, '+.3f')}).",
        "That is a lower bound on exploitability: a better attack may exist.",
    )
    if result.interval[1] < 0:
        say("The attacker never reached par, so the bound says little; train it for longer.")

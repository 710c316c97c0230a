"""The API reference as Markdown, from the docstrings of what is public."""

import inspect
import itertools
import re
import textwrap
from dataclasses import fields

import docstring_parser

import turkeypigs_env as library
from turkeypigs_env import openspiel, sb3
from turkeypigs_env.arena.aggregates import Aggregate
from turkeypigs_env.arena.benchmarks import Benchmark
from turkeypigs_env.arena.comparisons import Comparison
from turkeypigs_env.arena.evaluation import Evaluation
from turkeypigs_env.arena.forfeits import Failure
from turkeypigs_env.arena.tournaments import Tournament
from turkeypigs_env.envs.aec import GameAECEnv
from turkeypigs_env.envs.parallel import GameParallelEnv
from turkeypigs_env.envs.single import GameEnv
from turkeypigs_env.envs.vector import GameVectorEnv
from turkeypigs_env.games.events import GameResult
from turkeypigs_env.games.positions import Position
from turkeypigs_env.policies.expert import Expert
from turkeypigs_env.reviews.habits import Habit, Habits
from turkeypigs_env.reviews.one_game import Move, Review
from turkeypigs_env.selfplay.exploiting import Exploitation
from turkeypigs_env.selfplay.many_seeds import SeedRuns
from turkeypigs_env.selfplay.recipe import Hyperparameters
from turkeypigs_env.selfplay.training import Training


def named(*names):
    return [getattr(library, name) for name in names]


SECTIONS = {
    "Environments": [
        *(GameAECEnv, GameParallelEnv, GameEnv, GameVectorEnv),
        *named("make_sb3_vec_env", "GameBatch", "BatchStep", "seat_advantages"),
    ],
    "Observations and actions": named(
        "observation_parts",
        "observation_slices",
        "convert_observation",
        "action_name",
        "observation_text",
        "parse_action",
        "sample_position",
    ),
    "Policies": [
        *named("load_policy", "population", "Policy"),
        Expert,
        *named("one_at_a_time", "per_game"),
        GameResult,
        library.PolicyError,
    ],
    "The arena": [
        library.evaluate,
        Evaluation,
        library.compare,
        Comparison,
        library.tournament,
        Tournament,
        library.benchmark,
        Benchmark,
        library.aggregate,
        Aggregate,
        Failure,
    ],
    "Reviews": [library.review, Review, Move, library.review_habits, Habits, Habit],
    "Stable-Baselines3": [
        *(sb3.MovePolicy, sb3.ppo_settings, sb3.imitate),
        sb3.SelfPlay,
        sb3.ArenaCallback,
        sb3.export_onnx,
    ],
    "Our own trainer": [
        *(library.train, Hyperparameters, Training),
        *(library.train_seeds, SeedRuns, library.exploit, Exploitation),
    ],
    "OpenSpiel": [
        *(openspiel.load_game, openspiel.as_policy, openspiel.as_bot),
        *(openspiel.from_openspiel, openspiel.PlayoutEvaluator),
    ],
    "Files": [*named("load_rules", "load_position"), Position, *named("load_replay", "Replay")],
}
DOCUMENTED = [each for section in SECTIONS.values() for each in section]
_ONE_GAME = ("state", "snapshot", "events", "replay", "render", "close")
MEMBERS = {
    GameAECEnv: _ONE_GAME,
    GameEnv: ("action_masks", "set_opponents"),
    GameVectorEnv: ("action_masks", "set_opponents", "state"),
    library.GameBatch: (
        *("reset", "step", "observe", "random_actions", "from_observations", "fork", "play_out"),
        *("observe_all", "state", "snapshot", "render", "close"),
    ),
    library.BatchStep: ("scores", "won", "eliminated", "final_observations"),
    library.Policy: ("act", "probabilities", "reset"),
    Expert: ("win_chances", "action_values"),
    library.Replay: ("save", "positions", "pages", "write_html", "write_gif"),
    Position: ("save",),
    Review: ("worst",),
    Habits: ("save_positions",),
    Evaluation: ("par", "answer"),
    Comparison: ("answer", "forfeits"),
    Tournament: ("cross_table", "forfeits", "disagreements"),
    Benchmark: ("score", "interval", "worst", "table_scores", "answer", "forfeits"),
    Training: ("policy",),
}


def parsed(thing):
    return docstring_parser.parse(inspect.getdoc(thing), docstring_parser.Style.GOOGLE)


def is_result(thing):
    """Users are given these, and never call them."""
    return thing is Hyperparameters or {p.args[0] for p in parsed(thing).params} == {"attribute"}


def arguments(thing):
    """For a result, its attributes."""
    return [p for p in parsed(thing).params if is_result(thing) or p.args[0] != "attribute"]


def call_of(function):
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    call = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return function.__name__ + re.sub(r"<class '[\w.]*\.(\w+)'>", r"\1", call)


def one_line(text):
    return " ".join(text.split())


def table(heading, rows):
    lines = [
        f"| {heading} | meaning |",
        "|---|---|",
        *(f"| {a} | {one_line(b)} |" for a, b in rows),
    ]
    return ["\n".join(lines)] if rows else []


def rows_of(parameters):
    """Neighbours with one meaning share a row. The page's top explains a plain `game`."""
    told = (p for p in parameters if p.description != "The game's name.")
    return [
        (re.sub(r"(\w+)", r"`\1`", ", ".join(p.arg_name for p in same)), meaning)
        for meaning, same in itertools.groupby(told, lambda p: p.description)
    ]


def entry(thing):
    doc = parsed(thing)
    blocks = [f"### {thing.__name__}"]
    if not is_result(thing):
        call = textwrap.fill(call_of(thing), 96, subsequent_indent="    ")
        blocks.append(f"```text\n{call}\n```")
    blocks += filter(None, [doc.short_description, doc.long_description])
    rows = rows_of(arguments(thing))
    if thing is Hyperparameters:
        rows = [(f"`{f.name}={f.default}`", f.metadata["meaning"]) for f in fields(thing)]
    members = []
    for name in MEMBERS.get(thing, ()):
        member = getattr(thing, name)
        is_method = inspect.isroutine(member) and callable(member)
        row = (f"`{call_of(member) if is_method else name}`", inspect.getdoc(member))
        (members if is_method else rows).append(row)
    blocks += table("attribute" if is_result(thing) else "argument", rows)
    kept = [p for p in doc.params if p.args[0] == "attribute" and not is_result(thing)]
    blocks += table("attribute", rows_of(kept))
    if doc.returns:
        blocks.append(f"**Returns.** {one_line(doc.returns.description)}")
    blocks += table("method", members)
    if thing in (GameParallelEnv, GameEnv):
        assert all(hasattr(thing, name) for name in _ONE_GAME)
        blocks.append("It also has the methods that are listed under `GameAECEnv`.")
    return blocks + [f"```pycon\n{example.description}\n```" for example in doc.examples]


def reference():
    blocks = []
    for title, things in SECTIONS.items():
        blocks += [f"## {title}", *(block for thing in things for block in entry(thing))]
    return "\n\n".join(blocks)

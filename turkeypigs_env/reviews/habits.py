"""One player's mistakes over a folder of replays, by kind."""

import contextlib
import glob
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from turkeypigs_env.display.wording import listed, player_names, seat_names
from turkeypigs_env.games import get_game
from turkeypigs_env.games.positions import MAX_POSITIONS, Position, load_position
from turkeypigs_env.games.recording import MAX_REPLAY_BYTES, Recording
from turkeypigs_env.reviews.one_game import CountProgress, Move, analyse, judge, states_of
from turkeypigs_env.support import checks, files, writing

MAX_REPLAYS, EXAMPLES = 10_000, 3


@dataclass
class Habit:
    """One kind of mistake.

    Attributes:
        kind: The kind of mistake, in words.
        count: How often it was made.
        cost: The win share that it gave up in a mean game.
        examples: The three worst, each as the replay's path and the `Move`.
    """

    kind: str
    count: int = 0
    cost: float = 0.0
    examples: list[tuple[Path, Move]] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class Habits:
    """The result of `review_habits`.

    Attributes:
        player: The name, or the seat, that was reviewed.
        games, decisions: How many it played. A game counts once for each seat that it held.
        kinds: A `Habit` for each kind of mistake, the costliest first.
        mistakes: The costliest 10,000 at most, the worst first, each as the replay's path and the
            `Move`.
    """

    player: str | int
    games: int
    decisions: int
    kinds: tuple[Habit, ...]
    mistakes: tuple[tuple[Path, Move], ...] = field(repr=False)

    def save_positions(self, folder: files.PathLike, worst: int = 100) -> list[Path]:
        """Save the positions of the worst mistakes, for `start_positions`. Return their paths."""
        count = checks.integer(worst, "worst", 1, MAX_POSITIONS)
        return save_positions(self.mistakes[:count], folder)


def save_positions(mistakes: Sequence[tuple[Path, Move]], folder: files.PathLike) -> list[Path]:
    """Name each file after its replay and move. No file is replaced, and none is saved twice."""
    folder, paths = Path(folder).expanduser(), []
    for replay, move in mistakes:
        stem = f"{replay.stem.lstrip('.')}_move_{move.number}"
        earlier = (p for p in folder.glob(f"{glob.escape(stem)}*.json") if _holds(p, move.position))
        if (path := next(earlier, None)) is None:
            path = writing.unused_path(stem, ".json", folder)
            move.position.save(path)
        paths.append(path)
    return paths


def _holds(path: Path, position: Position) -> bool:
    with contextlib.suppress(ValueError):
        saved = load_position(path)
        return (saved, saved.options) == (position, position.options)
    return False


def seats_of(replay: Recording, player: str | int) -> list[int]:
    if isinstance(player, str):
        return [seat for seat, name in enumerate(replay.players or []) if name == player]
    return [player] if player < replay.setup.num_players else []


def _evaluated_in(folder: Path) -> str | None:
    """The policy that an evaluation or a benchmark measured, if these are its replays."""
    results = (folder.parent if folder.name == "replays" else folder) / "results.json"
    with contextlib.suppress(ValueError):
        policy = files.read_json(results, MAX_REPLAY_BYTES, keep=("policy",)).get("policy")
        return checks.typed(policy, "policy", str)
    return None


def find_player(replays: list[Recording], player: str | int | None) -> str | int:
    """Resolve a name or a seat. The default is the only name with one seat in every game."""
    tables = [replay.players or [] for replay in replays]
    names = list(dict.fromkeys(name for table in tables for name in table))
    if player is not None and not isinstance(player, str):
        return checks.integer(player, "seat", 0, max(r.setup.num_players for r in replays) - 1)
    if not names:
        raise ValueError("no players are named there, so give a seat (--seat, player=)")
    if player is None:
        found = [n for n in names if len(names) == 1 or all(t.count(n) == 1 for t in tables)]
    else:
        found = [n for n in names if n.strip().casefold() == player.strip().casefold()]
    if player not in found and len(found) != 1:
        known = listed([checks.shown(name) for name in names[:40]])
        raise ValueError(f"name one of the players (--player, player=): {known}")
    return player if player is not None and player in found else found[0]


def _replays_in(folder: Path, game: str | None) -> dict[Path, Recording]:
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    folder = folder / "replays" if (folder / "replays").is_dir() else folder
    paths = files.json_files_in(folder)
    if len(paths) > MAX_REPLAYS:
        raise ValueError(f"{folder} has {len(paths):,} files; the limit is {MAX_REPLAYS:,}")
    replays = {
        p: Recording.load(p) for p in paths if "actions" in files.read_json(p, MAX_REPLAY_BYTES)
    }
    if game is not None:
        replays = {path: r for path, r in replays.items() if r.setup.game is get_game(game)}
    if not replays:
        raise ValueError(
            f"{folder} holds no replays{f' of {game}' if game else ''}; the arena keeps some with "
            "--out DIR --replays N"
        )
    if len({replay.setup.game for replay in replays.values()}) > 1:
        raise ValueError(f"{folder} holds replays of several games; name one (--game, game=)")
    return replays


def _worst(mistakes: list[tuple[Path, Move]], count: int) -> list[tuple[Path, Move]]:
    return sorted(mistakes, key=lambda mistake: -mistake[1].cost)[:count]


def review_habits(
    folder: files.PathLike,
    player: str | int | None = None,
    seed: int = 0,
    *,
    game: str | None = None,
    progress: CountProgress = None,
) -> Habits:
    """Find which kinds of mistake cost one player most, over many games.

    Args:
        folder: It holds at most 10,000 replays, or is the `out` of an arena run that kept some.
        player: A name in the replays, or a seat. By default, the policy that the run evaluated,
            or else the only name that has one seat in every game.
        seed: For the expert's sampling.
        game: Which game's replays to take, if the folder has both.
        progress: It is called with the replays judged so far, and their total.

    Examples:
        >>> _ = evaluate("three_little_pigs", "random", games=4, out="games", replays=4)
        >>> habits = review_habits("games")
        >>> habits.player, habits.games, habits.kinds[0].cost > 0.01
        ('random', 4, True)
    """
    replays = _replays_in(folder := Path(folder).expanduser(), game)
    player = _evaluated_in(folder) if player is None else player
    player = find_player(list(replays.values()), player)
    games, decisions = sum(len(seats_of(replay, player)) for replay in replays.values()), 0
    habits: dict[str, Habit] = {}
    mistakes: list[tuple[Path, Move]] = []
    for done, (path, replay) in enumerate(replays.items(), 1):
        states = states_of(replay)
        names = seat_names(states[0], player_names(replay.players))
        rows = np.flatnonzero(np.isin(states["to_act"][:-1], seats_of(replay, player)))
        for row, values in zip(
            rows.tolist(), analyse(replay.setup, states, rows, seed)[0], strict=True
        ):
            move = judge(replay, row, states[row], values, names)
            decisions += not move.by_stand_in
            if move.kind is not None:
                habit = habits.setdefault(move.kind, Habit(move.kind))
                habit.count, habit.cost = habit.count + 1, habit.cost + move.cost / games
                habit.examples = _worst([*habit.examples, (path, move)], EXAMPLES)
                mistakes.append((path, move))
        mistakes = _worst(mistakes, MAX_POSITIONS)
        if progress is not None:
            progress(done, len(replays))
    kinds = tuple(sorted(habits.values(), key=lambda habit: -habit.cost))
    return Habits(player, games, decisions, kinds, tuple(mistakes))

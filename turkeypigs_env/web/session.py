"""What the play page shows, and what its requests do.

The game runs on the thread that calls `run`, which Ctrl-C reaches even while an opponent hangs. The
server's threads only hand it one job at a time, and read the latest `view`.
"""

import contextlib
import functools
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from turkeypigs_env.display.by_game import TEACHING
from turkeypigs_env.display.pages import template
from turkeypigs_env.display.web_table import table_macros
from turkeypigs_env.display.wording import full_names, player_names, visible
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import events_since
from turkeypigs_env.interactive import PERSON, InteractiveGame, Loader, seated
from turkeypigs_env.jit import Record
from turkeypigs_env.policies.base import PolicyError
from turkeypigs_env.replays import Replay
from turkeypigs_env.reviews.one_game import Move, Review, best_moves, review
from turkeypigs_env.specs import BUILT_IN
from turkeypigs_env.support import checks

# A request waits this many seconds for its job, and is then answered with the scenes so far.
_PATIENCE = 0.04


class NotNowError(Exception):
    """A request came from a page that is out of date, or for what the game does not yet allow."""


class Session:
    def __init__(
        self,
        game: InteractiveGame,
        load: Loader,
        against: Sequence[str],
        new_path: Callable[[], Path],
    ) -> None:
        """`against` has the specs that the command line gave, and `new_path` names a new file."""
        self.game, self._load, self._new_path = game, load, new_path
        self._setup = game.replay.setup
        self.macros, self._text = table_macros(self._setup.game), TEACHING[self._setup.game]
        self._against = [*against] * ((self._setup.num_players - 1) // len(against))
        self.choices = [*dict.fromkeys([*against, *BUILT_IN, "expert(memory=True)"])]
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._accepting, self._idle = threading.Lock(), threading.Event()
        # Each job but a hint starts a turn. A request names the turn that its page was showing.
        self._turn = 0
        self._review: Review | None = None
        self._retried: tuple[InteractiveGame, Move] | None = None
        self.view: dict[str, Any] = {"revision": 0, "turn": 0, "scenes": [], "busy": True}
        self._jobs.put(functools.partial(self._begin, game))

    # The server's threads call these.

    def move(self, turn: int, action: int) -> None:
        with self._request(turn):
            if action not in self.game.legal:
                raise ValueError(f"{checks.shown(action)} is not a legal move now")
            self._submit(self._move, action)

    def hint(self, turn: int) -> None:
        with self._request(turn):
            if not self.game.legal:
                raise NotNowError("it is not your turn")
            self._submit(self._hint, starts_a_turn=False)

    def new_game(self, turn: int, against: list[str]) -> None:
        """`against` has each opponent's number in `choices`, so no request can name a file."""
        numbers = [str(number) for number in range(len(self.choices))]
        for each in checks.items(against, "against", self._setup.num_players - 1):
            checks.one_of(each, "the number of an opponent", numbers)
        with self._request(turn):
            self._submit(self._new_game, [self.choices[int(each)] for each in against])

    def retry(self, turn: int, number: int) -> None:
        with self._request(turn):
            if not (moves := [move for move in self._mistakes() if move.number == number]):
                raise ValueError(
                    f"the review has no mistake of yours at move {checks.shown(number)}"
                )
            self._submit(self._retry, moves[0])

    def back(self, turn: int) -> None:
        with self._request(turn):
            if self._retried is None:
                raise NotNowError("no move is being tried again")
            self._submit(self._back, self._retried[0])

    def reopen(self, turn: int) -> None:
        """Seat the policies anew and go on, as after a failure."""
        with self._request(turn):
            self._submit(self._open, self.game.replay, self.game.path)

    def finished_replay(self) -> Replay:
        if not (game := self.game).is_over:
            raise NotNowError("the game is not over, and its replay would show what is to come")
        return game.replay

    @contextlib.contextmanager
    def _request(self, turn: int) -> Iterator[None]:
        with self._accepting:
            if turn != self._turn or not self._idle.is_set():
                raise NotNowError("the game has moved on")
            yield
        self._idle.wait(_PATIENCE)

    def _submit(
        self, job: Callable[..., None], *arguments: Any, starts_a_turn: bool = True
    ) -> None:
        self._idle.clear()
        self._turn += starts_a_turn
        fresh = {"scenes": [], "panel": ""} if starts_a_turn else {}
        self._publish(turn=self._turn, busy=True, **fresh)
        self._jobs.put(functools.partial(job, *arguments))

    def _publish(self, **changes: Any) -> None:
        # It is replaced whole, so that no thread reads half of a change.
        self.view = self.view | changes | {"revision": self.view["revision"] + 1}

    # The rest runs on the game's thread.

    def run(self) -> None:
        """Do the jobs, until Ctrl-C."""
        while True:
            with contextlib.suppress(queue.Empty):  # On Windows, Ctrl-C cannot end an endless wait.
                self._do(self._jobs.get(timeout=0.5))

    def _do(self, job: Callable[[], None]) -> None:
        try:
            job()
        except (PolicyError, ValueError, OSError) as error:
            self._tell(self.game.g)
            self._show(status="The game has stopped.", can_move=False)
            self._publish(panel=_panels().failure(str(error), self.game.is_over))
        with self._accepting:
            self._publish(busy=False)
            self._idle.set()

    def _open(self, replay: Replay, path: Path) -> None:
        self._begin(InteractiveGame(replay, path, self._load, self.game.adviser))

    def _new_game(self, against: list[str]) -> None:
        replay = Replay.starting_at(self._setup, self._setup.deal(seeds.one_stream(None))[0])
        replay.players = seated(replay, against, self.game.seat)
        self._retried, self._against = None, against
        self._open(replay, self._new_path())

    def _retry(self, move: Move) -> None:
        self._retried, replay = (self.game, move), self.game.replay
        self._open(
            replace(replay, actions=replay.actions[: move.number], forfeits=()), self._new_path()
        )

    def _back(self, finished: InteractiveGame) -> None:
        self._retried = None
        self._begin(finished)

    def _begin(self, game: InteractiveGame) -> None:
        self.game, self._review = game, None
        specs = [f"({PERSON})" if spec == PERSON else spec for spec in game.specs]
        self._names, self._players = player_names(specs) or [], full_names(game.g, specs)
        self._log, self._told = list[str](), 0
        for games in game.replay.states():
            self._tell(games[0])
        self._publish(
            against=[*map(self.choices.index, self._against)], saved=visible(game.path.name)
        )
        self._play_on()

    def _move(self, action: int) -> None:
        self.game.move(action)
        self._play_on()

    def _play_on(self) -> None:
        """Let the opponents move. The page gets a scene for each thing that happens."""
        game = self.game
        self._tell(game.g)
        self._show()
        self._publish(panel=self._panel())
        while not (game.is_over or game.legal):
            game.move(game.policy_choice())
            if self._tell(game.g) or game.legal:
                self._show()
        if game.is_over:
            self._review = review(game.replay)
            self._publish(panel=self._panel())

    def _tell(self, g: Record) -> bool:
        """Add the new events to the log, and return whether there were any."""
        news = self._text.narrate(g, events_since(g, self._told), self._names)
        self._log, self._told = [*self._log, *map(visible, news)], int(g.event_count)
        return bool(news)

    def _show(self, status: str = "", can_move: bool = True) -> None:
        g, legal = self.game.g, self.game.legal if can_move else []
        usual = self.macros.prompt(g).unescape() if legal else self._text.status(g, self._names)
        scene = {
            "table": self.macros.table(g, self._players, legal),
            "status": visible(status or usual),
            "logged": len(self._log),
            "yours": bool(legal),
        }
        self._publish(log=self._log, scenes=[*self.view["scenes"], scene])

    def _mistakes(self) -> list[Move]:
        found = self._review
        return [] if found is None else found.worst(len(found.moves), self.game.seat)

    def _panel(self) -> str:
        game, parts = self.game, []
        if self._retried is not None:
            move = self._retried[1]
            tried = game.replay.actions[move.number : move.number + 1]
            cost = move.values[move.best] - move.values[tried[0]] if tried else None
            parts.append(_panels().retrying(move, cost))
        if self._review is not None:
            result = self._text.status(game.g, self._names)
            parts.append(
                _panels().ending(game.g, game.seat, result, self._review, self._mistakes())
            )
        return "".join(parts)

    def _hint(self) -> None:
        game = self.game
        moves = best_moves(self._setup.game, game.g, game.expert_values(), self._names)
        advice = self._text.action_name(game.policy_choice(), game.g, self._names)
        self._publish(panel=f"{_panels().hint(moves, game.adviser, advice)}{self._panel()}")


def _panels() -> Any:
    return template("web/panels.html").module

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
from typing import Any, NamedTuple

from turkeypigs_env.display.by_game import TEACHING
from turkeypigs_env.display.pages import table_macros, template
from turkeypigs_env.display.wording import full_names, in_brackets_if_person, player_names, visible
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import events_since
from turkeypigs_env.interactive import InteractiveGame, one_for_each_opponent, seated
from turkeypigs_env.jit import Record
from turkeypigs_env.policies.base import PolicyError
from turkeypigs_env.replays import Replay
from turkeypigs_env.reviews.one_game import Move, Review, best_moves, review
from turkeypigs_env.specs import BUILT_IN
from turkeypigs_env.support import checks
from turkeypigs_env.web.interludes import INTERLUDES

# A request waits this many seconds for its job, and is then answered with the scenes so far.
_PATIENCE = 0.04


class NotNowError(Exception):
    """A request came from a page that is out of date, or for what the game does not yet allow."""


class _Retried(NamedTuple):
    """The finished game, and the mistake in it, that the game in play goes on from."""

    game: InteractiveGame
    move: Move


class Session:
    def __init__(
        self,
        game: InteractiveGame,
        against: Sequence[str],
        new_path: Callable[[], Path],
    ) -> None:
        """`against` has the specs that the command line gave, and `new_path` names a new file."""
        self.game, self._new_path = game, new_path
        self._setup = game.replay.setup
        self.macros, self._text = table_macros(self._setup.game), TEACHING[self._setup.game]
        self._against = one_for_each_opponent(against, self._setup.num_players)
        self.choices = [*dict.fromkeys([*against, *BUILT_IN, "expert(memory=True)"])]
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._accepting, self._idle = threading.Lock(), threading.Event()
        self._review: Review | None = None
        self.last_finished: Replay | None = None
        self._retried: _Retried | None = None
        # The revision counts every change, and the turn counts every job but a hint. A request
        # names the turn that its page was showing, so one that is out of date can be refused.
        self.view: dict[str, Any] = {"revision": 0, "turn": 0, "scenes": [], "busy": True}
        self._jobs.put(functools.partial(self._begin, game, None))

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
            self._submit(self._begin, self._retried.game, None)

    def reopen(self, turn: int) -> None:
        """Load the policies anew and go on, as after a failure."""
        with self._request(turn):
            self._submit(self._reopen)

    def finished_replay(self) -> Replay:
        if not (game := self.game).is_over:
            raise NotNowError("the game is not over, and its replay would show what is to come")
        return game.replay

    @contextlib.contextmanager
    def _request(self, turn: int) -> Iterator[None]:
        with self._accepting:
            if turn != self.view["turn"] or not self._idle.is_set():
                raise NotNowError("the game has moved on")
            yield
        self._idle.wait(_PATIENCE)

    def _submit(
        self, job: Callable[..., None], *arguments: Any, starts_a_turn: bool = True
    ) -> None:
        self._idle.clear()
        if starts_a_turn:
            self._publish(busy=True, turn=self.view["turn"] + 1, scenes=[], panel="")
        else:
            self._publish(busy=True)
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
            self._show(self.game.g, [], "The game has stopped.")
            self._publish(panel=_panels().failure(str(error), self.game.is_over))
        with self._accepting:
            self._publish(busy=False)
            self._idle.set()

    def _reopen(self) -> None:
        game = self.game
        self._begin(InteractiveGame(game.replay, game.path, game.adviser), self._retried)

    def _new_game(self, against: list[str]) -> None:
        replay = Replay.starting_at(self._setup, self._setup.deal(seeds.one_stream(None))[0])
        replay.players, self._against = seated(replay, against, self.game.seat), against
        self._begin(InteractiveGame(replay, self._new_path(), self.game.adviser), None)

    def _retry(self, move: Move) -> None:
        game = self.game
        replay = replace(game.replay, actions=game.replay.actions[: move.number], forfeits=())
        self._begin(InteractiveGame(replay, self._new_path(), game.adviser), _Retried(game, move))

    def _begin(self, game: InteractiveGame, retried: _Retried | None) -> None:
        if game is not self.game:
            self.game.close()
        self.game, self._retried, self._review = game, retried, None
        specs = in_brackets_if_person(game.specs)
        self._names, self._players = player_names(specs) or [], full_names(game.g, specs)
        self._log, self._told = list[str](), 0
        for games in game.replay.states():
            self._tell(games[0])
        against = [self.choices.index(spec) for spec in self._against]
        self._publish(against=against, saved=visible(game.path.name), panel=self._panel())
        self._show(game.g, game.legal)
        self._let_opponents_move()

    def _move(self, action: int) -> None:
        self._play(action)
        self._publish(panel=self._panel())
        self._let_opponents_move()

    def _let_opponents_move(self) -> None:
        game = self.game
        while not (game.is_over or game.legal):
            self._publish(thinker=self._names[game.g.to_act])
            self._play(game.policy_choice())
        self._publish(thinker="The computer")
        if game.is_over:
            self.last_finished, self._review = game.replay, review(game.replay)
            self._publish(panel=self._panel())

    def _play(self, action: int) -> None:
        """Make any seat's move, and give the page a scene for each thing that it should show."""
        game, before = self.game, self.game.games.copy()
        game.move(action)
        if (interlude := INTERLUDES[self._setup.game](before, game.games)) is not None:
            self._tell(interlude)
            self._show(interlude, [], self._log[-1])
        # A rival's secret choice changes nothing that can be seen.
        if self._tell(game.g) or game.legal or not self.view["scenes"]:
            self._show(game.g, game.legal)

    def _tell(self, g: Record) -> bool:
        """Add the new events to the log, and return whether there were any."""
        news = self._text.narrate(g, events_since(g, self._told), self._names)
        self._log, self._told = [*self._log, *map(visible, news)], int(g.event_count)
        return bool(news)

    def _show(self, g: Record, legal: list[int], status: str = "") -> None:
        if legal:
            status = self.macros.prompt(g).unescape()
        scene = {
            "table": self.macros.table(g, self._players, legal),
            "status": visible(status or self._text.status(g, self._names)),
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
            move = self._retried.move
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

"""The interactive game in the terminal, in which a person plays against policies."""

import difflib
import textwrap
from pathlib import Path

import numpy as np

from turkeypigs_env.cli.printing import say
from turkeypigs_env.display.by_game import TEACHING, get_text
from turkeypigs_env.display.prompts import as_typed, menu_lines, typed_moves
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import PLAYING, events_since
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.memory import PolicyWithNotes
from turkeypigs_env.replays import Replay
from turkeypigs_env.reviews.one_game import analyse, own_values, ranked
from turkeypigs_env.support import checks, writing

_HELP = "Type a move, or: hint, table, help (with the rules), quit (the game is saved)."
_MOVES_IN_A_HINT, _LINE_WIDTH = 4, 80


class TerminalGame:
    def __init__(
        self, replay: Replay, players: list[Policy | None], adviser: Policy, path: Path
    ) -> None:
        """The person sits where `players` has None."""
        self.replay, self.players, self.adviser, self.path = replay, players, adviser, path
        self._remembering = [p for p in dict.fromkeys([*players, adviser]) if p and p.has_memory]
        self.games = self._catch_up() if self._remembering else replay.last_state()
        self.g, self.text = self.games[0], get_text(replay.setup.game)
        self.names = [f"Player {s}{'' if p else ' (you)'}" for s, p in enumerate(players)]

    def _catch_up(self) -> Array:
        """Seat the policies with memory, and show them the game so far."""
        for played, games in enumerate(self.replay.states()):
            for policy in self._remembering:
                if not played:
                    held = [(each or self.adviser) is policy for each in self.players]
                    policy.begin_games(games, np.zeros(1, np.int64), np.array([held]))
                policy.watch(games)
            acting = self.players[games[0].to_act] if played < len(self.replay.actions) else None
            if isinstance(acting, PolicyWithNotes) and acting.has_memory:
                # It takes its notes as it decides, so it makes its earlier decisions again.
                acting.decide_at(games, np.zeros(1, np.int64), np.zeros(1, np.uint64))
        return games

    def play(self) -> bool:
        """Play until the game ends (True) or the person quits (False), saving after every move."""
        self.save()
        say(_HELP, "", *self.text.recent(self.g, self.names))
        if self.g.ending == PLAYING and self.players[self.g.to_act] is not None:
            self._show_table()
        while self.g.ending == PLAYING:
            policy = self.players[self.g.to_act]
            action = self._ask() if policy is None else self._choice_of(policy)
            if action is None:
                return False
            told = self.g.event_count
            self.replay.setup.game.kernels.move_one(self.games, action, np.empty(len(self.players)))
            self.replay.actions.append(action)
            self.save()
            for sentence in self.text.narrate(self.g, events_since(self.g, told), self.names):
                say(sentence)
            for policy in self._remembering:
                policy.watch(self.games)
                policy.end_games(self.games)
        self._show_table()
        return True

    def save(self) -> None:
        # `Replay.save` might refuse reformatted JSON. This file is new, or was loaded as this game.
        writing.write_json(self.path, self.replay.to_data())

    def _choice_of(self, policy: Policy) -> int:
        # The random bits depend only on the replay, so that resuming does not change the game.
        draws = seeds.expand([self.replay.chance, len(self.replay.actions)], 1)
        return int(policy.decide_at(self.games, np.zeros(1, np.int64), draws)[0])

    def _show_table(self) -> None:
        say("", self.text.table(self.g, self.names, with_news=False))

    def _show_menu(self, legal: list[int]) -> None:
        say(*menu_lines(self.text.menu(self.g, legal, self.names)))

    def _show_hint(self) -> None:
        setup, g, action = self.replay.setup, self.g, self._choice_of(self.adviser)
        name = self.text.action_name(action, g, self.names)
        say(f"{self.adviser.name} would {name}. Type: {self.text.commands(g, action)[0]}")
        if setup.game not in TEACHING:
            return
        values = own_values(g, analyse(setup, self.games, np.zeros(1, np.int64), seed=0)[0][0])
        best = {
            a: self.text.commands(g, a)[0] for a in ranked(setup.game, g, values)[:_MOVES_IN_A_HINT]
        }
        say("The expert's best moves, with your chance to win after each:")
        for action, command in best.items():
            name, width = self.text.action_name(action, g, self.names), max(map(len, best.values()))
            say(f"  {values[action]:6.1%}  {command:<{width}}  {name}")

    def _ask(self) -> int | None:
        legal = np.flatnonzero(self.g.legal).tolist()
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
            teaching = TEACHING.get(self.replay.setup.game)
            for paragraph in teaching.rules_in_brief(self.g) if typed and teaching else ():
                say(textwrap.fill(paragraph, _LINE_WIDTH), "")
            say(_HELP)
            self._show_menu(legal)
        else:
            close = difflib.get_close_matches(typed, [*moves, "hint", "help", "quit"], n=1)
            guess = f" Did you mean {close[0]!r}?" if close else ""
            say(f"{checks.shown(line.strip())} is not a legal move now.{guess} Type help for all.")

"""The interactive game in the terminal, in which a person plays against policies."""

import difflib
import textwrap

from turkeypigs_env.cli.printing import say
from turkeypigs_env.display.by_game import TEACHING, get_text
from turkeypigs_env.display.prompts import as_typed, menu_lines, typed_moves
from turkeypigs_env.display.wording import PERSON
from turkeypigs_env.games.record import events_since
from turkeypigs_env.interactive import InteractiveGame
from turkeypigs_env.reviews.one_game import best_moves
from turkeypigs_env.support import checks

_HELP = "Type a move, or: hint, table, help (with the rules), quit (the game is saved)."
_MOVES_IN_A_HINT, _LINE_WIDTH = 4, 80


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
        name = self.text.action_name(action, g, self.names)
        say(f"{self.game.adviser} would {name}. Type: {self.text.commands(g, action)[0]}")
        if setup.game not in TEACHING:
            return
        best = best_moves(setup.game, g, self.game.expert_values(), self.names)[:_MOVES_IN_A_HINT]
        commands = [self.text.commands(g, action)[0] for action, _, _ in best]
        width = max(map(len, commands))
        say("The expert's best moves, with your chance to win after each:")
        for command, (_, name, value) in zip(commands, best, strict=True):
            say(f"  {value:6.1%}  {command:<{width}}  {name}")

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

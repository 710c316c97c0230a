"""Seat a text agent, such as a language model, in the arena.

`TextAgent` takes any function from a prompt to a reply. The one below needs no network.
"""

import re
from collections.abc import Callable

import numpy as np

from turkeypigs_env import evaluate, observation_text, one_at_a_time, parse_action

INSTRUCTION = "Reply with one of these moves, alone on your last line."
TRIES = 3


class TextAgent:
    def __init__(self, game: str, ask: Callable[[str], str], **options) -> None:
        """Give the game's rule options too, so that the prompt has the right points."""
        self.game, self.ask, self.options = game, ask, options
        self.moves = self.random_moves = 0
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self.random = np.random.default_rng(seed)

    @one_at_a_time
    def act(self, observation: np.ndarray, mask: np.ndarray) -> int:
        self.moves += 1
        table = observation_text(self.game, observation, mask, with_rules=True, **self.options)
        prompt = f"{table}\n\n{INSTRUCTION}"
        for _ in range(TRIES):
            last_line = str(self.ask(prompt)).strip().rpartition("\n")[2]
            try:
                return parse_action(self.game, last_line, observation)
            except ValueError as error:  # It lists the moves, so show it to the agent.
                prompt += f"\n\n{error}"
        self.random_moves += 1  # Report these, as they are not the agent's own.
        return int(self.random.choice(np.flatnonzero(mask)))


def biggest_number(prompt: str) -> str:
    """Choose the move whose line has the largest sum. Put your model's call in its place."""
    lines = re.findall(r"^  (.+?)  +(.+)$", prompt.partition("Your moves:")[2], re.MULTILINE)
    move, meaning = max(lines, key=lambda line: sum(map(int, re.findall(r"\d+", line[1]))))
    return f"It seems best to {meaning}.\n{move}"


if __name__ == "__main__":
    for game in ("happy_turkey_day", "three_little_pigs"):
        agent = TextAgent(game, biggest_number)
        result = evaluate(game, agent, "random", games=20)
        print(f"{game}: win share {result.win_share:.2f} against random")
        print(f"{agent.random_moves} of its {agent.moves} moves had to be drawn at random")

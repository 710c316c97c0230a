"""What both games' networks are made of.

Tensors have their features first and the batch last. All seats, or all moves, then pass through a
layer in one product of matrices.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from turkeypigs_env.games.layout import Layout, Part

ROW_WIDTH = 24  # Hidden units for each seat and each move.


class Dense(nn.Linear):
    def reset_parameters(self) -> None:
        widening = max(self.out_features / self.in_features, 1)
        nn.init.orthogonal_(self.weight, (2 * widening) ** 0.5)  # Signals keep their size.
        nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        outputs = torch.addmm(self.bias[:, None], self.weight, input.flatten(1))
        return outputs.view(self.out_features, *input.shape[1:])


def output_layer(inputs: int, outputs: int) -> Dense:
    """It starts small, so that a new policy tries every move."""
    layer = Dense(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01)
    return layer


def facts(columns: Tensor, layout: Layout, parts: Sequence[Part]) -> Tensor:
    """Neighbouring parts of one shape, as parts x that shape x batch."""
    return torch.unflatten(columns[layout.span(parts)], 0, (len(parts), *parts[0].shape))


class TableReader(nn.Module):
    """Sums up the table. Rivals share their weights, so their order and number do not matter."""

    def __init__(
        self, table_facts: int, seat_facts: int, widths: Sequence[int], activation: type[nn.Module]
    ) -> None:
        super().__init__()
        self.seat = nn.Sequential(Dense(seat_facts, ROW_WIDTH), activation())
        self.trunk, self.width = nn.Sequential(), table_facts + seat_facts + 2 * ROW_WIDTH
        for width in widths:
            self.trunk.extend([Dense(self.width, width), activation()])
            self.width = width

    def forward(self, table: Tensor, seats: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The summary, each rival's hidden units, and which rivals are in play."""
        # `seat_taken` is compared with the observer's, as VecNormalize turns a constant 1 into 0.
        in_play = (seats[0, 1:] > seats[0, 0] - 0.5).to(seats.dtype)
        rivals = self.seat(seats[:, 1:]) * in_play
        pooled = rivals.sum(1) / in_play.sum(0).clamp(min=1), rivals.max(1).values
        return self.trunk(torch.cat([table, seats[:, 0], *pooled])), rivals, in_play


class MoveReader(nn.Module):
    """Hidden units for each move of one sort, from its facts and the summary of the table."""

    identity: Tensor  # Which move each is, one-hot.

    def __init__(self, facts: int, moves: int, summary: int, activation: type[nn.Module]) -> None:
        super().__init__()
        self.register_buffer("identity", torch.eye(moves)[:, :, None], persistent=False)
        self.own, self.table = Dense(facts + moves, ROW_WIDTH), Dense(summary, ROW_WIDTH)
        self.activation = activation()

    def forward(self, facts: Tensor, summary: Tensor) -> Tensor:
        facts = torch.cat([facts, self.identity.expand(-1, -1, facts.shape[2])])
        hidden: Tensor = self.activation(self.own(facts) + self.table(summary)[:, None])
        return hidden


class MoveNetwork(nn.Module):
    """In the place of SB3's `MlpExtractor`. It gives the logits and the value themselves."""

    def forward_actor(self, observations: Tensor) -> Tensor:
        logits: Tensor = self(observations, with_value=False)[0]
        return logits

    def forward_critic(self, observations: Tensor) -> Tensor:
        value: Tensor = self(observations)[1]
        return value

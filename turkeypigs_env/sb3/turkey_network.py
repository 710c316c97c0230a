"""`MovePolicy`'s network for Happy Turkey Day."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from turkeypigs_env.games.turkey.moves import BOARD, CARD, KIND, MOVES, RIVAL, SEAT
from turkeypigs_env.games.turkey.state import NUM_ACTION_CARDS, NUM_KINDS
from turkeypigs_env.sb3.layers import (
    ROW_WIDTH,
    Dense,
    MoveNetwork,
    MoveReader,
    TableReader,
    facts,
    output_layer,
)

_BOARD, _EATS_FIRST = MOVES.span(BOARD), MOVES.slices["seat_eats_first"]
_GUESSES = 3


class TurkeyNetwork(MoveNetwork):
    def __init__(self, widths: Sequence[int], activation: type[nn.Module]) -> None:
        super().__init__()
        self.table = TableReader(_BOARD.stop, len(SEAT), widths, activation)
        summary = self.table.width
        self.rival_tastes = Dense(ROW_WIDTH, len(RIVAL))
        self.cards = MoveReader(len(CARD) + _GUESSES, NUM_ACTION_CARDS, summary, activation)
        self.kinds = MoveReader(len(KIND), NUM_KINDS, summary, activation)
        self.card_weights = output_layer(summary, ROW_WIDTH)
        self.kind_scores = output_layer(ROW_WIDTH, 2)  # For naming it as the diet, and taking it.
        self.critic = nn.Sequential(
            Dense(summary + 2 * ROW_WIDTH, ROW_WIDTH), activation(), output_layer(ROW_WIDTH, 1)
        )

    def forward(
        self, observations: Tensor, with_value: bool = True
    ) -> tuple[Tensor, Tensor | None]:
        columns = observations.t().contiguous()
        summary, rivals, in_play = self.table(columns[_BOARD], facts(columns, MOVES, SEAT))
        card_facts = facts(columns, MOVES, CARD)
        guesses = self._estimate_coop_sharing(columns, card_facts[0], rivals, in_play)
        cards = self.cards(torch.cat([card_facts, guesses]), summary)
        kinds = self.kinds(facts(columns, MOVES, KIND), summary)
        card_scores = (cards * self.card_weights(summary)[:, None]).sum(0)
        wait = torch.zeros_like(summary[:1])
        logits = torch.cat([card_scores, self.kind_scores(kinds).flatten(0, 1), wait])
        if not with_value:
            return logits.t().contiguous(), None
        value = self.critic(torch.cat([summary, cards.mean(1), kinds.mean(1)]))
        return logits.t().contiguous(), value.t()

    def _estimate_coop_sharing(
        self, columns: Tensor, points: Tensor, rivals: Tensor, in_play: Tensor
    ) -> Tensor:
        """For each card, estimate P(eat alone), P(eat first), and P(eat alone) x points."""
        appeal = (facts(columns, MOVES, RIVAL) * self.rival_tastes(rivals)[:, :, None]).sum(0)
        plays = appeal.softmax(1) * in_play[:, None]
        eats_first = columns[_EATS_FIRST][1:, None] > 0
        alone, first = (-plays.sum(0)).exp(), (-(plays * eats_first).sum(0)).exp()
        return torch.stack([alone, first, alone * points])

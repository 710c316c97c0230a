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
    contiguous,
    facts,
    output_layer,
)

FORMAT = 2
_BOARD, _EATS_FIRST = MOVES.span(BOARD), MOVES.slices["seat_eats_first"]
_SIZE_LEAD, _AFTER_FARMER, _HELD, _RIVALS_MOST, _FATTEST_HOLDS = (
    MOVES.slices[name]
    for name in (
        "seat_size_lead",
        "seat_after_farmer",
        "kind_held",
        "kind_rivals_most",
        "kind_fattest_holds",
    )
)
_CARDS_PER_UNIT = float(MOVES.units[_HELD.start])
_GUESSES, _MARGINS = 3, 8


class TurkeyNetwork(MoveNetwork):
    """Scores cards and kinds with one hidden layer each. Models of format 1 have this one."""

    _ROW, _TASTES, _KIND_FACTS = ROW_WIDTH, len(RIVAL), len(KIND)

    def __init__(self, widths: Sequence[int], activation: type[nn.Module]) -> None:
        super().__init__()
        row = self._ROW
        self.table = TableReader(_BOARD.stop, len(SEAT), widths, activation, row)
        summary = self.table.width
        self.rival_tastes = Dense(row, self._TASTES)
        self.cards = MoveReader(len(CARD) + _GUESSES, NUM_ACTION_CARDS, summary, activation, row)
        self.kinds = MoveReader(self._KIND_FACTS, NUM_KINDS, summary, activation, row)
        self.card_weights = output_layer(summary, row)
        self.kind_scores = output_layer(row, 2)  # For naming it as the diet, and taking it.
        self.critic = nn.Sequential(
            Dense(summary + 2 * row, row), activation(), output_layer(row, 1)
        )

    def forward(
        self, observations: Tensor, with_value: bool = True
    ) -> tuple[Tensor, Tensor | None]:
        columns = contiguous(observations.t())
        summary, rivals, in_play = self.table(columns[_BOARD], facts(columns, MOVES, SEAT))
        card_facts = facts(columns, MOVES, CARD)
        # Skip the places that are empty at every table, unless a graph is recorded for any input.
        is_recorded = torch.jit.is_tracing() or torch.compiler.is_compiling()  # type: ignore[attr-defined, no-untyped-call]
        seated = in_play.shape[0] if is_recorded else int(in_play.any(1).sum())
        rival_facts, rivals = facts(columns, MOVES, RIVAL)[:, :seated], rivals[:, :seated]
        tastes = self.rival_tastes(rivals)[:, :, None]
        appeal = self._rival_cards(rival_facts, summary, rivals) * tastes
        plays = appeal.sum(0).softmax(1) * in_play[:seated, None]
        card_facts = torch.cat([card_facts, _coop_sharing(columns, card_facts[0], plays)])
        cards, kinds = self._read_moves(columns, card_facts, summary, in_play)
        card_scores = (cards * self.card_weights(summary)[:, None]).sum(0)
        wait = torch.zeros_like(summary[:1])
        logits = torch.cat([card_scores, self.kind_scores(kinds).flatten(0, 1), wait])
        if not with_value:
            return contiguous(logits.t()), None
        value = self.critic(torch.cat([summary, cards.mean(1), kinds.mean(1)]))
        return contiguous(logits.t()), value.t()

    def _rival_cards(self, rival_facts: Tensor, summary: Tensor, rivals: Tensor) -> Tensor:
        """Describe each card of each rival. The rival's tastes weigh this into a logit."""
        return rival_facts

    def _read_moves(
        self, columns: Tensor, card_facts: Tensor, summary: Tensor, in_play: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.cards(card_facts, summary), self.kinds(facts(columns, MOVES, KIND), summary)


class DeepTurkeyNetwork(TurkeyNetwork):
    """Adds a hidden layer for each rival's cards and for each move, and the margins of diets."""

    _ROW, _TASTES, _KIND_FACTS = 32, 16, len(KIND) + 2 * _MARGINS

    def __init__(self, widths: Sequence[int], activation: type[nn.Module]) -> None:
        super().__init__(widths, activation)
        self.register_buffer("format", torch.tensor(FORMAT))  # It is saved with the weights.
        row, tastes = self._ROW, self._TASTES
        self.rival_card, self.rival_seat = Dense(len(RIVAL), tastes), Dense(row, tastes)
        self.rival_table, self.activation = Dense(self.table.width, tastes), activation()
        self.deep_cards = nn.Sequential(Dense(row, row), activation())
        self.deep_kinds = nn.Sequential(Dense(row, row), activation())

    def _rival_cards(self, rival_facts: Tensor, summary: Tensor, rivals: Tensor) -> Tensor:
        context = self.rival_seat(rivals) + self.rival_table(summary)[:, None]
        hidden: Tensor = self.activation(
            self.rival_card.in_context(rival_facts, context[:, :, None])
        )
        return hidden

    def _read_moves(
        self, columns: Tensor, card_facts: Tensor, summary: Tensor, in_play: Tensor
    ) -> tuple[Tensor, Tensor]:
        margins = _diet_margins(columns, in_play)  # Both by how much, and whether at all.
        kind_facts = [facts(columns, MOVES, KIND), (margins / 2).tanh(), (2 * margins).tanh()]
        cards, kinds = self.cards(card_facts, summary), self.kinds(torch.cat(kind_facts), summary)
        return self.deep_cards(cards), self.deep_kinds(kinds)


def _coop_sharing(columns: Tensor, points: Tensor, plays: Tensor) -> Tensor:
    """For each card, estimate P(eat alone), P(eat first), and P(eat alone) x points."""
    eats_first = columns[_EATS_FIRST][1 : 1 + plays.shape[0], None] > 0
    alone, first = (-plays.sum(0)).exp(), (-(plays * eats_first).sum(0)).exp()
    return torch.stack([alone, first, alone * points])


def _diet_margins(columns: Tensor, in_play: Tensor) -> Tensor:
    """For each kind, return the differences in size, in cards, that a diet of it would leave."""
    places = columns[_AFTER_FARMER]
    ties = 0.2 * (places[:1] - places[1:]).sign()  # A tie goes to the seat nearer the farmer.
    leads = _CARDS_PER_UNIT * columns[_SIZE_LEAD][1:] + ties
    first, second = leads.where(in_play > 0, -100).topk(2, 0).values
    own, most, fattest = (
        _CARDS_PER_UNIT * columns[at] for at in (_HELD, _RIVALS_MOST, _FATTEST_HOLDS)
    )
    if_own_diet = [-own - first, -own - second, fattest - own - first, most - own - second]
    if_rivals_diet = [fattest - first, first - fattest - second, fattest - most, fattest - 0.5]
    return torch.stack(if_own_diet + if_rivals_diet)

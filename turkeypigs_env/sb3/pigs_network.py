"""`MovePolicy`'s network for The Three Little Pigs.

The network learns what each tile is worth now, and the dice's exact probabilities turn that into a
score for each choice of dice to keep. The actor and the critic each get their own scores. The value
is that of the table plus the critic's expected score for the actor's move. It therefore reflects a
lucky roll at once, and the next move gets no credit for that luck.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from turkeypigs_env.games.pigs import state
from turkeypigs_env.games.pigs.dice_probs import NUM_GOALS
from turkeypigs_env.games.pigs.moves import BOARD, HOUSE, KEEP, LEGAL, MOVES, SEAT, TILE
from turkeypigs_env.sb3.layers import (
    NEVER,
    ROW_WIDTH,
    Dense,
    MoveNetwork,
    MoveReader,
    TableReader,
    contiguous,
    facts,
    output_layer,
    unflatten,
)

_BOARD, _TILES, _HOUSES, _KEEPS, _LEGAL = map(MOVES.span, (BOARD, TILE, HOUSE, KEEP, LEGAL))
_AVAILABLE, _STOCK, _POINTS, _DICE, _REROLLS = (
    MOVES.slices[name]
    for name in ("tile_available", "tile_stock", "tile_points", "free_dice", "rerolls")
)
_ROLES = 2  # The actor and the critic.
_OTHER_GOALS = NUM_GOALS - state.NUM_STACKS
# Good moves differ little in value, so the actor's scores are scaled up to separate their logits.
_ACTOR_GAIN, _CRITIC_GAIN = 12.0, 0.1
_FIRST_WORTH = 0.6  # Before any learning, a tile's worth is this times its `tile_points`.
_DAMPING = 0.2  # For scores that shift many moves at once, where Adam's steps would be too large.
# With two rerolls left, each probability assumes play for that goal alone, so their sum is too
# high. A keep's score then moves this far from the sum over the parts towards the best part.
_ONE_GOAL = 0.6


class PigsNetwork(MoveNetwork):
    prices: Tensor  # Each material's price less half a die, scaled as `free_dice` is.
    goal_groups: Tensor  # One-hot: a row for each part's goals, and a last row for the rest.

    def __init__(self, widths: Sequence[int], activation: type[nn.Module]) -> None:
        super().__init__()
        self.table = TableReader(_BOARD.stop + 2 * state.NUM_STACKS, len(SEAT), widths, activation)
        summary = self.table.width
        self.tiles = MoveReader(len(TILE), state.NUM_STACKS, summary, activation)
        self.tile_scores = output_layer(ROW_WIDTH, 2 * _ROLES)  # Its worth, and its bonus.
        self.other_scores = output_layer(summary, (2 + _OTHER_GOALS) * _ROLES)
        self.house, self.house_table = Dense(len(HOUSE), ROW_WIDTH), Dense(summary, ROW_WIDTH)
        self.house_scores = nn.Sequential(activation(), output_layer(ROW_WIDTH, _ROLES))
        self.victim_scores = output_layer(ROW_WIDTH, _ROLES)
        self.critic = output_layer(summary, 1)
        dice = torch.arange(state.NUM_MATERIALS)[:, None] + state.STRAW_PRICE - 0.5
        self.register_buffer("prices", dice / float(MOVES.units[_DICE.start]), persistent=False)
        groups = (torch.arange(NUM_GOALS) // state.NUM_MATERIALS).clamp(max=state.NUM_PARTS)
        one_hot = nn.functional.one_hot(groups).t().float()
        self.register_buffer("goal_groups", one_hot, persistent=False)

    def forward(
        self, observations: Tensor, with_value: bool = True
    ) -> tuple[Tensor, Tensor | None]:
        columns, legal = contiguous(observations[:, : _TILES.stop].t()), observations[:, _LEGAL] > 0
        table = torch.cat([columns[_BOARD], columns[_STOCK], columns[_STOCK].sign()])
        summary, rivals, _ = self.table(table, facts(columns, MOVES, SEAT))
        tiles = self.tiles(facts(columns, MOVES, TILE), summary)
        worth, bonus = unflatten(self.tile_scores(tiles), 0, (2, _ROLES))
        worth = worth + _FIRST_WORTH * columns[_POINTS]
        others = unflatten(_DAMPING * self.other_scores(summary), 0, (_ROLES, -1))
        end_turn, any_purchase, other_goals = torch.split(others, [1, 1, _OTHER_GOALS], 1)
        gains = _gain_from_each_die(worth * (columns[_AVAILABLE] > 0))
        buy = worth + _DAMPING * bonus + any_purchase + self._worth_of_other_dice(columns, gains)
        in_order_of_action = [
            self._score_keeps(observations, torch.cat([gains.flatten(1, 2), other_goals], 1)),
            torch.cat([end_turn, buy], 1).permute(2, 0, 1),
            self._score_houses(observations, legal, summary),
            self.victim_scores(rivals).permute(2, 0, 1),
        ]
        actor, critic = torch.cat(in_order_of_action, 2).unbind(1)
        actor = _ACTOR_GAIN * actor
        logits = nn.functional.pad(actor, (0, 1))  # Add a logit of 0 for `wait`.
        if not with_value:
            return logits, None
        plays = actor.detach().where(legal, NEVER).softmax(1)
        return logits, self.critic(summary).t() + _CRITIC_GAIN * (plays * critic).sum(1, True)

    def _worth_of_other_dice(self, columns: Tensor, gains: Tensor) -> Tensor:
        """For each tile, return the worth of what the dice of the other two parts can also buy."""
        by_part = (gains * (columns[_DICE][:, None] > self.prices)).sum(2)
        return (by_part.sum(1, keepdim=True) - by_part).repeat(1, state.NUM_MATERIALS, 1)

    def _score_keeps(self, observations: Tensor, goals: Tensor) -> Tensor:
        probs = unflatten(observations[:, _KEEPS], 1, (NUM_GOALS, -1))
        share = _ONE_GOAL * (observations[:, _REROLLS, None, None] > 1.5)
        # Each part in turn counts in full, and the other parts for less. The best sum is the score.
        other_parts = self.goal_groups[:-1].sum(0) - self.goal_groups[:-1]
        weighted = contiguous(goals.permute(2, 0, 1))[:, :, None] * (1 - share * other_parts)
        return unflatten(weighted.flatten(1, 2) @ probs, 1, (_ROLES, -1)).amax(2)

    def _score_houses(self, observations: Tensor, legal: Tensor, summary: Tensor) -> Tensor:
        """Score the actions that name a house, computing only the few legal ones."""
        choices = legal[:, state.NEW_HOUSE : state.BLOW]
        every = unflatten(observations[:, _HOUSES], 1, (len(HOUSE), -1))
        if torch.onnx.is_in_onnx_export():  # There, no shape may depend on the data.
            hidden = (
                self.house(contiguous(every.permute(1, 2, 0))) + self.house_table(summary)[:, None]
            )
            return torch.where(choices[:, None], self.house_scores(hidden).permute(2, 0, 1), 0)
        games, houses = choices.nonzero(as_tuple=True)
        own = every[games, :, houses].t()
        scores = self.house_scores(self.house(own) + self.house_table(summary[:, games]))
        spread = summary.new_zeros(choices.shape[0], _ROLES, choices.shape[1])
        spread[games, :, houses] = scores.t()
        return spread


def _gain_from_each_die(worth: Tensor) -> Tensor:
    """For each part and price, return how much more the best affordable tile is worth than with
    one die fewer."""
    straw, wood, brick = unflatten(worth, 1, (state.NUM_MATERIALS, state.NUM_PARTS)).unbind(1)
    straw = straw.relu()
    from_wood = (wood - straw).relu()
    return torch.stack([straw, from_wood, (brick - straw - from_wood).relu()], 2)

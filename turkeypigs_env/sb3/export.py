"""Writing a `MovePolicy` as an ONNX file, which plays without torch."""

import contextlib
from typing import Any

import torch
from torch import Tensor, nn

from turkeypigs_env.games import GAMES
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import WrongGameError
from turkeypigs_env.policies.sb3 import SB3Policy
from turkeypigs_env.sb3.move_policy import MovePolicy
from turkeypigs_env.specs import PolicySpec, policy_for
from turkeypigs_env.support import checks, files, writing
from turkeypigs_env.version import __version__

_PRODUCER = "turkeypigs_env"


class _Player(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.network.get_distribution(observation, action_mask).logits
        return logits.argmax(1), logits.softmax(1)


def _network_of(model: PolicySpec) -> Any:
    for game in GAMES.values():
        with contextlib.suppress(WrongGameError):
            policy = policy_for(Setup(game, {}), model)
            break
    else:
        raise ValueError(f"{checks.shown(model)} was made for neither of our games")
    network = policy.bare_network() if isinstance(policy, SB3Policy) else policy
    if not isinstance(network, MovePolicy):
        raise ValueError(
            f"export_onnx takes a model with a MovePolicy, not with a {type(network).__name__}"
        )
    return network


def export_onnx(model: PolicySpec, path: files.PathLike) -> None:
    """Write a model's `MovePolicy` as one ONNX file, for any batch size. It needs the extra `onnx`.

    The file's inputs are `observation` (`float32`, in the mode `"moves"`) and `action_mask`
    (`int8`). Its outputs are `action`, the likeliest legal one, and `probabilities`. Each has the
    batch as its first axis.

    Args:
        model: A `MaskablePPO` model with a `MovePolicy`, or its `.zip`. One that was trained
            under `VecNormalize` is refused.
        path: It replaces only a file that this function wrote.

    Examples:
        >>> from sb3_contrib import MaskablePPO
        >>> env = make_sb3_vec_env("happy_turkey_day", observation="moves")
        >>> export_onnx(MaskablePPO(MovePolicy, env), "model.onnx")
    """
    checks.require_extra("onnx", "export_onnx")
    writing.check_replaceable(path, "ONNX file", rb"\A.{0,8}" + _PRODUCER.encode())
    network = _network_of(model)
    size, actions = network.observation_space.shape[0], int(network.action_space.n)
    program: Any = torch.onnx.export(
        _Player(network).eval(),
        (torch.zeros(2, size), torch.ones(2, actions, dtype=torch.int8)),
        input_names=["observation", "action_mask"],
        output_names=["action", "probabilities"],
        dynamic_shapes=({0: "batch"}, {0: torch.export.Dim.DYNAMIC}),
        dynamo=True,
        verbose=False,
    )
    program.model.producer_name, program.model.producer_version = _PRODUCER, __version__
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # They hold stack traces, with the paths of this computer.
    writing.write_atomically(path, program.model_proto.SerializeToString())

"""A policy class for MaskablePPO that scores each move with shared weights."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from turkeypigs_env.games import get_game
from turkeypigs_env.games.encoder import MOVES
from turkeypigs_env.policies.sb3 import mode_of_spaces
from turkeypigs_env.sb3.layers import LazyDistribution
from turkeypigs_env.sb3.pigs_network import PigsNetwork
from turkeypigs_env.sb3.turkey_network import FORMAT, DeepTurkeyNetwork, TurkeyNetwork
from turkeypigs_env.support import checks

_NETWORKS = {"happy_turkey_day": DeepTurkeyNetwork, "three_little_pigs": PigsNetwork}


class MovePolicy(MaskableActorCriticPolicy):
    """A policy for `MaskablePPO` on `observation="moves"`.

    One small network scores all moves of one type from their facts, and another reads all rivals.
    What it learns of one coop, tile or seat thus holds for the others. The network is its
    `mlp_extractor`, which gives the logits and the value.

    Args:
        observation_space, action_space, lr_schedule: As the model gives them.
        net_arch: The widths of the layers that sum up the table, for the actor and the critic.
        activation_fn: That of all hidden layers. ReLU would let half of these few units die.
        options: The other keywords of `MaskableActorCriticPolicy`, such as `optimizer_class`. A
            features extractor must keep the observation's layout, and `ortho_init` has no effect.

    Examples:
        >>> from sb3_contrib import MaskablePPO
        >>> env = make_sb3_vec_env("happy_turkey_day", num_envs=8, observation="moves")
        >>> model = MaskablePPO(MovePolicy, env, n_steps=8, policy_kwargs={"net_arch": [32]})
        >>> model.predict(env.reset(), action_masks=env.action_masks())[0].shape
        (8,)
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        net_arch: Sequence[int] = (64, 64),
        activation_fn: type[nn.Module] = nn.ELU,
        **options: Any,
    ) -> None:
        if "use_sde" in options:  # PPO and A2C pass this, and MaskablePPO does not.
            raise ValueError("MovePolicy needs action masks, so use sb3_contrib's MaskablePPO")
        widths = checks.items(net_arch, "net_arch, which the actor and the critic share,", 0, 100)
        widths = [checks.integer(width, "a width in net_arch", 1) for width in widths]
        super().__init__(
            observation_space, action_space, lr_schedule, widths, activation_fn, **options
        )

    def _build_mlp_extractor(self) -> None:
        found = [
            network
            for game, network in _NETWORKS.items()
            if mode_of_spaces(get_game(game), self.observation_space, self.action_space) == MOVES
        ]
        if not found:
            raise ValueError(
                'MovePolicy needs an environment with observation="moves", and no wrapper that '
                f"reshapes it; this one's observations have shape {self.observation_space.shape}"
            )
        if (self.features_dim,) != self.observation_space.shape:
            raise ValueError(
                "MovePolicy reads the observation's parts by their places, so a features "
                f"extractor must keep its shape {self.observation_space.shape}"
            )
        self.mlp_extractor = found[0](self.net_arch, self.activation_fn)  # type: ignore[assignment, arg-type]

    def _build(self, lr_schedule: Schedule) -> None:
        self._build_mlp_extractor()
        self.action_net, self.value_net = nn.Identity(), nn.Identity()  # type: ignore[assignment]
        self._build_optimizer(lr_schedule(1))

    def _build_optimizer(self, learning_rate: float) -> None:
        settings = {"lr": learning_rate, **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def load_state_dict(self, state_dict: Mapping[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Load weights, after changing to the turkey network of their format."""
        network, prefix = cast(nn.Module, self.mlp_extractor), "mlp_extractor."
        saved = {k.removeprefix(prefix): v for k, v in state_dict.items() if k.startswith(prefix)}
        checks.format_version(int(saved.get("format", 1)), "the MovePolicy", FORMAT)
        kind: Any = DeepTurkeyNetwork if "rival_card.bias" in saved else TurkeyNetwork
        is_turkey = "rival_tastes.bias" in saved and isinstance(network, TurkeyNetwork)
        if is_turkey and type(network) is not kind:
            other = kind(self.net_arch, self.activation_fn).to(self.device)
            other.load_state_dict(saved)  # If the weights do not fit, this policy keeps its own.
            self.mlp_extractor = other
            self._build_optimizer(self.optimizer.param_groups[0]["lr"])
        return super().load_state_dict(state_dict, *args, **kwargs)

    def _get_action_dist_from_latent(self, latent_pi: Tensor) -> LazyDistribution:
        return LazyDistribution(self.action_net(latent_pi))

"""Seat a file from `export_onnx` in the arena. It needs onnxruntime, and no torch.

turkeypigs evaluate turkey "examples/onnx_bot.py(path='model.onnx')"
"""

import numpy as np
import onnxruntime


class OnnxBot:
    observation_mode = "moves"  # The arena reads this, and shows the bot such observations.

    def __init__(self, path: str = "model.onnx", deterministic: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The arena's workers already fill the cores.
        self.session = onnxruntime.InferenceSession(path, options)
        self.deterministic = deterministic
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self.random = np.random.default_rng(seed)

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        inputs = {"observation": observations, "action_mask": masks}
        likeliest, probabilities = self.session.run(["action", "probabilities"], inputs)
        if self.deterministic:
            return likeliest
        # Dividing by exponential noise, and taking the largest, draws by these probabilities.
        return (probabilities / self.random.exponential(size=masks.shape)).argmax(axis=1)

"""The network of `pretrained` and `train`. It is frozen: saved policies depend on every input."""

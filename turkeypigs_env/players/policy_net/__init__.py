"""The network of `pretrained` and `train`. Saved policies break if any of its inputs changes."""

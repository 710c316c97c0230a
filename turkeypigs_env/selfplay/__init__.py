"""`train`, `train_seeds` and `exploit`: our own network, trained by PPO in self-play."""

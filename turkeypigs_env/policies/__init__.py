"""Players. A policy sees an observation and a mask, and nothing else."""

from turkeypigs_env.policies.base import Policy, PolicyError
from turkeypigs_env.policies.loading import load_policy, policy_for
from turkeypigs_env.policies.user import one_at_a_time

__all__ = ["Policy", "PolicyError", "load_policy", "one_at_a_time", "policy_for"]

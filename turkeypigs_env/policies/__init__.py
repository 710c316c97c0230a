"""Specs, and the policies that they name. A policy sees only what its seat may know."""

from turkeypigs_env.policies.base import Policy, PolicyError
from turkeypigs_env.policies.loading import PolicySpec, load_policy, policy_for
from turkeypigs_env.policies.user import one_at_a_time

__all__ = ["Policy", "PolicyError", "PolicySpec", "load_policy", "one_at_a_time", "policy_for"]

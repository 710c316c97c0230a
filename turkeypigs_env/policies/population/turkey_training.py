"""Scripts of the population."""

from turkeypigs_env.policies.population.script import Script

SCRIPTS: dict[str, Script] = {}

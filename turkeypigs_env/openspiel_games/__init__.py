"""Both games as OpenSpiel games. `turkeypigs_env.openspiel` has the public names."""

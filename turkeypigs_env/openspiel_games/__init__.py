"""Both games as OpenSpiel's. `turkeypigs_env.openspiel` has the public names."""

"""The `turkeypigs` command, which parses arguments, calls the library and prints the results."""

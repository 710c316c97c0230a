"""The `turkeypigs` command: it parses, calls and prints."""

"""How soon the play page's server answers a move: python benchmarks/web.py"""

import argparse
import http.client
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from urllib.parse import urlsplit

import numpy as np

from turkeypigs_env.games import GAMES


def actions_in(view):
    return re.findall(r'data-action="(\d+)"', view["scenes"][-1]["table"])


def play(address, games):
    """For each move, the seconds until it is shown, and until the next one can be made."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc, timeout=120)  # Kept, as a browser's is.
    chooser, seconds = random.Random(0), []

    def ask(path, method="GET", query=""):
        connection.request(method, f"/{path}?{parts.query}{query}")
        return json.load(connection.getresponse())

    def once_idle(view):
        while view["busy"]:
            time.sleep(0.01)
            view = ask("view")
        return view

    for game in range(games + 1):
        view = once_idle(ask("view"))
        while legal := actions_in(view):
            started = time.perf_counter()
            view = ask(f"{view['turn']}/move/{chooser.choice(legal)}", "POST")
            while not view["scenes"]:
                view = ask("view")
            shown = time.perf_counter() - started
            view = once_idle(view)
            if game:  # The first game loads or compiles the code.
                # After the last move, the server is busy with the review.
                seconds.append(
                    (shown, time.perf_counter() - started if actions_in(view) else np.nan)
                )
        ask(f"{view['turn']}/new", "POST", "".join(f"&against={n}" for n in view["against"]))
    return np.array(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20)
    games = parser.parse_args().games
    for name in GAMES:
        for players in (4, 5):
            command = [
                sys.executable,
                "-m",
                "turkeypigs_env",
                "play",
                name,
                "--web",
                "--no-browser",
            ]
            with (
                tempfile.TemporaryDirectory() as folder,
                subprocess.Popen(
                    [*command, f"--players={players}"],
                    cwd=folder,
                    stdout=subprocess.PIPE,
                    text=True,
                ) as server,
            ):
                try:
                    times = 1000 * play(server.stdout.readline().strip(), games)
                finally:
                    server.terminate()
            print(f"{name}, {players} players, {len(times)} moves")
            for what, column in zip(("the answer", "with all replies"), times.T, strict=True):
                mean, slowest = np.nanmean(column), np.nanmax(column)
                print(f"  {what}: mean {mean:.0f} ms, slowest {slowest:.0f} ms")


if __name__ == "__main__":
    main()

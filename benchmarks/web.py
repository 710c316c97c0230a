"""How soon the play page's server answers a move: python benchmarks/web.py"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np

from turkeypigs_env.games import GAMES

OPENER = build_opener(ProxyHandler({}))


def play(address, games):
    """Return the seconds from each move to the view that holds all the opponents' replies."""
    site, token = address.split("?")
    chooser, seconds = random.Random(0), []

    def ask(path, method="GET", query=""):
        with OPENER.open(Request(f"{site}{path}?{token}{query}", method=method)) as response:
            return json.load(response)

    def is_answered(view):
        # The review of a finished game comes later, while the page shows the last moves.
        return not view["busy"] or any(
            "Winner" in s["status"] or "wins" in s["status"] for s in view["scenes"]
        )

    for game in range(games + 1):
        while True:
            while (view := ask("view"))["busy"]:
                time.sleep(0.01)
            if not (legal := re.findall(r'data-action="(\d+)"', view["scenes"][-1]["table"])):
                break
            started = time.perf_counter()
            view = ask(f"{view['turn']}/move/{chooser.choice(legal)}", "POST")
            while not is_answered(view):
                view = ask("view")
            if game:  # The first game loads or compiles the code.
                seconds.append(time.perf_counter() - started)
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
            median, high, most = np.percentile(times, [50, 99, 100])
            print(
                f"{name}, {players} players, {len(times)} moves: median {median:.0f} ms, "
                f"99th percentile {high:.0f} ms, slowest {most:.0f} ms"
            )


if __name__ == "__main__":
    main()

"""A replay as an animated picture."""

import io
from typing import TYPE_CHECKING

from turkeypigs_env import extras
from turkeypigs_env.games import checks, files

if TYPE_CHECKING:
    from turkeypigs_env.games.replay import Replay

MAX_FRAMES = 1000
_LAST_FRAME_SECONDS = 4.0


def write_gif(replay: "Replay", path: files.PathLike, seconds: float) -> None:
    extras.require("render", "writing a GIF", "PIL")
    seconds = checks.number(seconds, "seconds", 0.02, 60)
    if (count := sum(1 for _ in replay.scenes())) > MAX_FRAMES:
        raise ValueError(f"the replay has {count:,} scenes; a GIF holds at most {MAX_FRAMES:,}")
    draw = replay.setup.game.picture.draw
    frames = [draw(g).quantize(method=2, dither=0) for g, _ in replay.scenes()]
    durations = [1000 * seconds] * (count - 1) + [1000 * max(seconds, _LAST_FRAME_SECONDS)]
    gif = io.BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    files.write_atomically(path, gif.getvalue())

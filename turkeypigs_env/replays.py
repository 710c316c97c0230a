"""Replays: recorded games that can show themselves in words, as a GIF and as a web page."""

from collections.abc import Iterator

from turkeypigs_env.display.by_game import get_text
from turkeypigs_env.display.wording import forfeit_sentences, player_names, seat_names
from turkeypigs_env.games.recording import Recording
from turkeypigs_env.reviews import page
from turkeypigs_env.support import checks, files

MAX_GIF_FRAMES = 1000


class Replay(Recording):
    """A recorded game, from `load_replay` or an environment's `replay()`.

    Args:
        setup: The game, player count and options. Each argument is kept as an attribute.
        position: Where it began, hidden parts included.
        chance: The state of the game's random stream there.
        actions: Every seat's actions, in order.
        players: Who sat in each seat, if that is known.
        forfeits: For each seat that a bot forfeited, the `seat`, and the `move` from which a
            stand-in played it. That is None in a replay from 0.1.0.

    Examples:
        >>> env = happy_turkey_day_v0.env()
        >>> env.reset(seed=0)
        >>> env.step(6)
        >>> [position["phase"] for position in env.replay().positions()]
        ['diet', 'choose']
    """

    def pages(self) -> Iterator[str]:
        """Each scene in words."""
        text = get_text(self.setup.game)
        for g, events in self.scenes():
            news = [*text.narrate(g, events), ""] if events else []
            forfeits = forfeit_sentences(self.forfeits, seat_names(g, None))
            yield "\n".join([*news, text.table(g, with_news=False), *forfeits])

    def write_gif(self, path: files.PathLike, seconds: float = 1.5) -> None:
        """Write an animation that shows each scene for `seconds`. It needs the extra `render`.

        It replaces only such an animation.
        """
        checks.require_extra("render", "writing a GIF", "PIL")
        from turkeypigs_env.display import pixels

        seconds = checks.number(seconds, "seconds", 0.02, 60)
        if (count := sum(1 for _ in self.scenes())) > MAX_GIF_FRAMES:
            raise ValueError(
                f"the replay has {count:,} scenes; a GIF holds at most {MAX_GIF_FRAMES:,}"
            )
        scenes = (g for g, _ in self.scenes())
        pixels.write_gif(self.setup.game, scenes, player_names(self.players), path, seconds)

    def write_html(self, path: files.PathLike) -> None:
        """Write a page that plays the game with its `review`, and needs no other file.

        It replaces only such a page. In a notebook, a replay shows the same by itself.
        """
        page.write_page(self, path)

    def _repr_html_(self) -> str | None:
        return page.for_notebook(self)


def load_replay(path: files.PathLike) -> Replay:
    """Read a replay, and check every action in it.

    Args:
        path: A JSON file of at most 20 MB.

    Examples:
        >>> env = happy_turkey_day_v0.env()
        >>> env.reset(seed=0)
        >>> env.step(6)
        >>> env.replay().save("game.json")
        >>> load_replay("game.json").actions
        [6]
    """
    return Replay.load(path)

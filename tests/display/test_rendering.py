import numpy as np
import pytest
from PIL import Image
from testkit import (
    PIGS,
    TABLES,
    TURKEY,
    VARIANTS,
    advanced,
    aec,
    cards,
    house,
    pigs_position,
    play,
    single,
    turkey_position,
    wander,
)

from turkeypigs_env import action_name, observation_parts, observation_slices
from turkeypigs_env.games import get_game
from turkeypigs_env.games.pigs.state import MATERIALS, TILES


@pytest.mark.parametrize(("name", "players"), TABLES)
def test_pictures_keep_their_size_and_follow_the_game(name, players):
    env = aec(
        name, num_players=players, render_mode="rgb_array", **VARIANTS[name] if players % 2 else {}
    )
    pictures = [env.render() for step, _ in enumerate(wander(env)) if step % 13 == 0] + [
        env.render()
    ]
    assert {(picture.shape, picture.dtype.name) for picture in pictures} == {
        ((640, 960, 3), "uint8")
    }
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)


def crowded_tables():
    many = [house(m) for m in MATERIALS for _ in range(4)] + [
        house(None, row) for row in np.eye(3, dtype=int).tolist() * 4
    ]
    tall = [house("brick", (4, 4, 4), "straw", (15, 12, 15))]
    for houses in (many, tall):
        yield (
            PIGS,
            pigs_position(
                "wolf wolf wolf door door", [houses, [], [], [], []], {tile: [] for tile in TILES}
            ),
        )
    coops = [cards(sugar=14, beer=14)] + [cards()] * 4
    hands = [cards(chocolate=14, corn=14, cake=14)] + [cards()] * 4
    yield TURKEY, turkey_position(hands, coops=coops, deck=["thanksgiving"], fat=[1000, 0, 0, 0, 0])


@pytest.mark.parametrize(("name", "position"), list(crowded_tables()))
def test_a_crowded_seat_stays_in_its_own_panel(name, position):
    picture = aec(name, position=position, num_players=5, render_mode="rgb_array").render()
    gutter, margin = picture[260:540, 198:201], picture[260:540, :14]
    assert (gutter == margin[0, 0]).all()
    assert (margin == margin[0, 0]).all()


def test_what_just_happened_is_told():
    env = aec(TURKEY, position=turkey_position([cards()] * 3), num_players=3, render_mode="ansi")
    play(env, 6, 0, 5, 2)
    assert "Reveal: Player 0 coop A, Player 1 diet, Player 2 coop C." in env.render()
    assert "Player 1 has no sugar to give up (+2 fat)." in env.render()


def test_human_mode_prints_without_a_display_and_opens_a_window_with_one(game, capsys, monkeypatch):
    aec(game, render_mode="human")
    assert capsys.readouterr().out.strip() == aec(game, render_mode="ansi").render().strip()
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = aec(game, render_mode="human")
    import pygame

    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, aec(game, render_mode="rgb_array").render())
    env.close()


def test_record_video(game, tmp_path):
    from gymnasium.wrappers import RecordVideo

    env = RecordVideo(
        single(game, render_mode="rgb_array"),
        "videos",
        video_length=3,
        episode_trigger=lambda _: True,
    )
    _, info = env.reset(seed=0)
    for _ in range(3):
        info = env.step(info["action_mask"].argmax())[-1]
    env.close()
    (video,) = tmp_path.glob("videos/*.mp4")
    assert video.stat().st_size > 10_000


def test_a_gif_has_a_frame_for_each_scene(game):
    replay = advanced(aec(game), 12).replay()
    replay.write_gif("game.gif")
    assert Image.open("game.gif").n_frames == len(list(replay.pages())) > 2


def test_actions_have_names(game):
    assert (
        len({action_name(game, a) for a in range(get_game(game).num_actions)})
        == get_game(game).num_actions
    )
    with pytest.raises(ValueError, match="action must be"):
        action_name(game, -1)


def test_names_use_the_observation():
    seen = aec(PIGS, position=pigs_position("wolf roof roof door door"), num_players=2).last()[0]
    assert action_name(PIGS, 0b11001) == "reroll dice 2 and 3"
    assert action_name(PIGS, 0b11001, seen) == "reroll dice 2 and 3, keeping wolf, door and door"
    assert action_name(TURKEY, 13) == "take chocolate"


def test_observations_come_apart_into_named_parts():
    env = advanced(aec(TURKEY), 30)
    seen, position = env.observe("player_2")["observation"], env.snapshot()
    parts = observation_parts(TURKEY, seen)
    assert parts["hands"].tolist() == [*position["hands"][2:], *position["hands"][:2], cards()]
    assert parts["cards_left"] == len(position["deck"])
    covered = [
        index
        for part in observation_slices(TURKEY).values()
        for index in range(part.start, part.stop)
    ]
    assert covered == list(range(len(seen)))

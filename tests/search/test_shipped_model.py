from pathlib import Path

import ytrain
from ytrain import load_model, play_match


def test_the_shipped_model_is_small():
    assert load_model().training["total_steps"] > 0
    assert Path(ytrain.__file__).with_name("ginny.safetensors").stat().st_size <= 8_000_000


def test_the_shipped_model_beats_the_yardstick_on_every_family():
    boards = ("triangle:11", "bent:8", "mudcrack:70", "hex:8")

    wins = [play_match("ginny:16", "rollout:300", board, pairs=5, seed=0).wins for board in boards]

    assert min(wins) >= 6
    assert sum(wins) >= 32

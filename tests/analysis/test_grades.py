import pytest

from ytrain.eval.analysis.grades import accuracy, grade, phase, score


@pytest.mark.parametrize(
    ("cost", "is_best", "expected"),
    [
        (0, True, "best"),
        (0.049, False, "good"),
        (0.05, False, "inaccuracy"),
        (0.15, False, "mistake"),
        (0.299, False, "mistake"),
        (0.3, False, "blunder"),
        (0.9, True, "blunder"),  # Ginny errs too
    ],
)
def test_a_grade_follows_the_cost(cost, is_best, expected):
    assert grade(cost, is_best) == expected


def test_the_manuals_example_has_an_accuracy_of_60_percent():
    moves = [(0.5, 0), (0.55, 0.06), (0.5, 0.48), (0.02, 0), (0.01, 0)]

    assert accuracy(score(*move) for move in moves) == pytest.approx(0.6)


def test_a_player_who_was_always_lost_has_no_accuracy():
    assert accuracy([score(0.0, 0.0)] * 9) is None


def test_the_phases_of_hex_13_begin_at_17_and_51_stones():
    phases = [phase(stones, 169) for stones in (0, 16, 17, 50, 51)]

    assert phases == ["opening", "opening", "middlegame", "middlegame", "endgame"]

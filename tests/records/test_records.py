import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from record_cases import CHARSETS, COMMENTS, READ, REFUSED, RESULTS
from sample_boards import boards, random_game, seeds, wheel

from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.records import game_sgf, parse_record, read_record
from ytrain.rules import BLACK, COLOUR_NAMES, WHITE, Position


def stones(record):
    names = np.array(record.board.cell_names)
    return [set(names[record.position.stones == colour]) for colour in (BLACK, WHITE)]


@pytest.mark.parametrize("case", READ)
def test_each_quirk_gives_the_right_stones(case):
    text, board, black, white, to_move = READ[case]
    record = parse_record(text, board and make_board(board))

    assert stones(record) == [set(black.split()), set(white.split())]
    assert COLOUR_NAMES[record.position.to_move] == to_move


@pytest.mark.parametrize(("text", "winner", "ending"), RESULTS)
def test_the_result_is_read(text, winner, ending):
    record = parse_record(text)

    assert (record.winner, record.ending) == (winner and COLOUR_NAMES.index(winner), ending)


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_record_is_refused_with_its_cause(case):
    text, board, cause = REFUSED[case]
    with pytest.raises(YtrainError) as refusal:
        parse_record(text, board and make_board(board))

    assert cause in str(refusal.value)


def test_the_public_records_give_their_expected_stones(public_data):
    folder = public_data / "records"
    for file, expected in json.loads((folder / "expected.json").read_text()).items():
        wanted = [set(expected["black"]), set(expected["white"])]

        assert stones(read_record(folder / file)) == wanted, file


def test_the_public_puzzles_and_links_load(public_data):
    puzzles = [read_record(path) for path in (public_data / "hex-puzzles").glob("*.sgf")]
    links = (public_data / "records" / "hexworld-urls.txt").read_text().split()

    assert puzzles and all(all(stones(puzzle)) for puzzle in puzzles)
    assert links and all(read_record(link).moves for link in links)


def assert_same(again, position):
    assert again.board.digest == position.board.digest
    assert again.board.cell_names == position.board.cell_names
    assert again.stones.tolist() == position.stones.tolist()
    for field in ("moves", "to_move", "winner", "pie"):
        assert getattr(again, field) == getattr(position, field)


@given(board=boards(), seed=seeds)
def test_a_game_round_trips(board, seed):
    position = random_game(board, seed)

    assert_same(parse_record(game_sgf(position)).position, position)


@given(board=boards(), seed=seeds, to_move=st.sampled_from([BLACK, WHITE]), count=st.integers(0, 3))
def test_a_game_from_a_set_up_round_trips(board, seed, to_move, count):
    cells = np.random.default_rng(seed).permutation(board.num_cells)[:count].tolist()
    position = random_game(board, seed, Position.setup(board, cells[:1], cells[1:], to_move))

    assert_same(parse_record(game_sgf(position)).position, position)


@example(name="a]PW[x")
@example(name="José B[2")
@given(name=st.text("[]\\();: aé名", max_size=12).map(lambda text: " ".join(text.split())))
def test_names_and_results_round_trip(name):
    position = Position.start(make_board("hex:5")).play("a1")
    record = parse_record(game_sgf(position, black=name, white="w", winner=WHITE, ending="time"))

    assert (record.black, record.white, record.winner, record.ending) == (name, "w", WHITE, "time")
    assert_same(record.position, position)


def test_hex_is_written_as_other_programs_expect():
    position = Position.start(make_board("hex:5"), pie=True).play("a2").play("swap").play("c3")
    text = game_sgf(position, winner=BLACK, ending="resign")

    assert text.startswith("(;FF[4]")
    assert "GM[11]SZ[5]" in text
    assert "RE[B+Resign]" in text
    assert text.endswith(";B[a2];W[swap-pieces];B[c3])\n")


def test_a_file_board_travels_inside_its_record_without_its_folder(tmp_path):
    path = tmp_path / "wheel.json"
    path.write_text(json.dumps(wheel(12)))
    position = Position.start(make_board(str(path))).play(12)
    text = game_sgf(position)
    path.unlink()

    assert_same(parse_record(text).position, position)
    assert str(tmp_path) not in text


@pytest.mark.parametrize("separator", ["(;SZ[5];B[{}])", "https://hexworld.org/board/#5,{}\n"])
def test_a_game_is_picked_from_a_collection_by_number(separator):
    text = "".join(map(separator.format, ["a1", "b2"]))

    assert stones(parse_record(text, game=2))[BLACK] == {"b2"}
    with pytest.raises(YtrainError, match="no game 3: the record holds 2"):
        parse_record(text, game=3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "\r\n(;GM[11]SZ[5]PB[Ren\\\r\née]\r\n\r\n;B[a2]\r\n;W[c3])\r\n"
    (tmp_path / "a.sgf").write_bytes(text.encode(encoding))
    record = read_record(tmp_path / "a.sgf")

    assert (record.black, stones(record)) == ("Renée", [{"a2"}, {"c3"}])


@pytest.mark.parametrize(("name", "declared", "saved"), CHARSETS)
def test_a_name_keeps_its_letters_in_any_common_character_set(tmp_path, name, declared, saved):
    (tmp_path / "a.sgf").write_bytes(f"(;CA[{declared}]PB[{name}]SZ[5])".encode(saved))
    record = read_record(tmp_path / "a.sgf")

    assert (record.black, record.board.name) == (name, "hex:5")


def test_an_address_is_never_fetched():
    with pytest.raises(YtrainError, match="not a hexworld link"):
        read_record("https://example.invalid/game.sgf")


@settings(max_examples=400)
@given(
    text=st.sampled_from([case[0] for case in READ.values() if len(case[0]) < 200]),
    at=st.integers(0, 60),
    cut=st.integers(0, 3),
    insert=st.text("()[];\\:,#%BWAEZ abs019\n\x00é²", max_size=3),
)
def test_a_damaged_record_is_read_or_refused_in_one_line(text, at, cut, insert):
    at %= len(text)
    try:
        position = parse_record(text[:at] + insert + text[at + cut :]).position
    except YtrainError as error:
        assert str(error).isprintable()
    else:
        assert_same(parse_record(game_sgf(position)).position, position)


@pytest.mark.parametrize(("comment", "saved"), COMMENTS)
def test_no_encoding_of_a_comment_swallows_a_move(tmp_path, comment, saved):
    (tmp_path / "a.sgf").write_bytes(f"(;SZ[5];B[a1]C[{comment}];W[b1]C[{comment}])".encode(saved))

    assert stones(read_record(tmp_path / "a.sgf")) == [{"a1"}, {"b1"}]


@pytest.mark.parametrize("root", ["FF[4]", ""])
@pytest.mark.parametrize("bad", ["SZ[5];B[z9])", "SZ[5];B;W[a1])", "SZ[5];Ba1])"])
def test_a_bad_game_blocks_no_later_one(root, bad):
    text = f"(;{root}{bad}\n(;{root}SZ[5];B[c3])"

    assert stones(parse_record(text, game=2)) == [{"c3"}, set()]
    with pytest.raises(YtrainError):
        parse_record(text)


def test_a_game_that_was_cut_short_does_not_swallow_the_next():
    assert stones(parse_record("(;FF[4]SZ[5];B[a\n(;FF[4]SZ[5];B[c3])", game=2))[BLACK] == {"c3"}


def test_a_collection_of_any_size_is_streamed(tmp_path):
    with (tmp_path / "many.sgf").open("w") as file:
        file.writelines(f"(;FF[4]SZ[5]C[{'x' * 100_000}];B[a{1 + n % 5}])\n" for n in range(1603))
    tracemalloc.start()

    record = read_record(tmp_path / "many.sgf", game=1603)

    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert stones(record)[BLACK] == {"a3"} and peak < 80e6  # half of the file


def test_moves_can_be_given_in_place_of_a_file():
    assert stones(read_record("1. c3 b2", make_board("hex:5"))) == [{"c3"}, {"b2"}]


def test_the_awkward_public_records_give_their_expected_stones(public_data):
    folder = public_data / "awkward-records"
    for file, expected in json.loads((folder / "expected.json").read_text()).items():
        options = dict(option.split("=") for option in expected["options"])
        board = make_board(options["board"]) if "board" in options else None

        record = read_record(folder / file, board, int(options.get("game", 1)))

        assert stones(record) == [set(expected["black"]), set(expected["white"])], file
        assert record.board.name == expected["board"]

"""The page's reader and writer against the library's."""

import json

import numpy as np
from record_cases import CHARSETS, COMMENTS, READ, REFUSED, RESULTS
from sample_boards import random_game, stacked, wheel
from typescript import run_typescript

from ytrain.boards import board_from_json, board_to_json, make_board
from ytrain.errors import YtrainError
from ytrain.records import game_sgf, parse_record, read_record
from ytrain.records.reader import stored_games
from ytrain.rules import BLACK, WHITE, Position

# Reads each input, then gives the position at its end and the page's own SGF of it.
PAGE = """
import { makeBoard } from "@/boards";
import { YtrainError } from "@/errors";
import { readRecord, writeSgf } from "@/records";
import { decode } from "@/records/decode";
import { placesStone, replay } from "@/rules";

export default (inputs: [string | number[], string | null][]) =>
  inputs.map(([input, board]) => {
    try {
      const content = typeof input === "string" ? input : decode(Uint8Array.from(input));
      const record = readRecord(content, board ? makeBoard(board) : undefined);
      const { stones, toMove, moves, pie } = replay(record.start, record.moves).at(-1);
      // Python's position has only the moves since the last pass or swap of sides.
      const cut = moves.findLastIndex((move) => !placesStone(move)) + 1;
      return { state: [stones, toMove, moves.slice(cut), pie && !cut], sgf: writeSgf(record) };
    } catch (error) {
      if (error instanceof YtrainError) return { error: error.message };
      throw error;
    }
  });
"""


def state(position):
    return [position.stones.tolist(), position.to_move, list(position.moves), position.pie]


def assert_agrees(answer, record):
    again = parse_record(answer["sgf"])

    assert answer["state"] == state(again.position) == state(record.position)
    assert (again.board.digest, again.board.arcs) == (record.board.digest, record.board.arcs)
    for field in ("black", "white", "winner", "ending"):
        assert getattr(again, field) == getattr(record, field)


def compare(cases):
    """Both read each case alike, or both refuse it. Returns the page's refusals."""
    refusals = []
    for (text, board), answer in zip(cases, run_typescript(PAGE, cases), strict=True):
        try:
            record = parse_record(text, board and make_board(board))
        except YtrainError:
            assert "error" in answer, text[:200]
            refusals.append(answer["error"])
        else:
            assert "error" not in answer, text[:200]
            assert_agrees(answer, record)
    return refusals


def test_games_round_trip_between_python_and_the_page():
    names = ["triangle:6", "triangle:30", "bent:5", "hex:6", "hex:4x7", "mudcrack:40:9"]
    files = [wheel(12), stacked(25, 1), board_to_json(make_board("mudcrack:20:1"))]
    texts, white = [], "<b>é B[2"
    for board in [*map(make_board, names), *map(board_from_json, files)]:
        starts = [None] * 4 + [Position.setup(board, [0], [1, 2], WHITE)]
        for seed, start in enumerate(starts):
            position = random_game(board, seed, start)
            texts.append(game_sgf(position, black="a]\\ é", white=white, winner=1, ending="resign"))

    assert compare([(text, None) for text in texts]) == []


def test_the_page_reads_every_quirk_and_refuses_with_the_same_causes():
    good = [case[:2] for case in READ.values()] + [(case[0], None) for case in RESULTS]
    refusals = compare(good + [case[:2] for case in REFUSED.values()])

    for message, (_, _, cause) in zip(refusals, REFUSED.values(), strict=True):
        assert cause in message


def test_the_page_and_python_agree_on_damaged_records_and_boards():
    rng, cases = np.random.default_rng(0), []
    texts = [case[0] for case in READ.values() if len(case[0]) < 200]
    for _ in range(1000):
        text = texts[rng.integers(len(texts))]
        at, insert = rng.integers(len(text)), rng.choice(list("()[];\\:,#BWAZ abs019\n"))
        cases.append((text[:at] + insert + text[at + rng.integers(3) :], None))
    for _ in range(300):
        data = json.loads(json.dumps(board_to_json(make_board("bent:3"))))
        rows, (a, c, d) = data["neighbours"], rng.choice(9, 3, replace=False).tolist()
        rows[rows[a].pop(rng.integers(len(rows[a])))].remove(a)
        rows[c], rows[d] = [*rows[c], d], [*rows[d], c]
        cases.append(("(;GM[y]YD[" + json.dumps(data).replace("]", "\\]") + "])", None))

    assert 500 < len(compare(cases)) < 1200


def test_the_page_reads_a_file_however_it_was_saved():
    text = "\r\n(;SZ[5]PB[Renée]\r\n;B[a2])"
    encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    files = [(text, encoding) for encoding in encodings]
    files += [(f"(;CA[{declared}]PB[{name}]SZ[5])", saved) for name, declared, saved in CHARSETS]
    answers = run_typescript(PAGE, [(list(text.encode(saved)), None) for text, saved in files])

    for answer, (text, _) in zip(answers, files, strict=True):
        assert_agrees(answer, parse_record(text))


def test_the_page_reads_the_public_records(public_data):
    paths = [path for path in public_data.glob("*/*.*sgf") if "awkward" not in path.parent.name]
    answers = run_typescript(PAGE, [(list(path.read_bytes()), None) for path in paths])

    assert paths
    for path, answer in zip(paths, answers, strict=True):
        assert_agrees(answer, read_record(path))


def test_no_encoding_of_a_comment_costs_the_page_a_move():
    files = [f"(;SZ[5];B[a1]C[{text}];W[b1]C[{text}])".encode(saved) for text, saved in COMMENTS]

    answers = run_typescript(PAGE, [(list(file), None) for file in files])

    assert [answer["state"][2] for answer in answers] == [[0, 1]] * len(files)


def test_the_page_reads_the_first_game_of_each_awkward_record(public_data):
    folder, cases = public_data / "awkward-records", []
    for file, expected in json.loads((folder / "expected.json").read_text()).items():
        cases.append((folder / file, dict(o.split("=") for o in expected["options"]).get("board")))

    answers = run_typescript(PAGE, [(list(path.read_bytes()), board) for path, board in cases])

    for (path, board), answer in zip(cases, answers, strict=True):
        assert_agrees(answer, read_record(path, board and make_board(board)))


def test_the_page_finds_the_same_games_in_a_collection(tmp_path):
    source = """
    import { storedGames } from "@/records";
    export default (texts) => texts.map((text) => [...storedGames(text)].map((game) => {
      try { return game().moves } catch { return null }
    }));
    """
    good, bare = "(;FF[4]PB[a]]PW[b;]]SZ[5];W[bb];B[cc])", "(;SZ[5];B[c1])"
    spoilt = ["(;FF[4]SZ[5];B[a1]", "(;SZ[5];B[a1];W[a1])", "(;SZ[5];B;W[a1])", "(;FF[4]C[open"]
    texts = [f"{good}\n{bad}\n{good} :-) {good}" for bad in spoilt]
    # With no FF[] to mark the next game, a smiley or that game would close what was left open.
    texts += [f"{bare}\n{bad}\n{bare} and {bare}" for bad in spoilt[:3]]
    texts.append("\n".join(f"http://trmph.com/hex/board#5,{m} b" for m in ("a1b2", "a1a1", "c3")))

    def moves_of(game):
        try:
            return list(game().position.moves)
        except YtrainError:
            return None

    for text, games in zip(texts, run_typescript(source, texts), strict=True):
        (tmp_path / "games").write_text(text)
        assert games == list(map(moves_of, stored_games(tmp_path / "games"))), text
        assert None in games and any(games)


def test_the_page_tells_a_game_on_each_line_from_one_game_on_several():
    source = """
    import { makeBoard } from "@/boards";
    import { storedGames } from "@/records";
    const board = makeBoard("hex:3");
    export default (texts) => texts.map((text) => [...storedGames(text, board)].map((game) => {
      const { moves, result } = game(board);
      return [moves.map((move) => board.cellNames[move]).join(" "), result?.winner ?? null];
    }));
    """
    two = [["a1 b1 a2 b2 a3", BLACK], ["c3 a2 c1 b2 a1 c2", WHITE]]
    expected = {
        "a1 b1 a2 b2 a3\n\nc3 a2 c1 b2 a1 c2\n": two,
        "b a1,w b1,b a2,w b2,b a3,B\r\nb c3,w a2,b c1,w b2,b a1,w c2,W\r\n": two,
        "1. a1 b1 2. a2 b2 3. a3 black\n1. c3 a2 2. c1 b2 3. a1 c2 white": two,
        "a1 b1 a2\nb1 a1 c3": [["a1 b1 a2", None], ["b1 a1 c3", None]],
        "a1 b1 W\nc1 c2 B": [["a1 b1", WHITE], ["c1 c2", BLACK]],
        "1. a1 b1\n2. a2 b2\n3. a3\n": two[:1],
    }

    assert run_typescript(source, list(expected)) == list(expected.values())
    assert compare([(text, "hex:3") for text in [*expected, "b a1,W b2,w c3,B"]]) == []

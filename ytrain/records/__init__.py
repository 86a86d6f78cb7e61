"""This package reads and writes game records.

It reads SGF, including the dialect of the website Little Golem, as well as links to online boards
and lists of moves. It writes SGF.
"""

from ytrain.records.reader import parse_record, read_record
from ytrain.records.record import Move, Record
from ytrain.records.sgf_writer import game_sgf

__all__ = ["Move", "Record", "game_sgf", "parse_record", "read_record"]

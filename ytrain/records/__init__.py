"""This package handles game records: SGF, Little Golem's dialect of it, links and move lists."""

from ytrain.records.reader import parse_record, read_record
from ytrain.records.record import Move, Record
from ytrain.records.sgf_writer import game_sgf

__all__ = ["Move", "Record", "game_sgf", "parse_record", "read_record"]

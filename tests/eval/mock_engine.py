"""A GTP engine that takes the first free cell: mock_engine.py FAMILY HABIT LOG.

It shows its HABIT once, at the first chance. LOG gets its process id and each command.
"""

import os
import sys
import time
from pathlib import Path

family, habit, log = sys.argv[1], sys.argv[2], Path(sys.argv[3])
cells, taken, may_swap = [], [], False


def note(text):
    with log.open("a") as file:
        file.write(f"{text}\n")


def genmove():
    if may_swap and len(taken) == 1:
        return "= swap-pieces"
    move = next(cell for cell in cells if cell not in taken)
    if "habit" not in log.read_text().split():
        note("habit")
        if habit == "crash":
            sys.exit("out of cheese")
        elif habit == "hang":
            time.sleep(600)
        elif habit == "chatter":
            print("thinking...\n")
        while habit == "flood":
            print("thinking...")
        replies = {
            "taken": f"= {taken[0]}",
            "junk": "= z99",
            "refuse": "? no",
            "resign": "= resign",
        }
        if habit in replies:
            return replies[habit]
    taken.append(move)
    return f"= {move.upper()}"


note(f"pid {os.getpid()}")
for line in sys.stdin:
    note(line.strip())
    command, *words = line.split()
    reply = "="
    if command == "boardsize":
        side = int(words[0])
        places = [(x, y) for y in range(side) for x in range(side)]
        cells = [f"{chr(97 + x)}{y + 1}" for x, y in places if family == "hex" or x + y < side]
    elif command == "clear_board":
        taken.clear()
    elif command == "pie":
        may_swap = words == ["1"]
    elif command == "play":
        reply = "=" if words[1] in cells and words[1] not in taken else "? illegal move"
        taken.append(words[1])
    elif command == "genmove":
        reply = genmove()
    print(reply, end="\r\n\r\n", flush=True)
    if command == "quit":
        break

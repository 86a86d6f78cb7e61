"""This package is the exact solver. docs/solving.md proves the rules that it relies on.

proof_numbers.py implements a proof-number search, table.py stores its positions, and prover.py runs
it on several threads. Before a new position is searched, leaves.py tries to decide it or to narrow
down its moves. For that it uses connections.py, which finds the joins that a player can force, and
inferior.py, which finds the cells that are not worth playing.

Every proof has a carrier, which is the set of empty cells that it needs: the winner would still win
if the loser were given all the other empty cells.
"""

"""This package is the exact solver. docs/solving.md proves the rules that it relies on.

`prover` runs the proof-number search of `proof_numbers` over the positions in `table`. Before a new
position is searched, `leaves` tries to decide it or to narrow down its moves, by the virtual
connections of `connections` and the dead and captured cells of `inferior`.

Every proof has a carrier, which is the set of empty cells that it needs: the winner would still win
if the loser were given all the other empty cells.
"""

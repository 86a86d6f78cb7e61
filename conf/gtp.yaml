model: ginny            # ginny, a run directory or a .safetensors file
board: triangle:9       # `boardsize` keeps this family, so start with board=hex:11 for Hex
sims: null              # simulations for a move; null is 1,024, or no limit when time is limited
seconds: null           # the most time for a move
swap: true              # play under the pie rule
swap_moves_stone: true  # false for the original HexGui on Hex, whose swap-pieces means swap-sides
cells: ytrain           # or the cell names of hexgui's Y board, or of gogui (which turns swap off)
seed: null              # fixes Mudcrack boards and the choice of an opening
plugins: []             # files or modules that register networks, features or boards
json: false             # for scripts: print all the replies at the end, as one JSON result

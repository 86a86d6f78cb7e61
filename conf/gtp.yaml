model: ginny            # the model: ginny, a run directory or a .safetensors file
board: triangle:9       # the board; `boardsize` keeps its family, so use board=hex:11 for Hex
sims: null              # the simulations for a move; null is 1,024, or no limit if time is limited
seconds: null           # the time limit for a move, in seconds
swap: true              # whether to play under the pie rule
swap_moves_stone: true  # whether swap-pieces moves a Hex stone; false suits the original HexGui
cells: ytrain           # the cell names: ytrain, hexgui (for its Y board) or gogui (turns swap off)
seed: null              # the seed of Mudcrack boards and of the choice of a first move
plugins: []             # files or modules that register networks, features or boards
json: false             # whether to print all the replies at the end as JSON, for scripts

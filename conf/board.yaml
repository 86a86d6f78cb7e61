# The board: triangle:9, bent:9, hex:11, hex:7x9, mudcrack:120, mudcrack:120:7, or a JSON file.
board: bent:9
# The file to write. It ends in .json, or in .svg or .pdf for a sheet to print.
out: board.svg
# The sheet's size: a4 or letter.
paper: a4
# Print each cell's name on the sheet.
labels: false
# Print one JSON result.
json: false
# The seed that picks a Mudcrack board whose name has none.
seed: null
# Files or modules that register networks, features or boards.
plugins: []

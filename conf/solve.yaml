board: null       # the board, such as triangle:7, bent:5, hex:6, mudcrack:40:7 or a JSON file
black: []         # Black's stones, as in [c3,d2]
white: []         # White's stones
to_move: null     # black or white; null follows the record, or is White if Black has more stones
file: null        # a record, link or list of moves whose last position is solved
game: 1           # the game's number in a file that holds several
moves: one        # how many winning moves to find: one or all
seconds: null     # the time limit, after which the command reports what it has proven
memory: 2048      # the table's size in MB, 1 to 65,536; when full, it forgets the cheapest results
threads: null     # the number of search threads; null is one for each core
checkpoint: null  # the file that saves the work; null is a cache file, deleted when the proof ends
model: ginny      # the model that orders the moves, which affects speed but never the result
seed: 0           # the seed that picks a Mudcrack board whose name has none
plugins: []       # files or modules that register networks, features or boards
json: false       # whether to print the result as JSON

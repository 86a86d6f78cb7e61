board: null       # triangle:7, bent:5, hex:6, mudcrack:40:7 or a JSON file
black: []         # Black's stones, as in [c3,d2]
white: []         # White's stones
to_move: null     # black or white; null is White if Black has more stones, or as the record says
file: null        # or a record, link or list of moves, whose last position is solved
game: 1           # of a file that holds several
moves: one        # one winning move, or all
seconds: null     # stop after this long, and say what was proven
memory: 2048      # megabytes for positions, from 1 to 65,536; when full, the cheapest are forgotten
threads: null     # null is one for each core
checkpoint: null  # the file that keeps the work; null is one in the cache folder, until it is finished
model: ginny      # orders the search, and never decides the result
seed: 0           # picks the Mudcrack board when its name has no seed
plugins: []       # files or modules that register networks, features or boards
json: false       # print one JSON result

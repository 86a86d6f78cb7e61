"""These are the limits of online play. docs/online.md states them for users."""

MESSAGE_BYTES = 256 * 1024  # This is enough for a board file of the largest size.
FRAME_BYTES = 4 * MESSAGE_BYTES  # A larger message is not even read, and its connection closes.
MESSAGES_A_SECOND = 50
MESSAGE_BURST = 200
UNSENT_MESSAGES = 1000  # A client that falls this far behind is dropped, but can reconnect.

# These limits apply when the server evaluates a model that the page cannot run itself.
EVALUATED_POSITIONS = 64  # the most positions in one request
# This limits a request's positions times the board's cells times the largest number of neighbours
# that any cell has.
EVALUATED_SLOTS = 65_536
WAITING_EVALUATIONS = 32

NAME_CHARACTERS = 40
CLOCK_MINUTES = 180
CLOCK_INCREMENT = 180

OPEN_GAMES = 2000
OPEN_GAMES_PER_ADDRESS = 100
CONNECTIONS = 5000
CONNECTIONS_PER_ADDRESS = 200
WATCHERS = 200
OFFERS = 200

# These limits say how long a game is kept after its last change. Times are in seconds.
DAY = 86400
KEEP_ABANDONED_OFFER = 60  # This is long enough for the offer's owner to reload the page.
KEEP_WAITING = 2 * DAY
KEEP_STARTED = 30 * DAY
FINISHED_GAMES = 20_000  # Beyond this many finished games, the oldest are deleted early.
ABANDONED = DAY  # A full server may delete a game that no player has visited for this long.

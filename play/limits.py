"""The limits of online play. docs/online.md states them for users."""

MESSAGE_BYTES = 256 * 1024  # a file board of the largest size fits
FRAME_BYTES = 4 * MESSAGE_BYTES  # past this, a message is not even read: its connection closes
MESSAGES_A_SECOND = 50
MESSAGE_BURST = 200
UNSENT_MESSAGES = 1000  # a client that falls this far behind is dropped, and can come back

# Of evaluating a model that the page cannot run itself.
EVALUATED_POSITIONS = 64  # in one request
EVALUATED_SLOTS = 65_536  # positions, times cells, times the most neighbours that a cell has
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

# How long a game is kept after its last change, in seconds.
DAY = 86400
KEEP_ABANDONED_OFFER = 60  # time enough for its owner to reload the page
KEEP_WAITING = 2 * DAY
KEEP_STARTED = 30 * DAY
FINISHED_GAMES = 20_000  # past this many, the oldest go early
ABANDONED = DAY  # with no player at it for this long, a game gives way on a full server

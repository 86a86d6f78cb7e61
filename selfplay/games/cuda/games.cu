// These kernels play whole games, as games/actor.py and games/openings.py do, with one block for
// each game. A game's `Record` lies in the host's memory: the host sets the game up there, and
// finds the moves and the targets there when it ends. After `begin`, the host launches `advance`,
// `features` and `network` in that order, several times over. Each pass through those three
// evaluates at most one position for each game, usually a new leaf of its search tree.

// A game runs at most this many simulations in one launch. Without a limit, the whole launch would
// wait for a game that meets a long run of leaves that need no evaluation.
constexpr int MOST_SIMULATIONS = 4;

// The kernels are compiled for several sizes of board. `queue` is the host's list of the games that
// use the size being launched, and `order` is the GPU's copy of that list.
#define ARGUMENTS \
  Game *games, Record *records, const Settings *settings, int *order, const int *queue

enum Phase { IDLE, OPENING, SEARCHING };

template <class Array>
INLINE void copy(Array &target, const Array &source) {
  for (int at = LANE; at < (int)sizeof(Array) / 16; at += 32)
    ((uint4 *)&target)[at] = ((const uint4 *)&source)[at];
}

// Copies the queue to the GPU, and starts each game that the host has newly set up.
KERNEL(32, 1) begin(ARGUMENTS) {
  const int number = queue[blockIdx.x];
  if (LANE == 0) order[blockIdx.x] = number;
  if (number == NONE || records[number].status != FRESH) return;
  Game &game = games[number];
  Record &record = records[number];
  copy(game.neighbours, record.neighbours), copy(game.sides, record.sides);
  once([&] {
    game.cells = record.cells, game.seed = record.seed, game.played_out = record.played_out;
    game.played = record.played, game.tries = record.tries;
    game.phase = OPENING, game.tried = 0, game.fairest = NONE, game.lean = INF, game.wanted = false;
    game.positions = game.visited_moves = 0, game.cheap = false, game.sizes[0] = game.sizes[1] = 0;
    record.status = PLAYING;
  });
}

// Makes a candidate opening, by placing `game.played` random stones in the search's root position.
// The same `attempt` gives the same stones.
INLINE void scatter(Game &game, Record &record, int attempt) {
  EACH_CELL
    game.root_stones[cell] = EMPTY;
  once([&] {
    Key draw = scramble(~game.seed + attempt);
    for (int count = 0; count < game.played;) {
      int cell = scramble(draw++) % game.cells;
      if (game.root_stones[cell] != EMPTY) continue;
      game.root_stones[cell] = count & 1, record.moves[count++] = cell;
    }
  });
  EACH_CELL
    game.stones[cell] = game.root_stones[cell];
}

// Asks the network to judge one more candidate opening, or starts the game from the most even one.
INLINE void choose_opening(Game &game, Record &record) {
  once([&] {
    if (!game.wanted) return;
    if (!game.over && fabsf(game.value) < game.lean)
      game.lean = fabsf(game.value), game.fairest = game.tried;
    if (++game.tried < game.tries) return;
    if (game.fairest == NONE)
      game.played--;  // every candidate was already won, so try again with one stone fewer
    else
      game.phase = SEARCHING;
  });
  scatter(game, record, game.phase == OPENING ? game.tried : game.fairest);
  once([&] { game.wanted = game.phase == OPENING, game.mover = game.played & 1; });
}

// Adds a row to the record for each move that the search tried. `SearchMemory::children` must hold
// the root's children.
INLINE void store_visits(Game &game, Record &record) {
  int count = game.visited_moves;
  EACH_CELL {
    const int child = shared<SearchMemory>().children[cell];
    const unsigned visited = __ballot_sync(ALL, child != NONE);
    if (child != NONE) {
      short *row = record.visits[count + __popc(visited & (1u << LANE) - 1)];
      const int visits = game.visits[game.half][child];
      const float value = fminf(fmaxf(-game.totals[game.half][child] / visits, -1), 1);
      row[0] = game.positions, row[1] = cell, row[2] = visits, row[3] = rintf(value * VALUE_LEVELS);
    }
    count += __popc(visited);
  }
  once([&] { game.visited_moves = count; });
}

// Records a search's training targets and plays its move. The game ends if the move is proven to
// win. Unless `game.played_out` is set, it also ends if both players' searches agree on the winner
// by more than `settings.decided`, the resign threshold.
INLINE void play(Game &game, Record &record, const Settings &settings, const Choice &choice,
                 const float (&policy)[WORDS]) {
  EACH_CELL
    if (cell < game.cells) {
      float level = rintf(-logf(fmaxf(policy[k], 1e-30f)) * LEVELS_PER_NAT);
      record.policies[game.positions * game.cells + cell] = fminf(fmaxf(level, 0), NO_POLICY);
    }
  store_visits(game, record);
  once([&] {
    const int mover = game.played & 1, index = game.positions++;
    const float low = fminf(choice.value, game.last_value),
                high = fmaxf(choice.value, game.last_value);
    const float agreement = index ? fminf(-low, high) : 0;
    const bool wins = game.decided[game.half][0] && choice.value > 0;
    record.values[index] = choice.value, record.move_values[index] = choice.move_value;
    record.cheap[index] = game.cheap, record.moves[game.played++] = choice.move;
    record.moves_made = ++game.moves_made;
    record.evaluations = game.evaluations, record.evaluated_cells = game.evaluated_cells;
    if (wins || (!game.played_out && agreement > settings.decided)) {
      record.played = game.played, record.positions = game.positions;
      record.visited_moves = game.visited_moves;
      record.status = FINISHED, game.phase = IDLE;
    }
    game.last_value = choice.value, game.cheap = agreement > settings.leaning;
    game.root_stones[choice.move] = mover, game.key ^= stone_key(mover, choice.move);
    game.half ^= 1, game.sizes[game.half] = 0;
  });
}

INLINE bool is_finite(const Game &game) {
  bool fine = fabsf(game.value) <= 1;
  EACH_CELL
    fine &= game.logits[cell] < INF;
  return __ballot_sync(ALL, fine) == ALL;
}

// Stores the evaluation that the game was waiting for, if any. It then continues the search until
// the game needs another evaluation or has run MOST_SIMULATIONS simulations.
KERNEL(32, 1) advance(ARGUMENTS) {
  const int number = order[blockIdx.x];
  if (number == NONE) return;
  Game &game = games[number];
  Record &record = records[number];
  if (game.wanted && !is_finite(game))
    once([&] { record.status = BROKEN, game.phase = IDLE, game.wanted = false; });
  if (game.phase == OPENING) choose_opening(game, record);
  if (game.phase != SEARCHING) return;
  if (game.wanted) {
    set_evaluation(game, game.sizes[game.half] - 1, game.logits, game.value, game.proof);
    once([&] { game.wanted = false; });
  }
  for (int count = 0; count < MOST_SIMULATIONS && game.phase == SEARCHING; count++) {
    Choice choice;
    float policy[WORDS];
    const Outcome outcome = simulate(game, *settings, choice, policy);
    if (outcome == ASKED) break;
    if (outcome == CHOSEN) play(game, record, *settings, choice, policy);
  }
}

KERNEL(FEATURE_THREADS, 1) features(ARGUMENTS) {
  const int number = order[blockIdx.x];
  if (number != NONE && games[number].wanted) compute_features(games[number]);
}

// Evaluates the leaf, unless `features` has already proved who wins it. The policy's logits are
// added to `logits`, where `features` has put 0 for each allowed move and -INF for the others.
KERNEL(NETWORK_THREADS, RESIDENT) network(ARGUMENTS) {
  if (order[blockIdx.x] == NONE) return;
  Game &game = games[order[blockIdx.x]];
  if (!game.wanted || game.proof) return;
  const float log_odds = forward(game, *settings, read_graph(game), NoTape());
  for (int cell = threadIdx.x; cell < CELLS; cell += NETWORK_THREADS)
    game.logits[cell] += shared<NetworkMemory>().outputs[POLICY][cell];
  if (threadIdx.x == 0)
    game.value = tanhf(log_odds / 2), game.evaluations++, game.evaluated_cells += game.cells;
}

LAUNCH_WITH(begin, 32, 0)
LAUNCH_WITH(advance, 32, sizeof(SearchMemory))
LAUNCH_WITH(features, FEATURE_THREADS, sizeof(FeatureMemory))
LAUNCH_WITH(network, NETWORK_THREADS, sizeof(NetworkMemory))

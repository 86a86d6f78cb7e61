// This file implements Gumbel search with one warp for each game. ytrain/search/selfplay has the
// CPU version. A game has two trees: `game.half` is the index of the current move's tree, and the
// previous move's tree serves as a cache of evaluations. Node 0 is the root.

typedef unsigned long long Key;

struct SearchMemory {
  // These are the children of the node that was last passed to `improve`, indexed by move. A move
  // that has no child holds NONE.
  short children[CELLS];
};

// This holds the statistics of a node's moves. Each lane's arrays cover only its own cells.
struct Moves {
  // `improved` holds the prior's logits plus a bonus for each move's value. In `values`, an
  // unvisited move gets a blend of the node's own estimate and the values of the visited moves.
  float improved[WORDS], values[WORDS];
  int visits[WORDS], allowed, total, most;  // `total` and `most` are the sum and maximum of visits
};

// This is a search's result: the move, the position's value, and the move's value.
struct Choice {
  int move;
  float value, move_value;
};

// A call of `simulate` asks the network for a leaf, backs up a known value, or chooses the move.
enum Outcome { ASKED, KNOWN, CHOSEN };

// Runs `write` on one lane. The warp synchronises before and after, so that no other lane reads
// while it writes.
template <class Write>
INLINE void once(Write write) {
  __syncwarp();
  if (LANE == 0) write();
  __syncwarp();
}

// Hashes 64 bits with SplitMix64's finaliser.
INLINE Key scramble(Key x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9ull;
  x = (x ^ x >> 27) * 0x94D049BB133111EBull;
  return x ^ x >> 31;
}

// Returns a stone's Zobrist key. A node's key is the XOR of the keys of the moves that led to it.
INLINE Key stone_key(int mover, int move) { return scramble(1 + mover + 2 * move); }

// Returns a cell's Gumbel noise, which stays the same throughout the search for one move.
INLINE float gumbel(const Game &game, int cell) {
  float uniform = ((scramble(game.seed + (game.played << 16) + cell) >> 41) + 0.5f) / (1 << 23);
  return -logf(-logf(uniform));
}

// Returns the cell with the highest score in the warp, and the lowest such cell in a tie.
INLINE int best_cell(const float (&scores)[WORDS]) {
  float top = -INF;
  int best = CELLS;
  EACH_CELL
    top = fmaxf(top, scores[k]);
  top = warp_max(top);
  EACH_CELL
    if (scores[k] == top) best = min(best, cell);
  return __reduce_min_sync(ALL, best);
}

// Replaces the logits with their softmax.
INLINE void to_policy(float (&logits)[WORDS]) {
  float top = -INF, total = 0;
  EACH_CELL
    top = fmaxf(top, logits[k]);
  top = warp_max(top);
  EACH_CELL
    total += logits[k] = expf(logits[k] - top);
  total = warp_sum(total);
  EACH_CELL
    logits[k] /= total;
}

// Gathers a node's move statistics, and adds a bonus for each move's value to its logit, as
// `improve_logits` in gumbel.py does. It leaves the node's children in shared memory.
INLINE Moves improve(const Game &game, const Settings &settings, int node) {
  short *children = shared<SearchMemory>().children;
  const int half = game.half;
  __syncwarp();
  EACH_CELL
    children[cell] = NONE;
  __syncwarp();
  for (int other = LANE; other < game.sizes[half]; other += 32)
    if (game.parents[half][other] == node) children[game.moves[half][other]] = other;
  __syncwarp();

  Moves moves = {};
  float top = -INF, low = INF, high = -INF, weighted = 0, mass = 0;
  EACH_CELL {
    moves.improved[k] = game.priors[half][node][cell];
    moves.allowed += moves.improved[k] > -INF;
    if (children[cell] == NONE) continue;
    moves.visits[k] = game.visits[half][children[cell]];
    moves.values[k] = -game.totals[half][children[cell]] / moves.visits[k];
    moves.total += moves.visits[k], moves.most = max(moves.most, moves.visits[k]);
    top = fmaxf(top, moves.improved[k]);
    low = fminf(low, moves.values[k]), high = fmaxf(high, moves.values[k]);
  }
  moves.allowed = __reduce_add_sync(ALL, moves.allowed);
  moves.total = __reduce_add_sync(ALL, moves.total);
  moves.most = __reduce_max_sync(ALL, moves.most);
  float mixed = game.estimates[half][node];
  if (moves.total) {
    top = warp_max(top);
    EACH_CELL
      if (moves.visits[k]) {
        float prior = expf(moves.improved[k] - top);
        weighted += prior * moves.values[k], mass += prior;
      }
    weighted = warp_sum(weighted), mass = warp_sum(mass);
    mixed = (mixed + moves.total * weighted / mass) / (moves.total + 1);
  }
  low = fminf(-warp_max(-low), mixed), high = fmaxf(warp_max(high), mixed);
  float range = fmaxf(fmaxf(high - low, settings.least_spread), 1e-8f);
  float scale = (VISIT_OFFSET + moves.most) * settings.value_scale / range;
  EACH_CELL {
    if (!moves.visits[k]) moves.values[k] = mixed;
    moves.improved[k] += scale * (moves.values[k] - low);
  }
  return moves;
}

// Looks up the next simulation in the schedule of sequential halving, and returns a visit count.
// The simulation must begin with a root move that has had exactly that many visits. Returns NONE if
// no simulation is left.
INLINE int next_level(const Game &game, const Settings &settings, int allowed) {
  int done = game.visits[game.half][0] - 1;
  int budget = game.decided[game.half][0] ? 0 : allowed == 1 ? 1 : NODES;
  return done < budget ? settings.schedules[game.cheap][min(allowed, CANDIDATES)][done] : NONE;
}

// Adds a visit and the node's value to the node and its ancestors, negating the value at each step.
INLINE void back_up(Game &game, int node) {
  once([&] {
    const int half = game.half;
    for (float value = game.estimates[half][node]; node != NONE; value = -value) {
      game.visits[half][node]++, game.totals[half][node] += value;
      node = game.parents[half][node];
    }
  });
}

INLINE void set_evaluation(Game &game, int node, const float *logits, float value, bool decided) {
  EACH_CELL
    game.priors[game.half][node][cell] = logits[cell];
  once([&] { game.estimates[game.half][node] = value, game.decided[game.half][node] = decided; });
  back_up(game, node);
}

// Adds a leaf. It needs the network unless either tree has already evaluated the same position.
INLINE Outcome attach(Game &game, int parent, int move, Key key, int mover) {
  const int half = game.half, node = game.sizes[half];
  int known = NONE;
  EACH(tree, 2)
    for (int other = LANE; other < game.sizes[tree]; other += 32) {
      if (game.keys[tree][other] == key) known = 2 * other + tree;
    }
  known = __reduce_max_sync(ALL, known);
  once([&] {
    game.keys[half][node] = key, game.parents[half][node] = parent, game.moves[half][node] = move;
    game.visits[half][node] = 0, game.totals[half][node] = 0, game.sizes[half]++;
    game.mover = mover, game.wanted = known == NONE;
  });
  if (known == NONE) return ASKED;
  const int tree = known & 1, other = known >> 1;
  set_evaluation(game, node, game.priors[tree][other], game.estimates[tree][other],
                 game.decided[tree][other]);
  return KNOWN;
}

// Runs one simulation. If the search has used up its simulations, this sets `choice` and the
// improved `policy` instead.
INLINE Outcome simulate(Game &game, const Settings &settings, Choice &choice,
                        float (&policy)[WORDS]) {
  int mover = game.played & 1, parent = NONE, move = NONE, node = game.sizes[game.half] ? 0 : NONE;
  Key key = game.key;
  EACH_CELL
    game.stones[cell] = game.root_stones[cell];
  while (node != NONE && (node == 0 || !game.decided[game.half][node])) {
    const Moves moves = improve(game, settings, node);
    const int level = node ? 0 : next_level(game, settings, moves.allowed);
    float scores[WORDS];
    EACH_CELL
      policy[k] = moves.improved[k];
    if (node || level == NONE) to_policy(policy);
    EACH_CELL {
      if (node)
        scores[k] = policy[k] > 0 ? policy[k] - moves.visits[k] / (moves.total + 1.f) : -INF;
      else if (moves.visits[k] == (level == NONE ? moves.most : level))
        scores[k] = moves.improved[k] + gumbel(game, cell);
      else
        scores[k] = -INF;
    }
    move = best_cell(scores);
    if (level == NONE) {
      float value = 0, move_value = 0;
      EACH_CELL
        value += policy[k] * moves.values[k], move_value += (cell == move) * moves.values[k];
      choice = {move, warp_sum(value), warp_sum(move_value)};
      return CHOSEN;
    }
    if (LANE == (move & 31)) game.stones[move] = mover;
    key ^= stone_key(mover, move);
    parent = node, node = shared<SearchMemory>().children[move], mover ^= 1;
  }
  if (node == NONE) return attach(game, parent, move, key, mover);
  back_up(game, node);
  return KNOWN;
}

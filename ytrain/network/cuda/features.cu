// This file computes a position's five built-in feature sets, as ytrain/features does. It also
// finds immediate wins and threats, as `evaluate` in evaluator.py does. docs/export.md defines the
// features. There are four warps, two for each player. One of the two works on the board's own
// graph, and the other on the graph with bridges, in which two cells also count as neighbours if
// they have two empty neighbours in common. A `Leaf` holds the position and the results.

constexpr int FEATURE_THREADS = 128;
constexpr int GROUPS_AT = 9, DISTANCE_AT = 18, TWO_DISTANCE_AT = 29;
constexpr int BRIDGES_AT = 40, TEMPLATES_AT = 59;

typedef unsigned Set[WORDS];  // a bit for each cell
typedef Set Links[WORDS];     // the cells that are linked to each of the lane's cells

struct FeatureMemory {
  Set links[2][CELLS];  // each player's links; at first, links[0] holds the board's own
  int needs[2][2][2];   // the stones that a win needs, by [bridged][two-distance][player]
  unsigned char reach[2][CELLS];
  bool useless[2][CELLS];
};

INLINE int stone_at(const Leaf &leaf, int cell) {
  return cell < leaf.cells ? leaf.stones[cell] : NONE;
}

// Return the first column of a set of distance features. `bridged` selects the graph with bridges,
// and `two` selects two-distance, which `spread` computes with TWO.
INLINE int measures_at(bool bridged, bool two) {
  return bridged ? (two ? TEMPLATES_AT : BRIDGES_AT + 8) : (two ? TWO_DISTANCE_AT : DISTANCE_AT);
}

// Add to `links` and `sides` all that a cell reaches through two different empty neighbours.
INLINE void bridge(const Leaf &leaf, int colour, int cell, Set &links, int &sides) {
  Set one_way = {};
  int one_side = 0;
  for (int slot = 0; slot < SLOTS; slot++) {
    int other = leaf.neighbours[cell][slot];
    if (other < 0) break;
    if (leaf.stones[other] != EMPTY) continue;
    EACH(w, WORDS) {
      unsigned beyond = shared<FeatureMemory>().links[0][other][w];
      links[w] |= one_way[w] & beyond;
      one_way[w] |= beyond;
    }
    sides |= one_side & leaf.sides[colour][other];
    one_side |= leaf.sides[colour][other];
  }
}

// Contract the colour's groups, so that the empty cells around each group become linked.
//
// `reach` comes in as each cell's own sides, and gains the sides of the groups that the cell
// belongs to or touches. `touching` counts the groups around each empty cell. With `label`, each
// stone's entry in `leaf.groups` is set to the lowest cell of its group.
INLINE void contract(Leaf &leaf, int colour, bool label, Links &links, int (&reach)[WORDS],
                     int (&touching)[WORDS]) {
  Set empty, unseen;
  EACH_CELL {
    empty[k] = __ballot_sync(ALL, stone_at(leaf, cell) == EMPTY);
    unseen[k] = __ballot_sync(ALL, stone_at(leaf, cell) == colour);
  }
  while (true) {
    int first = NONE, sides = 0;
    EACH(w, WORDS)
      if (first == NONE && unseen[w]) first = 32 * w + __ffs(unseen[w]) - 1;
    if (first == NONE) break;
    Set group, around;
    EACH(w, WORDS) group[w] = (unsigned)(first >> 5 == w) << (first & 31);
    for (unsigned grown = 1; grown;) {
      grown = 0;
      EACH_CELL {
        unsigned touch = 0;
        EACH(w, WORDS) touch |= links[k][w] & group[w];
        around[k] = __ballot_sync(ALL, touch != 0);
        grown |= around[k] & unseen[k] & ~group[k];
        group[k] |= around[k] & unseen[k];
      }
    }
    EACH_CELL
      if (group[k] >> LANE & 1) sides |= reach[k];
    sides = __reduce_or_sync(ALL, sides);
    EACH_CELL {
      unseen[k] &= ~group[k];
      if (group[k] >> LANE & 1) {
        reach[k] = sides;
        if (label) leaf.groups[cell] = first;
      }
      if ((around[k] & empty[k]) >> LANE & 1) {
        reach[k] |= sides;
        touching[k]++;
        EACH(w, WORDS) links[k][w] |= around[w] & empty[w];
      }
    }
  }
  EACH_CELL {
    EACH(w, WORDS) links[k][w] &= empty[k] >> LANE & 1 ? empty[w] : 0;
    if (stone_at(leaf, cell) == 1 - colour) reach[k] = 0;
  }
}

// Run a breadth-first search. `distance` comes in as the level at which each cell is seeded, or
// FAR. With TWO, a cell's distance is 1 more than the second smallest distance among its linked
// cells, since the opponent would block the best of them.
template <bool TWO>
INLINE void spread(const Links &links, int (&distance)[WORDS]) {
  int level = FAR, last = 0;
  EACH_CELL
    if (distance[k] < FAR) level = min(level, distance[k]), last = max(last, distance[k]);
  level = __reduce_min_sync(ALL, level), last = __reduce_max_sync(ALL, last);
  for (Set seen = {}; level < FAR; level++) {
    EACH_CELL {
      unsigned found = 0;
      EACH(w, WORDS) {
        unsigned known = links[k][w] & seen[w];
        found = TWO ? found + __popc(known) : found | known;
      }
      if (found > TWO) distance[k] = min(distance[k], level);
    }
    unsigned growing = 0;
    EACH_CELL {
      unsigned front = __ballot_sync(ALL, distance[k] == level);
      seen[k] |= front, growing |= front;
    }
    if (!growing && level >= last) break;
  }
}

INLINE float closeness(int distance) { return distance < FAR ? 2.f / (distance + 1) : 0; }

// Write one player's five distance columns, from column `at`, and return the number of stones that
// a win needs.
template <bool TWO>
INLINE int measure(Leaf &leaf, const Links &links, const int (&reach)[WORDS], int at) {
  // Each entry of `to_sides` packs a cell's distances to the three sides, in a byte each.
  int to_sides[WORDS] = {}, through[WORDS], distance[WORDS], need = FAR;
  auto to_side = [&](int k, int side) { return to_sides[k] >> 8 * (side % 3) & 255; };
  for (int side = 0; side < 3; side++) {
    EACH_CELL
      distance[k] = stone_at(leaf, cell) == EMPTY && reach[k] >> side & 1 ? 1 : FAR;
    spread<TWO>(links, distance);
    EACH_CELL {
      to_sides[k] |= distance[k] << 8 * side, through[k] = FAR;
      leaf.features[at + side][cell] = closeness(distance[k]);
    }
  }
  for (int side = 0; side < 3; side++) {
    EACH_CELL
      distance[k] = min(to_side(k, side + 1) + to_side(k, side + 2) - 1, FAR);
    spread<TWO>(links, distance);
    EACH_CELL
      through[k] = min(through[k], distance[k] + to_side(k, side) - 1);
  }
  EACH_CELL
    need = min(need, through[k]);
  need = __reduce_min_sync(ALL, need);
  EACH_CELL {
    leaf.features[at + 3][cell] = closeness(through[k] < FAR ? through[k] - need + 1 : FAR);
    leaf.features[at + 4][cell] = closeness(need);
  }
  return need;
}

// Return whether an empty cell can never help a player. That is so if the cell does not win at
// once, the cells linked to it are all linked to each other, and each of them reaches every side
// that the cell reaches.
INLINE bool is_useless(const Set *links, const unsigned char *reach, int cell) {
  for (int outer = 0; outer < WORDS; outer++)
    for (unsigned bits = links[cell][outer]; bits; bits &= bits - 1) {
      int other = 32 * outer + __ffs(bits) - 1;
      unsigned missed = reach[cell] & ~reach[other];
      EACH(w, WORDS) missed |= links[cell][w] & ~links[other][w] & ~(w == outer ? bits & -bits : 0);
      if (missed) return false;
    }
  return reach[cell] != 7;
}

// Start each logit at 0, or at -INF where the move cannot be best. Also write whether the game
// is over, and the column that marks dead cells, which cannot affect who wins. `leaf.proof` gets 1
// if the mover can win at once, -1 if instead the opponent threatens two wins, and otherwise 0.
INLINE void apply_tactics(Leaf &leaf) {
  FeatureMemory &memory = shared<FeatureMemory>();
  int wins = 0, threats = 0, over = 0;
  EACH_CELL {
    bool empty = stone_at(leaf, cell) == EMPTY;
    bool own = memory.reach[0][cell] == 7, theirs = memory.reach[1][cell] == 7;
    wins |= __ballot_sync(ALL, empty && own);
    threats += __popc(__ballot_sync(ALL, empty && theirs));
    over |= __ballot_sync(ALL, !empty && (own || theirs));
  }
  EACH_CELL {
    bool dead = memory.useless[0][cell] || memory.useless[1][cell];
    bool allowed = wins || threats ? memory.reach[!wins][cell] == 7 : !dead;
    leaf.logits[cell] = stone_at(leaf, cell) == EMPTY && allowed ? 0 : -INF;
    leaf.features[GROUPS_AT + 8][cell] = dead;
  }
  if (LANE == 0) leaf.value = leaf.proof = wins ? 1 : -(threats > 1), leaf.over = over != 0;
}

INLINE void compute_features(Leaf &leaf) {
  FeatureMemory &memory = shared<FeatureMemory>();
  for (int cell = threadIdx.x; cell < CELLS; cell += FEATURE_THREADS) {
    EACH(w, WORDS) memory.links[0][cell][w] = 0;
    for (int slot = 0; slot < SLOTS && cell < leaf.cells; slot++) {
      int other = leaf.neighbours[cell][slot];
      if (other >= 0) memory.links[0][cell][other >> 5] |= 1u << (other & 31);
    }
    leaf.groups[cell] = cell;
    leaf.features[0][cell] = stone_at(leaf, cell) == EMPTY;
  }
  __syncthreads();

  const int bridged = WARP >> 1, player = WARP & 1, colour = leaf.mover ^ player;
  Links links;
  int reach[WORDS], touching[WORDS] = {};
  EACH_CELL {
    EACH(w, WORDS) links[k][w] = memory.links[0][cell][w];
    reach[k] = cell < leaf.cells ? leaf.sides[colour][cell] : 0;
    if (!bridged) {
      leaf.features[1 + 4 * player][cell] = stone_at(leaf, cell) == colour;
      EACH(side, 3) leaf.features[2 + 4 * player + side][cell] = reach[k] >> side & 1;
    } else if (cell < leaf.cells) {
      bridge(leaf, colour, cell, links[k], reach[k]);
    }
  }
  __syncthreads();

  contract(leaf, colour, !bridged, links, reach, touching);
  EACH_CELL {
    int at = (bridged ? BRIDGES_AT : GROUPS_AT) + 4 * player;
    EACH(side, 3) leaf.features[at + side][cell] = reach[k] >> side & 1;
    leaf.features[at + 3][cell] = touching[k] >= 2;
  }
  if (!bridged) {
    EACH_CELL {
      EACH(w, WORDS) memory.links[player][cell][w] = links[k][w];
      memory.reach[player][cell] = reach[k];
    }
    __syncwarp();
    for (int cell = LANE; cell < CELLS; cell += 32)
      memory.useless[player][cell] = stone_at(leaf, cell) == EMPTY &&
                                     is_useless(memory.links[player], memory.reach[player], cell);
  }
  int by_one = measure<false>(leaf, links, reach, measures_at(bridged, false) + 5 * player);
  int by_two = measure<true>(leaf, links, reach, measures_at(bridged, true) + 5 * player);
  if (LANE == 0)
    memory.needs[bridged][0][player] = by_one, memory.needs[bridged][1][player] = by_two;
  __syncthreads();

  const int two = WARP & 1;
  float lead = memory.needs[bridged][two][1] - memory.needs[bridged][two][0];
  EACH_CELL
    leaf.features[measures_at(bridged, two) + 10][cell] = lead / (fabsf(lead) + 2);
  if (WARP == 0) apply_tactics(leaf);
}

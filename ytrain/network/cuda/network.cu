// This file is the forward pass of Ginny at a width of 64, as ginny.py defines it. One thread block
// takes a position through every layer. The state stays in registers, and the messages pass through
// shared memory in float16.

// A cell with fewer than SLOTS neighbours has spare slots, which point at this extra row. The row
// holds -INF, so the ReLU turns their messages into zero.
constexpr int NOWHERE = CELLS;

typedef uint4 Messages[2][CELLS + 1][4];  // the terms for links, and then those for triangles

struct NetworkMemory {
  Messages sent;
  float context[64], outputs[CELL_OUTPUTS][CELLS];
  Partials pooled[2];
  // The low 16 bits hold the neighbour's group, and the high 16 the next neighbour around the cell.
  unsigned ring[SLOTS][CELLS];
  // `members` lists the cells in the order of their groups.
  short groups[CELLS], members[CELLS];
  // Each group of several stones has a run, which is its start and its end in `members`.
  short runs[CELLS / 2][2];
  int run_count;
};

// A thread needs this to visit the neighbours of each of its cells in order. `first` is each cell's
// first neighbour, and `slots` is the most neighbours that any cell in the warp has.
struct Rings {
  int first[ROWS], slots;
};

// The forward pass stores what the backward pass will need in a buffer called the tape; see
// tape.cu. This stand-in for a tape keeps nothing, for use where no gradient is wanted.
struct NoTape {
  template <class Plane>
  __device__ void keep(int, int, const Plane &) const {}
  __device__ void keep(int, const float (&)[ROWS]) const {}
};

// Map padding cells to the board's first cell. They then compute the same values as that cell, so
// they cannot change a maximum over the cells.
INLINE int on_board(const Leaf &leaf, int cell) { return cell < leaf.cells ? cell : 0; }

INLINE void set_nowhere(Messages &messages, float value) {
  const Pair both = pair(value, value);
  if (threadIdx.x < 8) messages[threadIdx.x >> 2][NOWHERE][QUARTER] = {both, both, both, both};
}

// Write the lane's channels to shared memory, where other cells can read them.
INLINE void send(const Channels &x, Messages &messages) {
  EACH(row, ROWS)
    EACH(kind, 2) messages[kind][ROW_CELL(row)][QUARTER] = eight(x[row] + 4 * kind);
}

// Build the position's tables of neighbours and groups in shared memory.
INLINE Rings read_graph(const Leaf &leaf) {
  NetworkMemory &memory = shared<NetworkMemory>();
  for (int cell = threadIdx.x; cell < CELLS; cell += NETWORK_THREADS)
    memory.groups[cell] = leaf.groups[cell];
  set_nowhere(memory.sent, -INF);
  if (threadIdx.x == 0) memory.run_count = 0;
  __syncthreads();
  for (int row = threadIdx.x; row < CELLS; row += NETWORK_THREADS) {
    const int cell = on_board(leaf, row), group = memory.groups[row];
    const short *around = leaf.neighbours[cell];
    const int closing = leaf.sides[0][cell] | leaf.sides[1][cell] ? NOWHERE : around[0];
    EACH(slot, SLOTS) {
      int next = slot + 1 < SLOTS && around[slot + 1] >= 0 ? around[slot + 1] : closing;
      memory.ring[slot][row] =
          around[slot] < 0 ? NOWHERE | NOWHERE << 16 : memory.groups[around[slot]] | next << 16;
    }
    int before = 0, size = 0;
    for (int other = 0; other < CELLS; other++) {
      before += memory.groups[other] < group + (other < row);
      size += memory.groups[other] == group;
    }
    memory.members[before] = row;
    if (row == group && size > 1) {
      short *run = memory.runs[atomicAdd(&memory.run_count, 1)];
      run[0] = before, run[1] = before + size;
    }
  }
  Rings rings = {};
  EACH(row, ROWS) {
    const short *around = leaf.neighbours[on_board(leaf, ROW_CELL(row))];
    rings.first[row] = around[0] < 0 ? NOWHERE : around[0];
    EACH(slot, SLOTS)
      if (around[slot] >= 0) rings.slots = max(rings.slots, slot + 1);
  }
  rings.slots = __reduce_max_sync(ALL, rings.slots);
  return rings;
}

// Call `visit(stones, count)` for each group of several stones. Four lanes share each group.
template <class Visit>
INLINE void each_group(Visit visit) {
  NetworkMemory &memory = shared<NetworkMemory>();
  for (int run = threadIdx.x >> 2; run < memory.run_count; run += NETWORK_THREADS / 4)
    visit(memory.members + memory.runs[run][0], memory.runs[run][1] - memory.runs[run][0]);
}

// Write the maximum of what each group sends along links to the row of the group's first stone.
INLINE void join_groups() {
  auto &sent = shared<NetworkMemory>().sent[0];
  each_group([&](const short *stones, int count) {
    uint4 most = sent[stones[0]][QUARTER];
    for (int at = 1; at < count; at++) most = larger(most, sent[stones[at]][QUARTER]);
    sent[stones[0]][QUARTER] = most;
  });
}

// Sum the messages to each cell. `x` comes in as the cell's own term, and leaves as the sum.
INLINE void hear(Channels &x, const Rings &rings) {
  NetworkMemory &memory = shared<NetworkMemory>();
  EACH(row, ROWS) {
    const uint4 by_link = eight(x[row]), by_triangle = eight(x[row] + 4);
    uint4 links = {}, triangles = {}, last = memory.sent[1][rings.first[row]][QUARTER];
    EACH(slot, SLOTS)
      if (slot < 6 || slot < rings.slots) {
        const unsigned ring = memory.ring[slot][ROW_CELL(row)];
        const uint4 next = memory.sent[1][ring >> 16][QUARTER];
        links = add(links, add_relu(memory.sent[0][ring & 0xFFFF][QUARTER], by_link));
        triangles = add(triangles, add_relu(add(last, next), by_triangle));
        last = next;
      }
    store(x[row], links), store(x[row] + 4, triangles);
  }
}

template <class Tape>
INLINE void normalise(const State &state, Channels &normal, const Tape &tape, int layer) {
  float scales[ROWS];
  EACH(row, ROWS) {
    float squares = 0;
    EACH(part, 8)
      EACH(k, 2) squares += state[part][row][k] * state[part][row][k];
    const float scale = scales[row] = rsqrtf(cell_sum(squares) / 64 + NORM_EPSILON);
    EACH(part, 8)
      normal[row][part] = pair(state[part][row][0] * scale, state[part][row][1] * scale);
  }
  tape.keep(layer, NORMAL, normal), tape.keep(layer, scales);
}

// Write each warp's share of the mean and of the maximum over the cells to `pooled`.
INLINE void pool(const Channels &x, int cells) {
  Channels shares;
  EACH(row, ROWS) {
    const float share = ROW_CELL(row) < cells ? 1.f / cells : 0;
    EACH(part, 8) shares[row][part] = multiply_add(x[row][part], pair(share, share), 0);
  }
  pool_warp<add>(shares, shared<NetworkMemory>().pooled[0]);
  pool_warp<larger>(x, shared<NetworkMemory>().pooled[1]);
}

// Finish pooling the mean and the maximum, and write a linear map of them to `context`.
template <class Tape>
INLINE void read_pool(const void *matrix, const float *bias, const Tape &tape, int layer) {
  NetworkMemory &memory = shared<NetworkMemory>();
  const Pair mean = pool_block<add>(memory.pooled[0]), most = pool_block<larger>(memory.pooled[1]);
  tape.keep(layer, MEAN, mean), tape.keep(layer, MOST, most);
  Pair x[2][16];
  broadcast(mean, x, 0), broadcast(most, x, 8);
  for (int part = WARP; part < 8; part += WARPS) {
    float sum[2][2];
    fill(sum, bias, part);
    multiply(x, matrix, part, sum);
    if (LANE < 4)
      EACH(k, 2) memory.context[8 * part + 2 * LANE + k] = sum[0][k];
  }
}

// Read 64 feature columns into `x`, from column `first`, with zeros beyond the last column.
INLINE void read_features(const Leaf &leaf, int first, Channels &x) {
  EACH(row, ROWS)
    EACH(part, 8) {
      const int column = first + 8 * part + 2 * QUARTER, cell = on_board(leaf, ROW_CELL(row));
      x[row][part] =
          column < COLUMNS ? pair(leaf.features[column][cell], leaf.features[column + 1][cell]) : 0;
    }
}

// Run the network, and return the mover's log-odds of winning. In shared memory, `outputs` is left
// holding the cells' outputs, and `context` the value's hidden layer before its ReLU.
template <class Tape>
INLINE float forward(const Leaf &leaf, const Weights &weights, const Rings &rings,
                     const Tape &tape) {
  NetworkMemory &memory = shared<NetworkMemory>();
  const int cells = leaf.cells;
  State state;
  Channels normal, x;
  EACH(part, 8) fill(state[part], weights.embed_bias, part);
  EACH(block, 2) {
    read_features(leaf, 64 * block, x);
    tape.keep(DEPTH + 1, block ? HEARD : NORMAL, x);
    EACH(part, 8) multiply(x, weights.embed[block], part, state[part]);
  }
  for (int layer = 0; layer < DEPTH; layer++) {
    normalise(state, normal, tape, layer);
    pool(normal, cells);
    dense(normal, weights.message[layer][1], nullptr, x);
    send(x, memory.sent), tape.keep(layer, SENT, x);
    __syncthreads();
    read_pool(weights.context[layer], weights.message_bias[layer], tape, layer);
    join_groups();
    __syncthreads();
    dense(normal, weights.message[layer][0], memory.context, x);
    tape.keep(layer, RECEIVED, x);
    hear(x, rings);
    tape.keep(layer, HEARD, x);
    EACH(part, 8) multiply(x, weights.update[layer], part, state[part]);
    __syncthreads();
  }
  normalise(state, normal, tape, DEPTH);
  dense(normal, weights.head, weights.head_bias, x);
  EACH(row, ROWS)
    EACH(part, 8) x[row][part] = larger(x[row][part], 0);
  tape.keep(DEPTH, HEARD, x);
  float outputs[ROWS][2] = {};
  multiply(x, weights.cell_out, 0, outputs);
  EACH(row, ROWS)
    EACH(k, 2)
      if (2 * QUARTER + k < CELL_OUTPUTS) {
        memory.outputs[2 * QUARTER + k][ROW_CELL(row)] = outputs[row][k];
      }
  pool(x, cells);
  __syncthreads();
  read_pool(weights.value, weights.value_bias, tape, DEPTH);
  __syncthreads();
  float odds = 0;
  EACH(k, 2) odds += fmaxf(memory.context[2 * LANE + k], 0) * weights.value_out[2 * LANE + k];
  return warp_sum(odds);
}

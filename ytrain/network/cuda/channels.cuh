// A position's 64 channels for each cell, held in registers in the layout of the tensor cores.
// Four lanes share a cell: of every eight channels, or `part`, the lane `QUARTER` holds two.
// A lane has `ROWS` cells, which lie eight apart.

constexpr int NETWORK_THREADS = 4 * CELLS / ROWS, WARPS = NETWORK_THREADS / 32;

#define QUARTER (LANE & 3)
#define ROW_CELL(row) (8 * (WARP * ROWS + (row)) + (LANE >> 2))

typedef float State[8][ROWS][2];
typedef Pair Channels[ROWS][8];
typedef Pair Partials[WARPS][32];  // of a sum or maximum over cells: each warp's, two to a lane

#define ON_EIGHT(name)                                                       \
  INLINE uint4 name(uint4 a, uint4 b) {                                      \
    return {name(a.x, b.x), name(a.y, b.y), name(a.z, b.z), name(a.w, b.w)}; \
  }
ON_EIGHT(add)
ON_EIGHT(larger)
ON_EIGHT(add_relu)

INLINE uint4 eight(const Pair *pairs) { return {pairs[0], pairs[1], pairs[2], pairs[3]}; }

INLINE void store(Pair *pairs, uint4 x) {
  pairs[0] = x.x, pairs[1] = x.y, pairs[2] = x.z, pairs[3] = x.w;
}

INLINE float cell_sum(float x) {
  x += __shfl_xor_sync(ALL, x, 1);
  return x + __shfl_xor_sync(ALL, x, 2);
}

// Adds to `sum` one part of `x` times a matrix that weights.py has arranged.
template <int COUNT, int PAIRS>
INLINE void multiply(const Pair (&x)[COUNT][PAIRS], const void *matrix, int part,
                     float (&sum)[COUNT][2]) {
  EACH(chunk, PAIRS / 4) {
    uint4 b = __ldg((const uint4 *)matrix + (part * (PAIRS / 4) + chunk) * 32 + LANE);
    EACH(tile, COUNT / 2) {
      const Pair *upper = x[2 * tile] + 4 * chunk, *lower = x[2 * tile + 1] + 4 * chunk;
      mma(sum[2 * tile], sum[2 * tile + 1], {upper[0], lower[0], upper[1], lower[1]}, b.x, b.y);
      mma(sum[2 * tile], sum[2 * tile + 1], {upper[2], lower[2], upper[3], lower[3]}, b.z, b.w);
    }
  }
}

template <int COUNT>
INLINE void fill(float (&sum)[COUNT][2], const float *bias, int part) {
  EACH(row, COUNT)
    EACH(k, 2) sum[row][k] = bias ? bias[8 * part + 2 * QUARTER + k] : 0;
}

INLINE void dense(const Channels &x, const void *matrix, const float *bias, Channels &result) {
  EACH(part, 8) {
    float sum[ROWS][2];
    fill(sum, bias, part);
    multiply(x, matrix, part, sum);
    EACH(row, ROWS) result[row][part] = pair(sum[row][0], sum[row][1]);
  }
}

template <Pair COMBINE(Pair, Pair)>
INLINE void pool_warp(const Channels &x, Partials &partials) {
  Pair own[8];
  EACH(part, 8)
    EACH(row, ROWS) own[part] = row ? COMBINE(own[part], x[row][part]) : x[row][part];
  // Each exchange halves the channels that a lane keeps.
  EACH(round, 3)
    EACH(low, 4 >> round) {
      const int high = low + (4 >> round), partner = 16 >> round;
      const bool up = LANE & partner;
      const Pair theirs = __shfl_xor_sync(ALL, up ? own[low] : own[high], partner);
      own[low] = COMBINE(up ? own[high] : own[low], theirs);
    }
  partials[WARP][LANE] = own[0];
}

template <Pair COMBINE(Pair, Pair)>
INLINE Pair pool_block(const Partials &partials) {
  Pair all = partials[0][LANE];
  EACH(warp, WARPS - 1) all = COMBINE(all, partials[warp + 1][LANE]);
  return all;
}

// Makes every row of a tile a copy of a vector, of which each lane has two channels.
template <int PAIRS>
INLINE void broadcast(Pair vector, Pair (&x)[2][PAIRS], int first) {
  EACH(part, 8)
    x[0][first + part] = x[1][first + part] = __shfl_sync(ALL, vector, 4 * part + QUARTER);
}

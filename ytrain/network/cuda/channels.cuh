// These functions work on the 64 channels of a position's cells, which are held in registers in the
// layout that the tensor cores use. The channels are divided into eight parts of eight channels. A
// lane is one of a warp's 32 threads. Four lanes share each cell, and `QUARTER` numbers them from 0
// to 3. Each of the four holds two channels of every part. A lane works on `ROWS` cells, whose
// indices are eight apart.

constexpr int NETWORK_THREADS = 4 * CELLS / ROWS, WARPS = NETWORK_THREADS / 32;

#define QUARTER (LANE & 3)
#define ROW_CELL(row) (8 * (WARP * ROWS + (row)) + (LANE >> 2))

typedef float State[8][ROWS][2];
typedef Pair Channels[ROWS][8];
// This holds each warp's share of a sum or a maximum over cells, with two channels for each lane.
typedef Pair Partials[WARPS][32];

// This extends an operation on pairs to eight channels, which a uint4 holds.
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

// Return the sum of `x` over the four lanes that share a cell.
INLINE float cell_sum(float x) {
  x += __shfl_xor_sync(ALL, x, 1);
  return x + __shfl_xor_sync(ALL, x, 2);
}

// Add one part of the product of `x` and a matrix to `sum`. weights.py has arranged the matrix.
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

// Start `sum` from one part of `bias`, or from zero if `bias` is null.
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

// Combine each channel over the warp's cells, and write the result to the warp's row of `partials`.
template <Pair COMBINE(Pair, Pair)>
INLINE void pool_warp(const Channels &x, Partials &partials) {
  Pair own[8];
  EACH(part, 8)
    EACH(row, ROWS) own[part] = row ? COMBINE(own[part], x[row][part]) : x[row][part];
  // In each round, a lane gives half of its channels to a partner, and combines the other half with
  // the partner's values for them. After three rounds, each lane holds two finished channels.
  EACH(round, 3)
    EACH(low, 4 >> round) {
      const int high = low + (4 >> round), partner = 16 >> round;
      const bool up = LANE & partner;
      const Pair theirs = __shfl_xor_sync(ALL, up ? own[low] : own[high], partner);
      own[low] = COMBINE(up ? own[high] : own[low], theirs);
    }
  partials[WARP][LANE] = own[0];
}

// Combine the partial results of all warps, and return the lane's two channels.
template <Pair COMBINE(Pair, Pair)>
INLINE Pair pool_block(const Partials &partials) {
  Pair all = partials[0][LANE];
  EACH(warp, WARPS - 1) all = COMBINE(all, partials[warp + 1][LANE]);
  return all;
}

// Copy a vector, of which each lane holds two channels, into every row of the tile `x`.
template <int PAIRS>
INLINE void broadcast(Pair vector, Pair (&x)[2][PAIRS], int first) {
  EACH(part, 8)
    x[0][first + part] = x[1][first + part] = __shfl_sync(ALL, vector, 4 * part + QUARTER);
}

// The tape is a buffer that records each layer's activations and gradients for a whole batch, in
// matrices called planes. A weight's gradient is the product of a plane of inputs and a plane of
// gradients, which `multiply_planes` computes.
//
// A plane has 64 columns of float16. Each layer has five planes with a row for each cell:
//   NORMAL     the normalised state
//   HEARD      the sum of the messages
//   GRADIENT   the gradient of the layer's output
//   RECEIVED   each cell's term in the messages to it
//   SENT       each cell's term in the messages from it
// The backward pass replaces RECEIVED and SENT with their gradients. Each layer also has three
// planes with a row for each position:
//   MEAN       the pooled mean
//   MOST       the pooled maximum
//   CONTEXT    the gradient of the linear map of those two
//
// The heads count as layer DEPTH and the embedding as layer DEPTH + 1. They reuse the planes for
// their own inputs and gradients, as the tables in gradient.py show.

constexpr int PRODUCT_THREADS = 128;

struct Tape {
  uint4 *memory;
  int rows, positions, first_row, position;

  __device__ uint4 *plane(int layer, int kind) const {
    const long long before = layer * (MEAN * (long long)rows + (PLANES - MEAN) * positions);
    return memory + 8 * (before + min(kind, MEAN) * rows + max(kind - MEAN, 0) * positions);
  }
  __device__ uint4 *at(int layer, int kind, int row) const {
    return plane(layer, kind) + 8 * (kind < MEAN ? first_row + ROW_CELL(row) : position) + QUARTER;
  }
  __device__ void keep(int layer, int kind, const Channels &x) const {
    EACH(row, ROWS)
      EACH(k, 2) at(layer, kind, row)[4 * k] = eight(x[row] + 4 * k);
  }
  __device__ void keep(int layer, int kind, Pair vector) const {
    if (WARP == 0) ((Pair *)(at(layer, kind, 0) + 4 * (LANE >> 4)))[LANE >> 2 & 3] = vector;
  }
  // A normalisation's scales are kept in the GRADIENT plane, until the gradient overwrites them.
  __device__ void keep(int layer, const float (&scales)[ROWS]) const {
    EACH(row, ROWS) at(layer, GRADIENT, row)->x = __float_as_int(scales[row]);
  }
  __device__ void read(int layer, float (&scales)[ROWS]) const {
    EACH(row, ROWS) scales[row] = __int_as_float(at(layer, GRADIENT, row)->x);
  }
  __device__ void read(int layer, int kind, Channels &x) const {
    EACH(row, ROWS)
      EACH(k, 2) store(x[row] + 4 * k, at(layer, kind, row)[4 * k]);
  }
};

// Read sixteen rows of a plane from row `first`, transposed so that `mma` sums over the rows.
INLINE void read_transposed(const uint4 *plane, int first, int count, Pair (&x)[2][8]) {
  EACH(row, 2)
    EACH(k, 2) {
      const int at = first + 8 * row + (LANE >> 2);
      store(x[row] + 4 * k, at < count ? plane[8 * at + 4 * k + QUARTER] : uint4{});
    }
  EACH(row, 2)
    EACH(part, 8) x[row][part] = transpose(x[row][part]);
}

// Compute the weights' gradient. Each entry of `products` names a layer, a plane of inputs and a
// plane of gradients. The transposed inputs times the gradients are added to the matching entry of
// `sums`. If the plane of inputs is NONE, ones take its place, which gives the gradient of a bias.
KERNEL(PRODUCT_THREADS, 2)
multiply_planes(const Examples *examples, uint4 *memory, const int (*products)[3],
                float (*sums)[64][64]) {
  const Tape tape = {memory, examples->rows, examples->positions};
  const int product = blockIdx.x / SPLITS, layer = products[product][0];
  const int inputs = products[product][1], gradients = products[product][2];
  const int count = gradients < MEAN ? tape.rows : tape.positions;
  const int start = 16 * (blockIdx.x % SPLITS * (PRODUCT_THREADS / 32) + WARP);
  if (start >= count) return;
  float sum[8][8][2] = {};
  for (int first = start; first < count; first += SPLITS * PRODUCT_THREADS / 2) {
    Pair x[2][8], y[2][8];
    read_transposed(tape.plane(layer, max(inputs, 0)), first, inputs == NONE ? 0 : count, x);
    read_transposed(tape.plane(layer, gradients), first, count, y);
    if (inputs == NONE) x[0][0] = x[1][0] = pair(1, 1);
    EACH(tile, 4)
      EACH(part, 8) {
        const uint4 a = {x[0][2 * tile], x[0][2 * tile + 1], x[1][2 * tile], x[1][2 * tile + 1]};
        mma(sum[2 * tile][part], sum[2 * tile + 1][part], a, y[0][part], y[1][part]);
      }
  }
  EACH(row, 8)
    EACH(part, 8)
      EACH(k, 2) {
        atomicAdd(&sums[product][8 * row + (LANE >> 2)][8 * part + 2 * QUARTER + k],
                  sum[row][part][k]);
      }
}

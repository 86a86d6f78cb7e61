// This file is one position's backward pass through network.cu. The state's gradient is in float32,
// and the other gradients are in float16.

struct GradientMemory {
  NetworkMemory network;
  Messages received, gradients;
  // These are the gradients that the mean and the maximum pass to each cell that contributed.
  float pool_gradients[2][64];
};

INLINE Pair divide(Pair a, Pair b) {
  return pair(half(a, 0) / half(b, 0), half(a, 1) / half(b, 1));
}
INLINE Pair times(Pair a, Pair b) { return multiply_add(a, b, 0); }
ON_EIGHT(divide)
ON_EIGHT(times)
ON_EIGHT(is_equal)

// Add `gradient` to `sum` in the channels where the ReLU let `message` through.
INLINE void pass(uint4 message, uint4 gradient, uint4 &sum) {
  sum = {multiply_add(is_greater(message.x, 0), gradient.x, sum.x),
         multiply_add(is_greater(message.y, 0), gradient.y, sum.y),
         multiply_add(is_greater(message.z, 0), gradient.z, sum.z),
         multiply_add(is_greater(message.w, 0), gradient.w, sum.w)};
}

// Backpropagate through `hear` in network.cu, which sums the messages to each cell. A cell sends to
// the same neighbours from which it receives. It can therefore read the gradients of what it sent
// from those neighbours, and no thread needs to write to another cell's gradient.
INLINE void hear_backward(const Rings &rings, int cells, Channels &d_received, Channels &d_sent) {
  GradientMemory &memory = shared<GradientMemory>();
  auto sent = [&](int kind, int cell) { return memory.network.sent[kind][cell][QUARTER]; };
  auto received = [&](int kind, int cell) { return memory.received[kind][cell][QUARTER]; };
  auto gradient = [&](int kind, int cell) { return memory.gradients[kind][cell][QUARTER]; };
  EACH(row, ROWS) {
    const int cell = ROW_CELL(row), group = memory.network.groups[cell];
    uint4 to_received[2] = {}, to_sent[2] = {};
    for (int slot = 0, last = rings.first[row]; slot < rings.slots && cell < cells; slot++) {
      const unsigned ring = memory.network.ring[slot][cell];
      const int next = ring >> 16, its_group = ring & 0xFFFF;
      if (its_group == NOWHERE) break;
      pass(add(sent(0, its_group), received(0, cell)), gradient(0, cell), to_received[0]);
      pass(add(sent(0, group), received(0, last)), gradient(0, last), to_sent[0]);
      const uint4 own = sent(1, cell), one = sent(1, last), other = sent(1, next);
      pass(add(add(one, other), received(1, cell)), gradient(1, cell), to_received[1]);
      pass(add(add(own, other), received(1, last)), gradient(1, last), to_sent[1]);
      pass(add(add(own, one), received(1, next)), gradient(1, next), to_sent[1]);
      last = next;
    }
    EACH(kind, 2) {
      store(d_received[row] + 4 * kind, to_received[kind]);
      store(d_sent[row] + 4 * kind, to_sent[kind]);
    }
  }
}

// Set `is_most` to 1.0 where a cell holds a channel's maximum over the board, and to 0 elsewhere.
// Each warp's count of such cells goes to `pooled[1]`.
INLINE void find_maxima(const Channels &x, const Tape &tape, int layer, int cells,
                        Channels &is_most) {
  tape.read(layer, MOST, is_most);
  EACH(row, ROWS)
    EACH(part, 8) {
      is_most[row][part] = ROW_CELL(row) < cells ? is_equal(x[row][part], is_most[row][part]) : 0;
    }
  pool_warp<add>(is_most, shared<NetworkMemory>().pooled[1]);
}

// Backpropagate the context's gradient through `read_pool`, into `pool_gradients`. Cells that tie
// for the maximum share its gradient.
INLINE void read_pool_backward(Pair gradient, const void *matrix, const Tape &tape, int layer,
                               int cells) {
  GradientMemory &memory = shared<GradientMemory>();
  const Pair all_ties = pool_block<add>(memory.network.pooled[1]);
  tape.keep(layer, CONTEXT, gradient);
  Pair x[2][8];
  broadcast(gradient, x, 0);
  for (int part = WARP; part < 16; part += WARPS) {
    float sum[2][2] = {};
    multiply(x, matrix, part, sum);
    const Pair ties = __shfl_sync(ALL, all_ties, 4 * (part & 7) + QUARTER);
    if (LANE < 4)
      EACH(k, 2) {
        const float count = part < 8 ? cells : half(ties, k);
        memory.pool_gradients[part >> 3][8 * (part & 7) + 2 * LANE + k] = sum[0][k] / count;
      }
  }
}

// Set `sum` to the gradient that each cell gets from the pooled mean and maximum, for the eight
// channels that `part` selects.
INLINE void pool_backward(const Channels &is_most, int part, int cells, float (&sum)[ROWS][2]) {
  auto &gradients = shared<GradientMemory>().pool_gradients;
  EACH(row, ROWS)
    EACH(k, 2) {
      const int channel = 8 * part + 2 * QUARTER + k;
      const float gradient =
          gradients[0][channel] + half(is_most[row][part], k) * gradients[1][channel];
      sum[row][k] = ROW_CELL(row) < cells ? gradient : 0;
    }
}

// Backpropagate through `normalise`, and add the result to the state's `gradient`.
// `find_gradient(part, sum)` must set `sum` to the gradient of `normal`, for the eight channels
// that `part` selects.
template <class FindGradient>
INLINE void normalise_backward(const Channels &normal, const float (&scales)[ROWS], State &gradient,
                               FindGradient find_gradient) {
  float along[ROWS] = {};
  EACH(part, 8) {
    float sum[ROWS][2] = {};
    find_gradient(part, sum);
    EACH(row, ROWS)
      EACH(k, 2) {
        along[row] += sum[row][k] * half(normal[row][part], k);
        gradient[part][row][k] += scales[row] * sum[row][k];
      }
  }
  EACH(row, ROWS) {
    const float share = cell_sum(along[row]) * scales[row] / 64;
    EACH(part, 8)
      EACH(k, 2) gradient[part][row][k] -= share * half(normal[row][part], k);
  }
}

INLINE void keep_gradient(const State &gradient, const Tape &tape, int layer, Channels &x) {
  EACH(row, ROWS)
    EACH(part, 8) x[row][part] = pair(gradient[part][row][0], gradient[part][row][1]);
  tape.keep(layer, GRADIENT, x);
}

// Carry the state's `gradient` from one residual block's output back to its input.
INLINE void block_backward(const LearningWeights &weights, const Rings &rings, const Tape &tape,
                           int layer, int cells, State &gradient) {
  GradientMemory &memory = shared<GradientMemory>();
  Channels x, d_received, d_sent, normal, is_most;
  float scales[ROWS];
  tape.read(layer, scales);
  keep_gradient(gradient, tape, layer, d_sent);
  dense(d_sent, weights.update_back[layer], nullptr, x);
  send(x, memory.gradients);
  tape.read(layer, RECEIVED, x), send(x, memory.received);
  tape.read(layer, SENT, x), send(x, memory.network.sent);
  __syncthreads();
  join_groups();
  __syncthreads();
  hear_backward(rings, cells, d_received, d_sent);
  __syncthreads();

  // A group sends the maximum of its stones' terms. The gradient of everything that it sent is
  // shared equally among the stones that hold that maximum.
  auto &shares = memory.gradients[0], &leads = memory.gradients[1];
  EACH(row, ROWS) {
    const int cell = ROW_CELL(row), group = memory.network.groups[cell];
    shares[cell][QUARTER] = eight(d_sent[row]);
    leads[cell][QUARTER] = is_equal(eight(x[row]), memory.network.sent[0][group][QUARTER]);
  }
  pool_warp<add>(d_received, memory.network.pooled[0]);
  tape.read(layer, NORMAL, normal);
  find_maxima(normal, tape, layer, cells, is_most);
  __syncthreads();
  const Pair d_context = pool_block<add>(memory.network.pooled[0]);
  read_pool_backward(d_context, weights.context_back[layer], tape, layer, cells);
  each_group([&](const short *stones, int count) {
    uint4 total = {}, ties = {};
    for (int at = 0; at < count; at++)
      total = add(total, shares[stones[at]][QUARTER]), ties = add(ties, leads[stones[at]][QUARTER]);
    total = divide(total, ties);
    for (int at = 0; at < count; at++)
      shares[stones[at]][QUARTER] = times(total, leads[stones[at]][QUARTER]);
  });
  __syncthreads();
  EACH(row, ROWS) store(d_sent[row], shares[ROW_CELL(row)][QUARTER]);
  tape.keep(layer, RECEIVED, d_received), tape.keep(layer, SENT, d_sent);
  normalise_backward(normal, scales, gradient, [&](int part, float (&sum)[ROWS][2]) {
    pool_backward(is_most, part, cells, sum);
    multiply(d_received, weights.message_back[layer][0], part, sum);
    multiply(d_sent, weights.message_back[layer][1], part, sum);
  });
}

// Backpropagate through the whole network, and write the gradients to the tape. The caller must
// have replaced the cells' `outputs` with their gradients, but needs no barrier after doing so.
INLINE void backward(const LearningWeights &weights, const Rings &rings, const Tape &tape,
                     int cells, float value_gradient) {
  GradientMemory &memory = shared<GradientMemory>();
  set_nowhere(memory.received, -INF), set_nowhere(memory.gradients, 0);
  Channels x, is_most, d_head, d_outputs = {};
  float scales[ROWS], hidden[2], d_hidden[2];
  tape.read(DEPTH, scales), tape.read(DEPTH, HEARD, x);
  find_maxima(x, tape, DEPTH, cells, is_most);
  __syncthreads();
  EACH(k, 2) {
    hidden[k] = fmaxf(memory.network.context[2 * LANE + k], 0);
    d_hidden[k] = hidden[k] > 0 ? value_gradient * weights.value_out[2 * LANE + k] : 0;
  }
  tape.keep(DEPTH + 1, CONTEXT, pair(value_gradient * hidden[0], value_gradient * hidden[1]));
  read_pool_backward(pair(d_hidden[0], d_hidden[1]), weights.value_back, tape, DEPTH, cells);
  __syncthreads();
  EACH(row, ROWS) {
    auto output = [&](int k) {
      return k < CELL_OUTPUTS ? memory.network.outputs[k][ROW_CELL(row)] : 0;
    };
    d_outputs[row][0] = pair(output(2 * QUARTER), output(2 * QUARTER + 1));
  }
  EACH(part, 8) {
    float sum[ROWS][2];
    pool_backward(is_most, part, cells, sum);
    multiply(d_outputs, weights.cell_out_back, part, sum);
    EACH(row, ROWS)
      d_head[row][part] = times(pair(sum[row][0], sum[row][1]), is_greater(x[row][part], 0));
  }
  tape.keep(DEPTH, GRADIENT, d_outputs), tape.keep(DEPTH, RECEIVED, d_head);
  State gradient = {};
  tape.read(DEPTH, NORMAL, x);
  normalise_backward(x, scales, gradient, [&](int part, float (&sum)[ROWS][2]) {
    multiply(d_head, weights.head_back, part, sum);
  });
  for (int layer = DEPTH - 1; layer >= 0; layer--)
    block_backward(weights, rings, tape, layer, cells, gradient);
  keep_gradient(gradient, tape, DEPTH + 1, x);
}

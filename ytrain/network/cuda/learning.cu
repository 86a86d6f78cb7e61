// The learner runs these two kernels for each position. `features` computes its features, and
// `gradients` runs the forward pass, the default losses and the backward pass.

// Both kernels take these parameters. The kernels are compiled for several sizes of board, and each
// size is launched separately. The examples' `order` lists the positions, grouped by those sizes.
// `first` is the index in `order` at which this launch's positions begin.
#define LEARNING                                                                              \
  const Examples *examples, Leaf *leaves, const LearningWeights *weights, uint4 *tape_memory, \
      float *losses, long long first
// The examples' arrays follow the `Examples` structure, whose fields hold their offsets in bytes.
#define ARRAY(type, name) ((const type *)((const char *)examples + examples->name))

KERNEL(FEATURE_THREADS, 1) features(LEARNING) {
  const int position = ARRAY(int, order)[first + blockIdx.x], start = ARRAY(int, starts)[position];
  const int cells = ARRAY(int, starts)[position + 1] - start, slots = examples->slots;
  Leaf &leaf = leaves[position];
  for (int cell = threadIdx.x; cell < cells; cell += FEATURE_THREADS) {
    const short *around = ARRAY(short, neighbours) + (start + cell) * slots;
    EACH(slot, SLOTS) leaf.neighbours[cell][slot] = slot < slots ? around[slot] : NONE;
    EACH(colour, 2)
      leaf.sides[colour][cell] = ARRAY(char, sides)[colour * examples->cells + start + cell];
    leaf.stones[cell] = ARRAY(char, stones)[start + cell];
  }
  if (threadIdx.x == 0) leaf.cells = cells, leaf.mover = ARRAY(char, to_move)[position];
  __syncthreads();
  compute_features(leaf);
}

// One warp computes each of the next two losses. Each function returns its loss, and replaces
// `outputs` with their gradients times `scale`.

INLINE float cross_entropy(const Leaf &leaf, float *outputs, const float *target, float scale) {
  float logits[WORDS], top = -INF, total = 0, mass = 0, loss = 0;
  EACH_CELL
    top = fmaxf(top, logits[k] = stone_at(leaf, cell) == EMPTY ? outputs[cell] : -INF);
  top = warp_max(top);
  EACH_CELL
    if (logits[k] > -INF) {
      total += expf(logits[k] - top), mass += target[cell],
          loss -= target[cell] * (logits[k] - top);
    }
  total = warp_sum(total), mass = warp_sum(mass);
  EACH_CELL {
    outputs[cell] =
        logits[k] > -INF ? scale * (mass * expf(logits[k] - top) / total - target[cell]) : 0;
  }
  return warp_sum(loss) + mass * logf(total);
}

INLINE float squared_error(const Leaf &leaf, float *outputs, const float *target, float scale) {
  float loss = 0;
  EACH_CELL {
    const float error = stone_at(leaf, cell) == EMPTY ? outputs[cell] - target[cell] : 0;
    loss += error * error, outputs[cell] = 2 * scale * error / leaf.cells;
  }
  return warp_sum(loss) / leaf.cells;
}

// The loss weights in `scales`, and the totals in `losses`, list the cells' outputs first and then
// the value.
KERNEL(NETWORK_THREADS, RESIDENT) gradients(LEARNING) {
  const int position = ARRAY(int, order)[first + blockIdx.x], start = ARRAY(int, starts)[position];
  const Leaf &leaf = leaves[position];
  const Tape tape = {tape_memory, examples->rows, examples->positions,
                     ARRAY(int, first_rows)[position], position};
  const Rings rings = read_graph(leaf);
  const float odds = forward(leaf, *weights, rings, tape), chance = ARRAY(float, value)[position];
  const bool has_value = chance >= 0;  // A game with no value target has NaN here.
  for (int output = WARP; output <= CELL_OUTPUTS; output += WARPS) {
    float loss = has_value ? fmaxf(odds, 0) + log1pf(expf(-fabsf(odds))) - chance * odds : 0;
    if (output < CELL_OUTPUTS) {
      float *outputs = shared<NetworkMemory>().outputs[output], scale = examples->scales[output];
      const float *target = ARRAY(float, targets) + output * examples->cells + start;
      loss = output == OWNER ? squared_error(leaf, outputs, target, scale)
                             : cross_entropy(leaf, outputs, target, scale);
    }
    if (LANE == 0) atomicAdd(losses + output, loss);
  }
  const float value_gradient =
      has_value ? examples->scales[CELL_OUTPUTS] * (0.5f + 0.5f * tanhf(odds / 2) - chance) : 0;
  backward(*weights, rings, tape, leaf.cells, value_gradient);
}

LAUNCH_WITH(features, FEATURE_THREADS, sizeof(FeatureMemory))
LAUNCH_WITH(gradients, NETWORK_THREADS, sizeof(GradientMemory))
LAUNCH_WITH(multiply_planes, PRODUCT_THREADS, 0)

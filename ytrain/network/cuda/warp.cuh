// What all the kernels share. They are compiled once for each size of board, up to 32 × WORDS
// cells, and each block serves one position. source.py declares the structures and constants.
// RESIDENT is the blocks of the network that a multiprocessor must hold, which caps their
// registers.

#define LANE ((int)threadIdx.x & 31)
#define WARP ((int)threadIdx.x >> 5)
#define INF __int_as_float(0x7F800000)
// A warp's lane holds every 32nd cell, so a ballot makes one word of a set of cells.
#define EACH_CELL UNROLL for (int k = 0, cell = LANE; k < WORDS; k++, cell += 32)
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)
// Tells the host a kernel's threads, and its bytes of shared memory.
#define LAUNCH_WITH(kernel, threads, bytes)           \
  extern "C" {                                        \
  __device__ int kernel##_shape[] = {threads, bytes}; \
  }

constexpr unsigned ALL = 0xFFFFFFFF;
constexpr int CELLS = 32 * WORDS, NONE = -1;

template <class Shared>
INLINE Shared &shared() {
  return *(Shared *)shared_memory;
}

INLINE float warp_sum(float x) {
  EACH(bit, 5) x += __shfl_xor_sync(ALL, x, 1 << bit);
  return x;
}

INLINE float warp_max(float x) {
  EACH(bit, 5) x = fmaxf(x, __shfl_xor_sync(ALL, x, 1 << bit));
  return x;
}

// All the kernels share these definitions. The kernels are compiled once for each of several sizes
// of board, and each version handles up to 32 × WORDS cells. Each thread block serves one position.
// A warp is 32 threads that run together, and a lane is one of those threads.
//
// source.py declares the structures and the constants. RESIDENT is the number of the network's
// thread blocks that a multiprocessor must be able to run at once. The compiler limits each
// thread's registers so that this many blocks fit.

#define LANE ((int)threadIdx.x & 31)
#define WARP ((int)threadIdx.x >> 5)
#define INF __int_as_float(0x7F800000)
// This loops over a lane's cells. A lane holds every 32nd cell, so a ballot across the warp gives
// one word of a bit set of cells.
#define EACH_CELL UNROLL for (int k = 0, cell = LANE; k < WORDS; k++, cell += 32)
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)
// This tells the host a kernel's number of threads, and its bytes of shared memory.
#define LAUNCH_WITH(kernel, threads, bytes)           \
  extern "C" {                                        \
  __device__ int kernel##_shape[] = {threads, bytes}; \
  }

constexpr unsigned ALL = 0xFFFFFFFF;
constexpr int CELLS = 32 * WORDS, NONE = -1;

// Return the thread block's shared memory, viewed as the given structure.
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

// Stands in for CUDA and for intrinsics.cuh, so that g++ can run the kernels on a CPU.
//
// Each thread is a coroutine. A warp runs alone until its block's next barrier, and a lane until
// its warp's next exchange, so a missing barrier shows as a wrong result.
#undef _FORTIFY_SOURCE  // it forbids jumps between stacks
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

typedef unsigned Pair;
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

#define INLINE static inline
#define UNROLL
#define __device__
#define KERNEL(threads, blocks) extern "C" void

enum Pause { AT_WARP, AT_BLOCK, ENDED };
typedef void Kernel(void *, void *, void *, void *, void *, void *);

static struct {
  unsigned x;
} threadIdx, blockIdx;
static uint4 shared_memory[200000 / 16];
static struct Thread {
  jmp_buf place;
  Pause pause;
  bool started;
  int exchanges;
  alignas(16) char stack[1 << 15];
} threads[1024];
static jmp_buf scheduler;
static Kernel *kernel;
static void **arguments;

static void pause_thread(Pause pause) {
  threads[threadIdx.x].pause = pause;
  if (!_setjmp(threads[threadIdx.x].place)) _longjmp(scheduler, 1);
}

static void run_thread() {
  kernel(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
  pause_thread(ENDED);
}

static Pause resume(int number) {
  Thread &thread = threads[threadIdx.x = number];
  if (_setjmp(scheduler)) return threads[threadIdx.x].pause;
  if (thread.started) _longjmp(thread.place, 1);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = thread.stack, context.uc_stack.ss_size = sizeof thread.stack;
  makecontext(&context, run_thread, 0);
  thread.started = true;
  setcontext(&context);
  abort();
}

// Returns 1 if the lanes of a warp part ways at an exchange, or the warps of a block at a barrier.
extern "C" int launch(Kernel *function, int blocks, int count, void **addresses) {
  kernel = function, arguments = addresses;
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
    memset(shared_memory, 0xFF, sizeof shared_memory);
    for (int n = 0; n < count; n++) threads[n].started = false, threads[n].exchanges = 0;
    auto turn = [](int n, int count) { return blockIdx.x % 2 ? count - 1 - n : n; };
    for (int waiting = count; waiting;) {
      waiting = 0;
      for (int warp = 0; warp < count / 32; warp++) {
        Pause pause;
        do {
          for (int lane = 0; lane < 32; lane++) {
            Pause own = resume(32 * turn(warp, count / 32) + turn(lane, 32));
            if (lane && own != pause) return 1;
            pause = own;
          }
        } while (pause == AT_WARP);
        waiting += 32 * (pause == AT_BLOCK);
      }
      if (waiting && waiting != count) return 1;
    }
  }
  return 0;
}

// Every lane's value.
template <class Value>
static const Value *exchange(Value own) {
  static Value values[2][32];
  Value *all = values[threads[threadIdx.x].exchanges++ % 2];
  all[threadIdx.x % 32] = own;
  pause_thread(AT_WARP);
  return all;
}

template <class Value, class Combine>
static Value reduce(Value own, Combine combine) {
  const Value *all = exchange(own);
  Value result = all[0];
  for (int lane = 1; lane < 32; lane++) result = combine(result, all[lane]);
  return result;
}

static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }
static float rsqrtf(float x) { return 1 / sqrtf(x); }
static float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
static int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
static int __popc(unsigned x) { return __builtin_popcount(x); }
static int __ffs(unsigned x) { return __builtin_ffs(x); }
static uint4 __ldg(const uint4 *x) { return *x; }
template <class T>
T atomicAdd(T *x, T more) {
  return (*x += more) - more;
}
static void __syncthreads() { pause_thread(AT_BLOCK); }
static void __syncwarp() { pause_thread(AT_WARP); }
template <class T>
T __shfl_sync(unsigned, T x, int lane) {
  return exchange(x)[lane];
}
template <class T>
T __shfl_xor_sync(unsigned, T x, int bits) {
  return exchange(x)[threadIdx.x % 32 ^ bits];
}
static int __reduce_min_sync(unsigned, int x) { return reduce(x, min); }
static int __reduce_max_sync(unsigned, int x) { return reduce(x, max); }
static int __reduce_add_sync(unsigned, int x) {
  return reduce(x, [](int a, int b) { return a + b; });
}
static int __reduce_or_sync(unsigned, int x) {
  return reduce(x, [](int a, int b) { return a | b; });
}
static unsigned __ballot_sync(unsigned all, bool x) {
  return __reduce_or_sync(all, (unsigned)x << threadIdx.x % 32);
}

static float half(Pair x, int which) {
  return __builtin_bit_cast(_Float16, (short)(x >> 16 * which));
}
static Pair bits(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
static Pair pair(float low, float high) { return bits(low) | bits(high) << 16; }
#define BOTH(expression)                          \
  ({                                              \
    auto one = [&](int k) { return expression; }; \
    pair(one(0), one(1));                         \
  })
static Pair add(Pair a, Pair b) { return BOTH(half(a, k) + half(b, k)); }
static Pair larger(Pair a, Pair b) { return BOTH(fmaxf(half(a, k), half(b, k))); }
static Pair multiply_add(Pair a, Pair b, Pair c) {
  return BOTH(half(a, k) * half(b, k) + half(c, k));
}
static Pair add_relu(Pair a, Pair b) { return larger(add(a, b), 0); }
static Pair is_greater(Pair a, Pair b) { return BOTH(half(a, k) > half(b, k)); }
static Pair is_equal(Pair a, Pair b) { return BOTH(half(a, k) == half(b, k)); }

static Pair transpose(Pair x) {
  const Pair *all = exchange(x);
  const int row = threadIdx.x % 32 / 4, first_column = threadIdx.x % 4 * 2;
  return BOTH(half(all[4 * (first_column + k) + row / 2], row % 2));
}

// The fragments of mma.m16n8k16, as the PTX manual lays them out.
static void mma(float (&upper)[2], float (&lower)[2], uint4 a, Pair b0, Pair b1) {
  struct Operands {
    float a[2][4], b[4];
  } own = {{{half(a.x, 0), half(a.x, 1), half(a.z, 0), half(a.z, 1)},
            {half(a.y, 0), half(a.y, 1), half(a.w, 0), half(a.w, 1)}},
           {half(b0, 0), half(b0, 1), half(b1, 0), half(b1, 1)}};
  const Operands *all = exchange(own);
  const int row = threadIdx.x % 32 / 4, first_column = threadIdx.x % 4 * 2;
  for (int column = 0; column < 2; column++)
    for (int holder = 0; holder < 4; holder++)
      for (int k = 0; k < 4; k++) {
        float b = all[4 * (first_column + column) + holder].b[k];
        upper[column] += all[4 * row + holder].a[0][k] * b;
        lower[column] += all[4 * row + holder].a[1][k] * b;
      }
}

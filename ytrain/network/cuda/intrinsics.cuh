// This file wraps the instructions that need PTX assembly. The tests replace this one file to run
// the rest on a CPU.

typedef unsigned Pair;  // two float16 numbers in one register

#define INLINE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define KERNEL(threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks)

extern __shared__ uint4 shared_memory[];

INLINE Pair pair(float low, float high) {
  Pair both;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
  return both;
}

#define OF_TWO_PAIRS(name, instruction)                              \
  INLINE Pair name(Pair a, Pair b) {                                 \
    Pair result;                                                     \
    asm(instruction " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b)); \
    return result;                                                   \
  }
OF_TWO_PAIRS(add, "add.f16x2")
OF_TWO_PAIRS(larger, "max.f16x2")
// These two comparisons give 1.0 for true and 0.0 for false.
OF_TWO_PAIRS(is_greater, "set.gt.f16x2.f16x2")
OF_TWO_PAIRS(is_equal, "set.eq.f16x2.f16x2")

INLINE Pair multiply_add(Pair a, Pair b, Pair c) {
  Pair sum;
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(c));
  return sum;
}

INLINE Pair add_relu(Pair a, Pair b) {
  Pair sum;
  asm("fma.rn.relu.f16x2 %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(0x3C003C00), "r"(b));
  return sum;
}

// Multiply a 16×16 matrix by a 16×8 matrix on the tensor cores, as a whole warp. The product's
// first eight rows are added to `upper`, and its last eight to `lower`.
INLINE void mma(float (&upper)[2], float (&lower)[2], uint4 a, Pair b0, Pair b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

// Transpose an 8×8 matrix, of which each lane of the warp holds two entries.
INLINE Pair transpose(Pair x) {
  Pair flipped;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(flipped) : "r"(x));
  return flipped;
}

// Return the low (0) or the high (1) number of a pair.
INLINE float half(Pair x, int which) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)(x >> 16 * which)));
  return value;
}

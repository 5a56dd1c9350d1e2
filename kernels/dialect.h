// Makes the kernels' subset of OpenCL C 1.2 valid CUDA C++ as well.
//
// Code for GPUs keeps to what this file names, and spells four things in a neutral way:
//
//     SHARED int a[4];     a variable in local memory; pointers to it are `local` as usual
//     make_int2(a, b)      a vector. C++ would read (int2)(a, b) as a cast of b, and so refuses it.
//     LITERAL(Pair){a, b}  a struct
//     group_id(axis)       a group's number in the whole launch, which the host may cut in slices. It
//                          takes the place of get_global_id in kernels that `Grid::of_groups` launches.
//
// Vectors have 2 or 4 elements and no swizzles. Code under ON_CPU, or with more LANES than one, is
// OpenCL's alone. Mesa leaves unions in memory, and arrays with a list of initial values, so both
// are avoided.

#ifndef __CUDACC__

#ifdef UNFUSED
#pragma OPENCL FP_CONTRACT OFF
#endif

#define SHARED local
#define LITERAL(Type) (Type)
#define GROUP_OF(items) __attribute__((reqd_work_group_size(items, 1, 1)))
#define group_id(axis) ((uint)get_group_id(axis) + (uint)get_global_offset(axis))
#define make_int2 (int2)
#define make_int4 (int4)
#define make_uint2 (uint2)
#define make_uint4 (uint4)
#define make_float2 (float2)

// Left alone, PoCL and NVIDIA keep the larger functions as calls. Mesa inlines all of them itself,
// but leaves in memory the variables of any that clang has inlined before it.
#if ON_MESA
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

// A product that is rounded before anything is added to it.
INLINE float unfused_product(float a, float b) {
#pragma OPENCL FP_CONTRACT OFF
    return a * b;
}

#else

// CUDA's own `__global__` expands to the word `global`, which is empty from here on.
#undef __global__
#define kernel extern "C" __attribute__((__global__))
#define global
#define local
#define constant const
#define restrict __restrict__
#define SHARED __shared__
#define LITERAL(Type) Type
#define GROUP_OF(items) __launch_bounds__(items)
#define INLINE static __forceinline__
#define __ENDIAN_LITTLE__ 1
#define HAS_DP4A (__CUDA_ARCH__ >= 610)

#define ALONG(axis, sizes) ((axis) ? sizes.y : sizes.x)
#define get_group_id(axis) ALONG(axis, blockIdx)
#define group_id get_group_id
#define get_local_id(axis) ALONG(axis, threadIdx)
#define get_local_size(axis) ALONG(axis, blockDim)
#define get_global_id(axis) (group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define barrier(fence) __syncthreads()
#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_max atomicMax

#define INT_MAX 0x7fffffff
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#define M_PI_F 3.14159265f
#define M_PI_2_F 1.57079633f
#define M_LOG2E_F 1.44269504f

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;

#define popcount __popc
#define clz __clz
#define mul_hi __mulhi
#define mad fmaf
#define unfused_product __fmul_rn
#define as_float __int_as_float
#define as_int __float_as_int
#define as_uint __float_as_uint
#define convert_uchar (uchar)
#define convert_short (short)
#define convert_ushort (ushort)
#define convert_int (int)
#define convert_uint (uint)
#define convert_float (float)
INLINE int clamp(int value, int low, int high) { return min(max(value, low), high); }
INLINE uchar convert_uchar_sat(int value) { return clamp(value, 0, 255); }
INLINE float native_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

#define OPERATOR(T, op)                                                                         \
    INLINE T##2 operator op(T##2 a, T##2 b) { return make_##T##2(a.x op b.x, a.y op b.y); }     \
    INLINE T##2 operator op(T##2 a, T b) { return a op make_##T##2(b, b); }                     \
    INLINE T##2 operator op(T a, T##2 b) { return make_##T##2(a, a) op b; }                     \
    INLINE void operator op##=(T##2 &a, T##2 b) { a = a op b; }
#define ARITHMETIC(T) OPERATOR(T, +) OPERATOR(T, -) OPERATOR(T, *) OPERATOR(T, /)
ARITHMETIC(int)
ARITHMETIC(uint)
ARITHMETIC(float)
INLINE int2 min(int2 a, int2 b) { return make_int2(min(a.x, b.x), min(a.y, b.y)); }

#endif

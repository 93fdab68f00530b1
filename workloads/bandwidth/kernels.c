#include "bandwidth/kernels.h"

#include "language.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#define UNUSED __attribute__((unused))
#define PARAMETERS double *a, UNUSED const double *b, UNUSED const double *c
#define AT(type, array, index) (*(type *)&(array)[index])
#define LANES(type) (sizeof(type) / sizeof(double))

/* Four sums, so that no addition waits for another. */
#define DEFINE_READ(name, type, attributes)                                        \
	attributes static double name##_read(PARAMETERS)                           \
	{                                                                          \
		type first = { 0 }, second = { 0 }, third = { 0 }, fourth = { 0 }; \
		double sum = 0;                                                    \
                                                                                   \
		for (size_t i = 0; i < CHUNK; i += 4 * LANES(type)) {              \
			first += AT(type, a, i);                                   \
			second += AT(type, a, i + LANES(type));                    \
			third += AT(type, a, i + 2 * LANES(type));                 \
			fourth += AT(type, a, i + 3 * LANES(type));                \
		}                                                                  \
		first += second + third + fourth;                                  \
		for (size_t lane = 0; lane < LANES(type); lane++)                  \
			sum += first[lane];                                        \
		return sum;                                                        \
	}

#define WRITTEN(type, i) ((type){ 0 } + SCALAR)
#define COPIED(type, i) AT(const type, b, i)
#define COMBINED(type, i) (AT(const type, b, i) + SCALAR * AT(const type, c, i))

/* The empty statement keeps a compiler from calling memcpy() in place of the loop. */
#define DEFINE_STORES(function, type, attributes, store_pair, value)                           \
	attributes static double function(PARAMETERS)                                          \
	{                                                                                      \
		_Pragma("GCC unroll 2") for (size_t i = 0; i < CHUNK; i += 2 * LANES(type))    \
		{                                                                              \
			store_pair(type, &a[i], value(type, i), value(type, i + LANES(type))); \
			__asm__ volatile("" : : : "memory");                                   \
		}                                                                              \
		return 0;                                                                      \
	}

#define DEFINE_WRITERS(name, type, attributes, store_pair)                 \
	DEFINE_STORES(name##_write, type, attributes, store_pair, WRITTEN) \
	DEFINE_STORES(name##_copy, type, attributes, store_pair, COPIED)   \
	DEFINE_STORES(name##_triad, type, attributes, store_pair, COMBINED)

#define STORE_PAIR(type, to, first, second) \
	(AT(type, to, 0) = (first), AT(type, to, LANES(type)) = (second))

#define DEFINE_KERNELS(name, type, attributes) \
	DEFINE_READ(name, type, attributes)    \
	DEFINE_WRITERS(name, type, attributes, STORE_PAIR)

#define WRITERS(name) [WRITE] = name##_write, [COPY] = name##_copy, [TRIAD] = name##_triad
#define KERNELS(name) [READ] = name##_read, WRITERS(name)

/* SSE2, NEON or VSX; elsewhere the compiler makes two scalars of it. */
typedef double two_doubles __attribute__((vector_size(16), may_alias));

DEFINE_KERNELS(plain, two_doubles, )

/* The stream_ kernels store past the caches, which spares them reading each line first. */
#if defined(__x86_64__)

#define AVX __attribute__((target("avx")))
#define AVX512 __attribute__((target("avx512f")))
#define STREAM(one, type, to, first, second) (one(to, first), one((to) + LANES(type), second))
#define STREAM_128(...) STREAM(_mm_stream_pd, __VA_ARGS__)
#define STREAM_256(...) STREAM(_mm256_stream_pd, __VA_ARGS__)
#define STREAM_512(...) STREAM(_mm512_stream_pd, __VA_ARGS__)

DEFINE_KERNELS(avx, __m256d, AVX)
DEFINE_KERNELS(avx512, __m512d, AVX512)
DEFINE_WRITERS(stream, __m128d, , STREAM_128)
DEFINE_WRITERS(stream_avx, __m256d, AVX, STREAM_256)
DEFINE_WRITERS(stream_avx512, __m512d, AVX512, STREAM_512)

#elif defined(__aarch64__)

#define STREAM(type, to, first, second) \
	__asm__ volatile("stnp %q1, %q2, [%0]" : : "r"(to), "w"(first), "w"(second) : "memory")

DEFINE_WRITERS(stream, two_doubles, , STREAM)

/*
 * In assembly, since compilers differ in whether one function may have SVE's intrinsics. z0 starts
 * at 0, and z1 holds SCALAR. Code that is built without SVE keeps nothing in p0.
 */
#define DEFINE_SVE(function, body)                                                                \
	static double function(PARAMETERS)                                                        \
	{                                                                                         \
		size_t i = 0;                                                                     \
		double sum;                                                                       \
                                                                                                  \
		__asm__ volatile(".arch_extension sve\n mov z0.d, #0\n mov z1.d, %d[scalar]\n"    \
				 "whilelo p0.d, %[i], %[count]\n"                                 \
				 "1:" body "incd %[i]\n whilelo p0.d, %[i], %[count]\n b.mi 1b\n" \
				 "ptrue p0.d\n faddv %d[sum], p0, z0.d\n"                         \
				 : [i] "+&r"(i), [sum] "=w"(sum)                                  \
				 : [a] "r"(a), [b] "r"(b), [c] "r"(c), [count] "r"(CHUNK),        \
				   [scalar] "w"(SCALAR)                                           \
				 : "v0", "v1", "v2", "v3", "cc", "memory");                       \
		return sum;                                                                       \
	}
#define SVE_LOAD(register, array) "ld1d " #register ".d, p0/z, [%[" #array "], %[i], lsl #3]\n"
#define SVE_STORE(store, register) store " " #register ".d, p0, [%[a], %[i], lsl #3]\n"
#define DEFINE_SVE_WRITERS(name, store)                               \
	DEFINE_SVE(name##_write, SVE_STORE(store, z1))                \
	DEFINE_SVE(name##_copy, SVE_LOAD(z2, b) SVE_STORE(store, z2)) \
	DEFINE_SVE(name##_triad,                                      \
		   SVE_LOAD(z2, b)                                    \
			   SVE_LOAD(z3, c) "fmla z2.d, p0/m, z3.d, z1.d\n" SVE_STORE(store, z2))

DEFINE_SVE(sve_read, SVE_LOAD(z2, a) "fadd z0.d, z0.d, z2.d\n")
DEFINE_SVE_WRITERS(sve, "st1d")
DEFINE_SVE_WRITERS(stream_sve, "stnt1d")

#endif

int list_kernels(enum operation operation, kernel **kernels)
{
	const struct {
		bool usable;
		kernel *of[OPERATIONS];
	} sets[] = {
		{ true, { KERNELS(plain) } },
#if defined(__x86_64__)
		{ true, { WRITERS(stream) } },
		{ __builtin_cpu_supports("avx"), { KERNELS(avx) } },
		{ __builtin_cpu_supports("avx"), { WRITERS(stream_avx) } },
		{ __builtin_cpu_supports("avx512f"), { KERNELS(avx512) } },
		{ __builtin_cpu_supports("avx512f"), { WRITERS(stream_avx512) } },
#elif defined(__aarch64__)
		{ true, { WRITERS(stream) } },
		{ getauxval(AT_HWCAP) & HWCAP_SVE, { KERNELS(sve) } },
		{ getauxval(AT_HWCAP) & HWCAP_SVE, { WRITERS(stream_sve) } },
#endif
	};
	int count = 0;

	_Static_assert(ARRAY_SIZE(sets) <= KERNEL_LIMIT, "callers have no room for these");
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		if (sets[i].usable && sets[i].of[operation])
			kernels[count++] = sets[i].of[operation];
	return count;
}

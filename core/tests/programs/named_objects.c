/* C objects of every shape, and what they should be called. */
#include "named_places.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

struct counters {
	uint64_t hits;
	uint32_t misses;
};

struct entry {
	char key[5];
	struct counters stats;
	pthread_mutex_t lock;
	_Atomic int users;
	union {
		char pad[16];
		uint16_t half;
		uint64_t whole;
	};
	unsigned int ready : 1, done : 3, : 4, wide : 16;
	const char *label;
};

typedef struct {
	int id;
	long sum;
	struct counters *counters;
	long tail[];
} worker;

static const int table_line = __LINE__ + 1;
struct entry table[8];
struct counters initialised = { 1, 2 };
static volatile short grid[3][5][7];
/* Reaches well into the anonymous memory that follows the file's last page. */
static struct counters far[100000];
static const int constants[4] = { 1, 2, 3, 4 };
static void (*volatile handler)(void);
/* The kernel marks places in a struct with such arrays. */
static volatile struct {
	char mark[0];
	long first;
	long second;
} marked;
worker *volatile current;
struct opaque *handle;

/* Keeps each function's arguments in registers, and its calls. */
#define SEPARATE __attribute__((noinline, used)) static

SEPARATE void state_function_static(void)
{
	static struct counters calls;

	FIELD(calls.misses, "uint32_t");
}

SEPARATE void work(void *argument, long *total)
{
	worker *self = argument;

	THROUGH(self, offsetof(worker, sum), "worker.sum");
	THROUGH(self, offsetof(worker, tail) + 16, "worker.tail[2]");
	THROUGH(total, 0, "*total");
	THROUGH(total, 24, "total[]");
#ifdef __OPTIMIZE__
	THROUGH_SLOT(self->counters, offsetof(struct counters, misses), "struct counters.misses");
#endif
	self->sum += *total;
}

#ifndef __clang__
/* Optimising, gcc says where `argument` is and not where `self` is. */
SEPARATE void *work_on_a_copy(void *argument)
{
	for (long i = 0; i < 1000; i++)
		__atomic_fetch_add(&initialised.hits, 1, __ATOMIC_SEQ_CST);
	worker *self = argument;

	for (long i = 0; i < 1000; i++)
		THROUGH(self, offsetof(worker, id), "worker.id");
	return argument;
}
#endif

SEPARATE void work_blindly(void *argument, struct counters *counters)
{
	THROUGH(argument, 8, "?");
	THROUGH(counters, sizeof(*counters), "?");
	THROUGH(counters, -8, "?");
}

SEPARATE void work_locally(void)
{
	struct counters local = {};

	/* Unoptimised, clang hands an asm its operand through a scratch register. */
#if defined(__OPTIMIZE__) || !defined(__clang__)
	DIRECTLY(local.misses, "local.misses");
#endif
	state_place("local", (uintptr_t)&local, 0);
}

SEPARATE uintptr_t caller_address(void)
{
	return (uintptr_t)__builtin_return_address(0) - 1;
}

__attribute__((always_inline)) static inline void inlined(void)
{
	state_place("inlined", caller_address(), __LINE__);
}

int main(void)
{
	const char *bits = (const char *)&table[1].label - 8;

	FIELD(table[3].stats.hits, "uint64_t");
	FIELD(table[0].key[4], "char");
	FIELD(table[7].lock, "pthread_mutex_t");
	state_field((char *)&table[7].lock + 8, 4, "table[7].lock", "pthread_mutex_t");
	FIELD(table[2].users, "");
	FIELD(table[2].half, "uint16_t");
	FIELD(table[2].whole, "uint64_t");
	FIELD(table[2].pad[9], "char");
	FIELD(table[2].label, "const char *");
	state_field(bits, 1, "table[1].ready|done", "unsigned int");
	state_field(bits + 2, 1, "table[1].wide", "unsigned int");
	state_field((char *)&marked.first + 1, 1, "marked.first", "");
	state_field((char *)&marked.second + 1, 1, "marked.second", "");
	FIELD(initialised.misses, "uint32_t");
	FIELD(grid[2][3][4], "");
	FIELD(far[99999].misses, "uint32_t");
	FIELD(constants[3], "");
	FIELD(handler, "void (*volatile)(void)");
	state_function_static();
	state_place("table", (uintptr_t)table, table_line);
	state_place("far", (uintptr_t)&far[99999], 0);
	state_place("current", (uintptr_t)&current, 0);
	state_place("handle", (uintptr_t)&handle, 0);
	state_place("work", (uintptr_t)work, 0);
	state_place("getpid", (uintptr_t)getpid, 0);
	inlined();
	state_place("call", 0, __LINE__ - 1);
	return wait_to_be_examined();
}

/* What is logged, and how. Threads, signal handlers and processes all write without a lock. */
#include "tracker/tracker.h"

#include "language.h"

#include <sys/syscall.h>
#include <time.h>

#define SMALLEST_PAGE 4096
#define BUCKET_SIZE 8

#define LOAD(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)

struct whole_pages shared;
uint8_t marks[1 << MARK_BITS];
/* The logged objects that have not been released, each in the bucket of its mark. */
static void *logged_objects[1 << MARK_BITS];

/* By system call, since a library that fakes the time may allocate. */
static uint64_t now(void)
{
	struct timespec time = { 0 };

	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

/* False when the log is full. */
static bool append(struct lm_log_event event)
{
	uint32_t position = LOAD(&shared.log.head);
	struct lm_log_event *slot;

	event.time = now();
	event.pid = getpid();
	do {
		/* Pairs with the recorder's release, after it has read the slot. */
		uint32_t tail = __atomic_load_n(&shared.log.tail, __ATOMIC_ACQUIRE);

		if ((int32_t)(position - tail) >= LM_LOG_EVENTS)
			return false;
	} while (!__atomic_compare_exchange_n(&shared.log.head, &position, position + 1, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	slot = &shared.log.events[position % LM_LOG_EVENTS];
	*slot = event;
	/* Orders the event and its stack before the word that says they are there. */
	__atomic_store_n(&slot->sequence, position + 1, __ATOMIC_RELEASE);
	return true;
}

void log_start(enum lm_heap_tracking tracking)
{
	append((struct lm_log_event){ .kind = LM_LOG_START, .size = tracking });
}

/* As the budget runs down, what is left is kept for sites that have not been seen. */
static unsigned int allowance(int32_t budget)
{
	if (budget > LM_LOG_BUDGET / 4 * 3)
		return 1024;
	if (budget > LM_LOG_BUDGET / 4)
		return 16;
	return budget > 0 ? 2 : 0;
}

bool admit_site(uint32_t site)
{
	size_t slot = slot_of_site(site);
	unsigned int logged = LOAD(&shared.log.logged[slot]);

	if (LOAD(&shared.log.muted[slot ^ 1]) == site)
		return false;
	if (logged < allowance(LOAD(&shared.log.budget))) {
		STORE(&shared.log.logged[slot], logged + 1);
		return true;
	}
	STORE(&shared.log.logged[slot], 0);
	STORE(&shared.log.muted[slot ^ !!LOAD(&shared.log.muted[slot])], site);
	STORE(&shared.log.has_muted, true);
	return false;
}

static bool replace_in_bucket(const void *object, void *old, void *new)
{
	void **bucket = &logged_objects[mark_of(object) & -BUCKET_SIZE];

	for (size_t i = 0; i < BUCKET_SIZE; i++) {
		void *expected = old;

		if (LOAD(&bucket[i]) == old &&
		    __atomic_compare_exchange_n(&bucket[i], &expected, new, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			return true;
	}
	return false;
}

/* The kernel reads a signal set before it looks at what to do with it. */
static bool is_readable(uint64_t address)
{
	int saved = errno;
	bool readable =
		syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) && errno == EINVAL;

	errno = saved;
	return readable;
}

/* A coroutine's stack may end right above its first frame. */
static size_t copy_stack(uint64_t *copy, uint64_t stack_pointer)
{
	size_t size = SMALLEST_PAGE - stack_pointer % SMALLEST_PAGE;

	if (size >= LM_LOG_STACK_SIZE || is_readable(stack_pointer + size))
		size = LM_LOG_STACK_SIZE;
	memcpy(copy, (const void *)(uintptr_t)stack_pointer, size);
	return size;
}

void log_allocation(void *object, size_t size, struct lm_log_caller caller)
{
	struct lm_log_event event = { .kind = LM_LOG_ALLOCATION,
				      .address = (uintptr_t)object,
				      .size = size,
				      .caller = caller };

	if (!object || !size)
		return;
	log_release(object); /* of an earlier one, by a function that is not interposed */
	if (__atomic_fetch_sub(&shared.log.budget, 1, __ATOMIC_ACQUIRE) <= 0 ||
	    !replace_in_bucket(object, NULL, object))
		return;
	__atomic_fetch_add(&marks[mark_of(object)], 1, __ATOMIC_RELAXED);
	event.stack =
		__atomic_fetch_add(&shared.log.next_stack, 1, __ATOMIC_RELAXED) % LM_LOG_BUDGET;
	event.stack_size = copy_stack(shared.log.stacks[event.stack], caller.stack_pointer);
	append(event);
}

void log_release(void *object)
{
	if (!object || !LOAD(&marks[mark_of(object)]) || !replace_in_bucket(object, object, NULL))
		return;
	__atomic_fetch_sub(&marks[mark_of(object)], 1, __ATOMIC_RELAXED);
	if (!append((struct lm_log_event){ .kind = LM_LOG_RELEASE, .address = (uintptr_t)object }))
		STORE(&shared.log.overflow_time, now());
}

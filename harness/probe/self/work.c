/* Work that makes an event happen a known number of times. */
#include "base/memory.h"
#include "probe/self/routine.h"

#include "known_loops.h"

#include <string.h>
#include <sys/syscall.h>

/* Pages are given back in batches, so that any amount fits in memory. */
#define PAGES_AT_ONCE 1024

volatile uint64_t watched_word;

static void on_fresh_pages(uint64_t amount, void (*touch)(volatile char *pages, size_t count))
{
	for (size_t count; amount; amount -= count) {
		char *pages = map_fresh_pages(count = MIN(amount, PAGES_AT_ONCE));

		if (!pages)
			abort();
		touch(pages, count);
		munmap(pages, count * getpagesize());
	}
}

static void fault_in_user_space(uint64_t amount)
{
	on_fresh_pages(amount, write_pages);
}

/* getcpu() has the kernel store one word wherever it is told to. */
static void have_kernel_write(volatile void *address)
{
	syscall(SYS_getcpu, address, NULL, NULL);
}

static void have_kernel_write_pages(volatile char *pages, size_t count)
{
	for (size_t page = 0; page < count; page++)
		have_kernel_write(pages + page * getpagesize());
}

static void fault_in_kernel(uint64_t amount)
{
	on_fresh_pages(amount, have_kernel_write_pages);
}

static void store_in_user_space(uint64_t amount)
{
	while (amount--)
		watched_word = 1;
}

static void store_in_kernel(uint64_t amount)
{
	while (amount--)
		have_kernel_write(&watched_word);
}

static void run_instructions(uint64_t amount)
{
	loop_instructions(MAX(amount, INSTRUCTION_STEP));
}

/* How many instructions that takes is unknown, but nearly all of them are the kernel's. */
static void run_kernel_instructions(uint64_t amount)
{
	for (uint64_t call = 0; call < amount / 1000; call++)
		syscall(SYS_getppid);
}

const struct work *work_find(const char *name)
{
	static const struct work works[] = {
		{ "faults", "page-faults:u", 1000, fault_in_user_space, fault_in_kernel },
		{ "stores", "mem:@word/8:w:u", 1000, store_in_user_space, store_in_kernel },
		{ "instructions", "instructions:u", 10000000, run_instructions,
		  run_kernel_instructions },
	};

	if (!HAVE_KNOWN_LOOPS && strcmp(name, "instructions") == 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(works); i++)
		if (strcmp(works[i].name, name) == 0)
			return &works[i];
	return NULL;
}

#include "record/read_ahead.h"

#include "language.h"
#include "support/generator.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>

#define FILE_SIZE (12 << 20)
#define ORIGIN 24
#define START 1003

/* Reads from START to @limit in pieces of up to @longest bytes. Returns how often a block was
 * ready. */
static size_t read_in_pieces(uint64_t limit, size_t longest)
{
	AUTOFREE uint8_t *bytes = malloc(ORIGIN + FILE_SIZE);
	struct lm_input input = { .seekable = true, .origin = ORIGIN };
	size_t wrong = 0, swaps = 0;
	uint64_t state = 1;

	for (size_t i = 0; i < ORIGIN + FILE_SIZE; i++)
		bytes[i] = random_below(&state, 256);
	input.fd = open(scratch_bytes("file", bytes, ORIGIN + FILE_SIZE), O_RDONLY | O_CLOEXEC);
	lm_input_seek(&input, START, limit);
	input.ahead = lm_read_ahead_new(&input);
	for (size_t size = 1; size && !wrong;) {
		const uint8_t *before = input.buffer;

		size = 1 + random_below(&state, longest);
		if (size > lm_input_available(&input))
			usleep(200);
		wrong += lm_input_fill(&input, size, NULL) != 0;
		swaps += before != input.buffer;
		size = MIN(size, lm_input_available(&input));
		wrong += memcmp(lm_input_bytes(&input), bytes + ORIGIN + lm_input_offset(&input),
				size) != 0;
		input.start += size;
	}
	lm_read_ahead_free(input.ahead);
	lm_input_release(&input);
	close(input.fd);
	cr_assert(!wrong && lm_input_offset(&input) == MIN(limit, FILE_SIZE));
	return swaps;
}

Test(record_read_ahead, gives_the_bytes_of_the_file_up_to_the_limit)
{
	cpu_set_t allowed;
	size_t swaps = read_in_pieces(FILE_SIZE - 5, 200);

	if (sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) < 2)
		cr_skip_test("one CPU has no thread to read ahead");
	cr_assert_gt(swaps, 1);
}

Test(record_read_ahead, joins_pieces_that_are_longer_than_a_block_or_its_head)
{
	read_in_pieces(FILE_SIZE, 12000);
	read_in_pieces(FILE_SIZE, 3 * LM_WINDOW_SIZE);
}

Test(record_read_ahead, a_file_that_is_shorter_than_it_says_just_ends)
{
	read_in_pieces(1ULL << 40, 200);
}

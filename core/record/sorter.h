/*
 * Holds undecoded records and releases them by time. Each ring buffer is in order already, so it
 * keeps ascending runs and merges them: a record costs one copy, and ordered input no sorting.
 */
#ifndef LM_RECORD_SORTER_H
#define LM_RECORD_SORTER_H

#include <linesman/record.h>

struct lm_held_record {
	uint64_t time;
	const struct lm_record_event *event;
	uint64_t file_offset;
	uint64_t size;
	uint64_t bytes[];
};

struct lm_sorter_chunk;

/* Records in ascending order that lie side by side. They may go on in another chunk. */
struct lm_sorter_run {
	struct lm_sorter_chunk *chunk; /* NULL when it is empty */
	uint32_t start, end;
};

/* Starts cleared, but for @release and @user. */
struct lm_sorter {
	int (*release)(void *user, const struct lm_held_record *held, struct lm_error *err);
	void *user;
	size_t memory; /* bytes in the chunks that hold records */
	bool any_order; /* a flush need not merge what it releases */

	/* In the order in which they began, so that the earlier one wins a tie. */
	struct lm_sorter_run *runs;
	size_t run_count, run_capacity; /* the second is a power of two */
	/*
	 * A tournament, whose final is at 1 and whose runs stand from @run_capacity on: the time of
	 * each match's oldest record, or UINT64_MAX, and its run. They share the memory of @runs.
	 */
	uint64_t *times;
	uint32_t *winners;
	struct lm_sorter_run open; /* still growing, and not yet among the runs */
	struct lm_sorter_run *growing; /* that or its last sequel; NULL when it is empty */
	uint64_t last_time; /* of the open run */
	struct lm_sorter_chunk *current;
	struct lm_sorter_chunk *spares;
	uint64_t newest, newest_of_last_round;
	uint64_t settled; /* the last known time up to which it was flushed */
};

/* Whether a record with this time stamp has a place in the order. */
static inline bool lm_time_is_known(uint64_t time)
{
	return time && time != UINT64_MAX;
}

/* Drops the records, and leaves the sorter empty and usable. */
void lm_sorter_clear(struct lm_sorter *sorter);

/* Room for @size bytes at a known @time, with only those two filled in. NULL when out of memory. */
struct lm_held_record *lm_sorter_place(struct lm_sorter *sorter, uint64_t time, size_t size);

/* Copies @held and the @held->size bytes at @bytes. */
int lm_sorter_add(struct lm_sorter *sorter, const struct lm_held_record *held, const void *bytes,
		  struct lm_error *err);

/* Releases the records up to and including @time. Their bytes last until another is placed. */
int lm_sorter_flush(struct lm_sorter *sorter, uint64_t time, struct lm_error *err);

/* Every buffer has been drained once more, so none can hold anything older than the last round. */
int lm_sorter_finish_round(struct lm_sorter *sorter, struct lm_error *err);

/* Releases the oldest records until it takes no more than @memory bytes. */
int lm_sorter_shrink(struct lm_sorter *sorter, size_t memory, struct lm_error *err);

/* The same for the sorter in @queue. */
int lm_record_queue_shrink(struct lm_record_queue *queue, size_t memory, struct lm_error *err);

#endif

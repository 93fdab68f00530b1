/*
 * A tally for rows, of which there are thousands. Most of their counts are small and their ids
 * close together, and such an id takes four bytes. Whatever does not fit goes into a full tally.
 */
#ifndef LM_C2C_ABACUS_H
#define LM_C2C_ABACUS_H

#include "c2c/tally/tally.h"

/* A cell has the first count in its low half and the second in its high half. */
#define LM_ABACUS_SHIFT 16
#define LM_ABACUS_LIMIT 0x3fffU /* of each; the bit above catches the carry */
#define LM_ABACUS_CARRIES ((LM_ABACUS_LIMIT + 1) * (1 + (1U << LM_ABACUS_SHIFT)))
#define LM_ABACUS_USED (1U << 31)

/* Starts cleared, and has all its memory from a store. */
struct lm_abacus {
	uint32_t *cells;
	int32_t first_id;
	int32_t tag; /* that of every cell */
	uint32_t width;
	bool scattered; /* an id has proved too far away, so looking for room would seldom pay */
	struct lm_tally rest;
};

/* What lm_abacus_add() adds. */
struct lm_abacus_count {
	int32_t id;
	int32_t tag;
	uint64_t first;
	uint64_t second;
};

int lm_abacus_add_slowly(struct lm_tally_store *store, struct lm_abacus *abacus,
			 struct lm_abacus_count count);

/* Returns whether @count fitted into its id's cell. */
static inline bool lm_abacus_add_to_cell(struct lm_abacus *abacus, struct lm_abacus_count count)
{
	uint32_t index = (uint32_t)count.id - (uint32_t)abacus->first_id, sum;

	if (index >= abacus->width || count.tag != abacus->tag ||
	    (count.first | count.second) > LM_ABACUS_LIMIT)
		return false;
	sum = abacus->cells[index] + (count.first | count.second << LM_ABACUS_SHIFT);
	if (sum & LM_ABACUS_CARRIES)
		return false;
	abacus->cells[index] = sum | LM_ABACUS_USED;
	return true;
}

/* Returns 0 or -ENOMEM. */
static inline int lm_abacus_add(struct lm_tally_store *store, struct lm_abacus *abacus,
				struct lm_abacus_count count)
{
	if (__builtin_expect(lm_abacus_add_to_cell(abacus, count), 1))
		return 0;
	return lm_abacus_add_slowly(store, abacus, count);
}

/* Where a reader is. It is passed by value, so that a loop keeps it in registers. */
struct lm_abacus_reader {
	uint32_t cell;
	uint32_t entry;
	bool ended;
	struct lm_abacus_count count;
};

/* The slow path of lm_abacus_read(). */
struct lm_abacus_reader lm_abacus_read_merged(const struct lm_abacus *abacus, uint32_t cell,
					      uint32_t entry);

/* Goes on to the next id. @reader starts cleared. */
static inline struct lm_abacus_reader lm_abacus_read(const struct lm_abacus *abacus,
						     struct lm_abacus_reader reader)
{
	uint32_t cell = 0;

	if (abacus->rest.count)
		return lm_abacus_read_merged(abacus, reader.cell, reader.entry);
	while (!cell && reader.cell < abacus->width)
		cell = abacus->cells[reader.cell++];
	reader.ended = !cell;
	reader.count =
		(struct lm_abacus_count){ (int32_t)((uint32_t)abacus->first_id + reader.cell - 1),
					  abacus->tag, cell & LM_ABACUS_LIMIT,
					  cell >> LM_ABACUS_SHIFT & LM_ABACUS_LIMIT };
	return reader;
}

/* Loops with @at.count being the counts of each id, in order. */
#define LM_FOREACH_COUNT(at, abacus) \
	for (struct lm_abacus_reader(at) = { 0 }; !((at) = lm_abacus_read(abacus, at)).ended;)

/* Makes a compact tally of the same counts, which must not grow. Returns 0 or -ENOMEM. */
int lm_abacus_to_tally(struct lm_arena *arena, const struct lm_abacus *abacus,
		       struct lm_tally *tally);

/* At least as many as it has ids. */
static inline size_t lm_abacus_room(const struct lm_abacus *abacus)
{
	return abacus->width + abacus->rest.count;
}

#endif

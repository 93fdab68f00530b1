#include "c2c/tally/abacus.h"

#include "language.h"

#include <string.h>

/* A row has a thread or two, or else a crowd: widths in between would only be outgrown. */
#define LEAST_WIDTH 2
#define CROWD_WIDTH 16
#define WIDTH_LIMIT 64

/* Makes a cell for @id, unless that is too far from the others. Returns 0 or -ENOMEM. */
static int make_cell(struct lm_tally_store *store, struct lm_abacus *abacus, int32_t id)
{
	uint32_t used[WIDTH_LIMIT], from = 0, to = abacus->width, width = MAX(to, LEAST_WIDTH);
	int64_t start, low = id, end = (int64_t)id + 1;

	while (from < to && !abacus->cells[from])
		from++;
	while (from < to && !abacus->cells[to - 1])
		to--;
	start = from < to ? (int64_t)abacus->first_id + from : id;
	low = MIN(low, start);
	end = MAX(end, start + to - from);
	abacus->scattered = end - low > WIDTH_LIMIT;
	if (abacus->scattered)
		return 0;
	while (width < end - low)
		width = MAX(2 * width, CROWD_WIDTH);
	/* CPUs and classes are numbered from 0. Another new id may come on either side. */
	low = low >= 0 && end <= width ? 0 : low - (width - (end - low)) / 2;
	low = MAX(MIN(low, (int64_t)INT32_MAX + 1 - width), INT32_MIN);
	for (uint32_t i = from; i < to; i++)
		used[i] = abacus->cells[i];
	if (width > abacus->width) {
		uint32_t *cells = lm_arena_allocate(&store->arena, width, sizeof(*cells));

		if (!cells)
			return -ENOMEM;
		abacus->cells = cells;
	}
	memset(abacus->cells, 0, width * sizeof(*used));
	memcpy(&abacus->cells[start - low], &used[from], (to - from) * sizeof(*used));
	abacus->first_id = (int32_t)low;
	abacus->width = width;
	return 0;
}

static void add_cell(struct lm_abacus_count *count, uint32_t cell)
{
	count->first += cell & LM_ABACUS_LIMIT;
	count->second += cell >> LM_ABACUS_SHIFT & LM_ABACUS_LIMIT;
}

int lm_abacus_add_slowly(struct lm_tally_store *store, struct lm_abacus *abacus,
			 struct lm_abacus_count count)
{
	struct lm_tally_entry *entry;
	uint32_t index;

	if (!abacus->width)
		abacus->tag = count.tag;
	if (count.tag == abacus->tag && (count.first | count.second) <= LM_ABACUS_LIMIT &&
	    !abacus->scattered &&
	    (uint32_t)count.id - (uint32_t)abacus->first_id >= abacus->width &&
	    make_cell(store, abacus, count.id))
		return -ENOMEM;
	if (lm_abacus_add_to_cell(abacus, count))
		return 0;
	entry = lm_tally_in(store, &abacus->rest, count.id);
	if (!entry)
		return -ENOMEM;
	index = (uint32_t)count.id - (uint32_t)abacus->first_id;
	if (index < abacus->width) {
		add_cell(&count, abacus->cells[index]);
		abacus->cells[index] = 0;
	}
	entry->tag = count.tag;
	entry->first += count.first;
	entry->second += count.second;
	return 0;
}

struct lm_abacus_reader lm_abacus_read_merged(const struct lm_abacus *abacus, uint32_t cell,
					      uint32_t entry)
{
	const struct lm_tally *rest = &abacus->rest;
	struct lm_abacus_count count;
	int64_t cell_id;

	while (cell < abacus->width && !abacus->cells[cell])
		cell++;
	while (entry < rest->count && !rest->entries[entry].used)
		entry++;
	cell_id = cell < abacus->width ? (int64_t)abacus->first_id + cell : INT64_MAX;
	if (entry < rest->count && rest->entries[entry].id <= cell_id) {
		const struct lm_tally_entry *own = &rest->entries[entry++];

		count = (struct lm_abacus_count){ own->id, own->tag, own->first, own->second };
	} else if (cell_id != INT64_MAX) {
		count = (struct lm_abacus_count){ .id = (int32_t)cell_id };
	} else {
		return (struct lm_abacus_reader){ .ended = true };
	}
	/* A cell is emptied whenever its id goes to the rest, so it has the later tag. */
	if (count.id == cell_id) {
		count.tag = abacus->tag;
		add_cell(&count, abacus->cells[cell++]);
	}
	return (struct lm_abacus_reader){ cell, entry, false, count };
}

int lm_abacus_to_tally(struct lm_arena *arena, const struct lm_abacus *abacus,
		       struct lm_tally *tally)
{
	struct lm_tally_entry *entries;
	uint32_t ids = 0;

	for (uint32_t i = 0; i < abacus->width; i++)
		ids += abacus->cells[i] != 0;
	for (uint32_t i = 0; i < abacus->rest.count; i++)
		ids += abacus->rest.entries[i].used;
	entries = lm_arena_allocate(arena, ids, sizeof(*entries));
	if (!entries)
		return -ENOMEM;
	*tally = (struct lm_tally){ .entries = entries };
	LM_FOREACH_COUNT(at, abacus)
		entries[tally->count++] =
			(struct lm_tally_entry){ at.count.id, at.count.tag, true, at.count.first,
						 at.count.second };
	tally->first_id = ids ? entries->id : 0;
	return 0;
}

/*
 * A walk over each unit of a binary's DWARF, for the entries that no index leads to. A unit is
 * walked once, by the caller when it is needed or by a second thread before that. Which of them
 * comes first does not change the result.
 */
#ifndef LM_SYMBOL_CENSUS_H
#define LM_SYMBOL_CENSUS_H

#include "symbol/debug_info.h"

/* For @info, whose units are listed. NULL when out of memory. */
struct lm_census *lm_census_new(struct lm_debug_info *info);
void lm_census_free(struct lm_census *census);

/* Sets the second thread to work, where that pays, until the census is stopped or taken. */
void lm_census_start(struct lm_census *census);
void lm_census_stop(struct lm_census *census);

/* Returns when @unit has its function places. */
void lm_census_walk(struct lm_census *census, struct lm_unit *unit);

/* Every unit repeats the records that it uses, and this tells them apart. */
struct lm_record_mark {
	uint64_t name_hash;
	uint64_t size;
	uint64_t line;
};

/* Both are called on the caller's thread, in the order of the file. */
struct lm_census_visitor {
	/* For each variable that may have static storage. @address is 0 unless that is all it says.
	 */
	void (*variable)(struct lm_debug_info *info, Dwarf_Die *entry, uint64_t address);
	/* For the first definition with each mark, and for some of its repeats. */
	void (*record)(struct lm_debug_info *info, Dwarf_Die *entry,
		       const struct lm_record_mark *mark);
};

/* Walks the units that are left. Call it once. */
void lm_census_take(struct lm_census *census, const struct lm_census_visitor *visitor);

uint64_t lm_census_hash(const char *name);

#endif

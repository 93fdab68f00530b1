/*
 * Who uses which bytes at the same moment, as watchpoints show it. A thread that comes back to some
 * bytes after another CPU had the line takes a miss. Padding would have spared it that, unless the
 * other used those very bytes in between. This holds however work moves between threads.
 */
#ifndef LM_C2C_MOMENTS_H
#define LM_C2C_MOMENTS_H

#include <stdbool.h>
#include <stdint.h>

#define LM_MOMENT_HITS 16
#define LM_MASK_BITS 64

struct lm_moment_hit {
	uint64_t time;
	uint64_t bytes; /* a bit for each 64th of the line */
	uint32_t tid;
	int32_t cpu;
	bool writes;
};

/* Starts cleared. */
struct lm_moments {
	struct lm_moment_hit hits[LM_MOMENT_HITS]; /* the latest, in a ring */
	uint64_t count;
	uint64_t together; /* misses that padding would leave */
	uint32_t apart[LM_MASK_BITS]; /* the others, by their first byte */
};

/* Takes the hits that have LM_ACCESS_COMPLETE, in order of time. */
void lm_moments_add(struct lm_moments *moments, const struct lm_moment_hit *hit);

/* How many misses on @bytes padding would have spared. */
uint64_t lm_moments_apart(const struct lm_moments *moments, uint64_t bytes);

#endif

/*
 * Places the time of ticks whose stalling access is in doubt, by what was seen for certain before.
 *
 * `mov (%rax),%rax` destroys its own address, and a tick lands right after it when the load is
 * slow. Ticks elsewhere in the block do see the address; if in one thread they keep seeing the
 * same, it is taken. And where two branches join, the address is known but not which of them ran;
 * it is taken if the thread has been seen to make that very access. If the other branch only enters
 * a loop, in which tick after tick lands there, the access is as good as seen.
 */
#ifndef LM_INFER_RECALL_H
#define LM_INFER_RECALL_H

#include <linesman/decode.h>

#include "base/table.h"

struct lm_recall {
	struct lm_table instructions; /* those that have lost an address */
};

void lm_recall_init(struct lm_recall *recall);
void lm_recall_release(struct lm_recall *recall);

/*
 * For a lost access through a global pointer, suspects the address that this now leads to in thread
 * @tid. Unoptimised code destroys such addresses, and no sample has the pointer.
 */
void lm_suspect_global(int32_t tid, struct lm_block *block);

/* Learns from a tick's block, and gives it back a lost stalling access that can be recalled. */
void lm_recall_apply(struct lm_recall *recall, uint32_t tid, uint64_t time, struct lm_block *block);

/* Learns from an access that hit a watchpoint. */
void lm_recall_hit(struct lm_recall *recall, uint32_t tid, uint64_t time,
		   const struct lm_access *access);

#endif

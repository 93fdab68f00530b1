/*
 * The stage after inference: it says in each access which heap object it touched at that moment,
 * and describes an object in the recording just before the first access to it.
 */
#ifndef LM_INFER_HEAP_STAGE_H
#define LM_INFER_HEAP_STAGE_H

#include <linesman/sample.h>
#include <linesman/symbol.h>

struct lm_heap_stage;

/* @resolver must have been given each record before this stage is. NULL when out of memory. */
struct lm_heap_stage *lm_heap_stage_new(struct lm_resolver *resolver,
					const struct lm_sampler *sampler, struct lm_sink output);
void lm_heap_stage_free(struct lm_heap_stage *stage);

/*
 * Has the tracker preloaded into @target's command, if that is what is measured and it is still
 * held, and then adds the event of the allocations to @recording, after those of the timer source.
 */
int lm_heap_stage_track(struct lm_heap_stage *stage, struct lm_target *target,
			struct lm_recording *recording, struct lm_error *err);

struct lm_sink lm_heap_stage_sink(struct lm_heap_stage *stage);

#endif

/* Where the machine code of a running process comes from: its files, or copies of its memory. */
#ifndef LM_INFER_CODE_SOURCE_H
#define LM_INFER_CODE_SOURCE_H

#include <linesman/decode.h>
#include <linesman/symbol.h>

#include "base/pool.h"

struct lm_code_sources {
	struct lm_pool copies;
	struct lm_table windows;
	size_t copied_size;
};

void lm_code_sources_init(struct lm_code_sources *sources);
void lm_code_sources_release(struct lm_code_sources *sources);

/*
 * Fills in @code with what lies around @ip, starting with an instruction. The same bytes have the
 * same pointer until the sources are released. Returns 0, or what becomes of a tick without them.
 */
enum lm_tick_outcome lm_code_sources_find(struct lm_code_sources *sources,
					  struct lm_resolver *resolver, pid_t pid, uint64_t ip,
					  struct lm_code *code);

/*
 * Programs move their code to anonymous memory to have it on large pages. If that is what @record
 * maps, returns @room with the mapping of the file that the code is from; otherwise @record.
 */
const struct lm_record *lm_restore_moved_code(struct lm_resolver *resolver,
					      const struct lm_record *record,
					      struct lm_record *room);

#endif

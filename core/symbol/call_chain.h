/* Unwinding by .eh_frame, and what a binary keeps for it. */
#ifndef LM_SYMBOL_CALL_CHAIN_H
#define LM_SYMBOL_CALL_CHAIN_H

#include <linesman/symbol.h>

/* What unwinding starts from. */
struct lm_stack_copy {
	uint64_t ip;
	uint64_t stack_pointer;
	uint64_t frame_pointer;
	uint64_t link; /* a leaf's return address, where calls leave it in a register */
	bool after_call; /* @ip is a return address */
	struct lm_bytes bytes; /* from the stack pointer upwards */
};

/* As lm_resolver_unwind(). */
size_t lm_unwind_stack(struct lm_resolver *resolver, pid_t pid, const struct lm_stack_copy *stack,
		       uint64_t *chain, size_t limit);

struct lm_frame_rules;

void lm_frame_rules_free(struct lm_frame_rules *rules);

#endif

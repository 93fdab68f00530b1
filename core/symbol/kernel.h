/* The recorded kernel's symbols, from a vmlinux or from kallsyms. */
#ifndef LM_SYMBOL_KERNEL_H
#define LM_SYMBOL_KERNEL_H

#include "symbol/binary.h"

#include <linesman/symbol.h>

#define LM_KERNEL_NAME "[kernel.kallsyms]"

struct lm_place;

struct lm_kernel {
	const struct lm_mapping *mapping; /* of its image, once a record has given it */
	struct lm_binary *image; /* a vmlinux */
	uint64_t image_bias; /* what KASLR added to its addresses in the recording */
	struct lm_spans kallsyms;
	uint64_t kallsyms_bias;
	struct lm_table modules; /* where each is now, when kallsyms is this machine's */
	bool image_sought;
	bool kallsyms_read;
};

void lm_kernel_release(struct lm_kernel *kernel);

/* As lm_resolver_place(). False without a vmlinux. */
bool lm_kernel_place(struct lm_resolver *resolver, const struct lm_mapping *mapping,
		     uint64_t address, struct lm_place *place);

/* The entry of kallsyms around @address, and what to add to its addresses. */
struct lm_symbol_entry *lm_kallsyms_find(struct lm_resolver *resolver,
					 const struct lm_mapping *mapping, uint64_t address,
					 uint64_t *bias);

#endif

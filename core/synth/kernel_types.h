/* The running kernel's description of its own types (BTF), read in place. */
#ifndef LM_SYNTH_KERNEL_TYPES_H
#define LM_SYNTH_KERNEL_TYPES_H

#include <stdbool.h>
#include <stdint.h>

struct lm_kernel_types;

/* NULL without memory, without BTF, and before Linux 6.16, which first lets it be mapped. */
struct lm_kernel_types *lm_kernel_types_open(void);
void lm_kernel_types_free(struct lm_kernel_types *types);

/* The id of a function; 0 when there is none. */
uint32_t lm_kernel_function(const struct lm_kernel_types *types, const char *name);

/* The id of the type of a function's parameter; 0 when there is none. */
uint32_t lm_kernel_parameter(const struct lm_kernel_types *types, uint32_t function,
			     unsigned int index);

struct lm_kernel_member {
	uint32_t type; /* 0 when there is none */
	uint32_t offset; /* in bytes */
	bool is_pointer;
};

/* A member of the struct that @type is or points at, or of a nameless one within that. */
struct lm_kernel_member lm_kernel_member(const struct lm_kernel_types *types, uint32_t type,
					 const char *name);

#endif

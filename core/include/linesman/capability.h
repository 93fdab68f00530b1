/*
 * What this machine advertises and permits, and if not, why not. Whether a facility then works is
 * for a check to find out. Only a memory source is tried, on a thread that lives for a moment.
 */
#ifndef LINESMAN_CAPABILITY_H
#define LINESMAN_CAPABILITY_H

#include <linesman/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A kind of capability, the same on every machine. */
struct lm_capability_kind {
	const char *name; /* "hitm", or "event" for the family event:NAME */
	const char *argument; /* what follows the colon in a family, such as "NAME"; else NULL */
	const char *subject; /* what goes unverified without it: "HITM" */
	const char *description;
	bool counted; /* its value is a number of things, not 0 or 1 */
};

/* NULL past the last. */
LM_API const struct lm_capability_kind *lm_capability_kind_at(size_t index);
/* The kind of a capability such as "pmu" or "event:branches", or NULL. */
LM_API const struct lm_capability_kind *lm_capability_kind_find(const char *name);

/* One fact about a machine. Its strings are never NULL. */
struct lm_capability {
	const char *name;
	uint64_t value; /* 0 when it is missing */
	const char *detail; /* what was found, or why it is missing */
	const char *remedy; /* what to do about that; may be empty */
};

/* The capabilities of one machine. */
struct lm_capabilities;

struct lm_capabilities_options {
	size_t size;
	/* The CPUs to count and to try events on; NULL for those on which this process may run. */
	const struct lm_cpu_map *cpus;
};

/* This machine's. Each is probed when it is first asked for. */
LM_API int lm_capabilities_open(const struct lm_context *context,
				const struct lm_capabilities_options *options,
				struct lm_capabilities **capabilities, struct lm_error *err);
/* Another machine's, to be filled by lm_capabilities_set(). Nothing is ever probed. */
LM_API int lm_capabilities_new(struct lm_capabilities **capabilities, struct lm_error *err);
LM_API void lm_capabilities_free(struct lm_capabilities *capabilities);

/* Copies @capability in, over any of its name. Its detail and remedy may be NULL. */
LM_API int lm_capabilities_set(struct lm_capabilities *capabilities,
			       const struct lm_capability *capability, struct lm_error *err);

/*
 * Finds or probes one capability, valid until it is set again. -EINVAL for an unknown name, with
 * the nearest valid one in the message; -ENODATA when another machine's set does not say.
 */
LM_API int lm_capabilities_get(struct lm_capabilities *capabilities, const char *name,
			       const struct lm_capability **capability, struct lm_error *err);

/* Those probed or set so far, in that order; NULL past the last. */
LM_API const struct lm_capability *lm_capabilities_at(const struct lm_capabilities *capabilities,
						      size_t index);

/*
 * A need is one term, or several joined by `or`. A term is `NAME`, `not NAME` or `NAME OP NUMBER`,
 * where OP is one of == != < <= > >=. For example "cpus >= 2" or "hitm or peer".
 * This checks the spelling alone. Returns 0 or -EINVAL.
 */
LM_API int lm_need_validate(const char *need, struct lm_error *err);

/* What a machine makes of a need. Valid until the set's next lm_capabilities_meet(). */
struct lm_need_answer {
	bool met;
	const struct lm_capability_kind *kind; /* of the term that held, or else of the first */
	const char *cause; /* why it is not met; empty when it is */
	const char *remedy; /* may be empty */
};

/* Judges @need. Fails as lm_capabilities_get() does. */
LM_API int lm_capabilities_meet(struct lm_capabilities *capabilities, const char *need,
				const struct lm_need_answer **answer, struct lm_error *err);

#ifdef __cplusplus
}
#endif

#endif

/*
 * The memory that the recorder shares with the tracker in every recorded process.
 *
 * Logging an allocation costs as much as dozens of calls to malloc(), so only a site's first ones
 * are logged, and the site is then muted. The recorder grants a budget that bounds the cost, and
 * lifts the muting now and then. The release of whatever was logged is always logged.
 */
#ifndef LM_TRACKER_LOG_H
#define LM_TRACKER_LOG_H

#include "target/preload.h"

#define LM_TRACKER_NAME "linesman-tracker"

#define LM_LOG_EVENTS 16384
#define LM_LOG_BUDGET 8192 /* allocations; half the room is left for releases */
#define LM_LOG_STACK_SIZE 1024 /* enough to get out of an unoptimised container */
#define LM_LOG_SITE_BITS 16

enum lm_log_kind {
	LM_LOG_START = 1, /* of a program; @size is its enum lm_heap_tracking */
	LM_LOG_ALLOCATION,
	LM_LOG_RELEASE,
};

/* Where an allocating function was called from: what unwinding starts with. */
struct lm_log_caller {
	uint64_t return_address;
	uint64_t stack_pointer;
	uint64_t frame_pointer;
};

struct lm_log_event {
	uint64_t time; /* CLOCK_MONOTONIC, in nanoseconds */
	uint64_t address;
	uint64_t size;
	struct lm_log_caller caller;
	int32_t pid;
	uint16_t kind;
	uint16_t stack_size;
	uint32_t stack; /* the index of its copy of the stack */
	uint32_t sequence; /* its position plus one, once the rest is written */
};

struct lm_log {
	/* Read by every allocation, and seldom written. Each pair holds the tags of two sites. */
	uint32_t muted[1 << LM_LOG_SITE_BITS];
	uint16_t logged[1 << LM_LOG_SITE_BITS]; /* since the site was last muted */
	struct lm_preload preload;

	uint32_t head; /* the position of the next event */
	uint32_t tail; /* the recorder has taken all before this one */
	int32_t budget;
	uint32_t next_stack;
	bool has_muted; /* ever */
	uint64_t overflow_time; /* of the last release that found no room; 0 for none */

	struct lm_log_event events[LM_LOG_EVENTS];
	/* The budget keeps one from being used again before the recorder has taken it. */
	uint64_t stacks[LM_LOG_BUDGET][LM_LOG_STACK_SIZE / sizeof(uint64_t)];
};

#endif

/*
 * Gets the allocation tracker into a program that is about to be exec'd. The tracker does so for
 * the programs that its own starts, so this runs after fork() and vfork(), and allocates nothing.
 */
#ifndef LM_TARGET_PRELOAD_H
#define LM_TARGET_PRELOAD_H

#include <linesman/decode.h>

#define LM_PRELOAD_LOG_VARIABLE "LINESMAN_ALLOCATION_LOG="
#define LM_PRELOAD_PATH_SIZE 48

/* Two of the recorder's descriptors, as paths under /proc. */
struct lm_preload {
	char library[LM_PRELOAD_PATH_SIZE]; /* empty when there is nothing to preload */
	char log[LM_PRELOAD_PATH_SIZE];
	uint64_t library_inode; /* the recorder may be gone, and its pid another's */
};

/* The two variables that go at the end of the environment, where the tracker takes them off. */
struct lm_preload_variables {
	char libraries[4096];
	char log[sizeof(LM_PRELOAD_LOG_VARIABLE) + LM_PRELOAD_PATH_SIZE];
};

/* Why the ELF file or script at @path cannot take the tracker, or LM_HEAP_TRACKED. */
enum lm_heap_tracking lm_preload_obstacle(const char *path);

/*
 * Appends @variables to @environment, which has room for two more, if @program can take the
 * tracker. With @search, it is looked up in PATH as execvp() would. Returns whether it did.
 */
bool lm_preload_extend(const struct lm_preload *preload, const char *program, bool search,
		       char **environment, struct lm_preload_variables *variables);

#endif

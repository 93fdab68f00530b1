/* The text files of /proc that describe address spaces. Parsers point into the text they get. */
#ifndef LM_SYNTH_PROC_TEXT_H
#define LM_SYNTH_PROC_TEXT_H

#include <linesman/record.h>

#include <string.h>

/* The name of each CPU's copy of the system call entry, in kallsyms and in records. */
#define LM_KERNEL_TRAMPOLINE "__entry_SYSCALL_64_trampoline"

/*
 * Calls @visit for each line of the file at @path, without its newline, until that returns
 * something other than 0, which is the result. Trouble with the file gives a negative errno.
 */
int lm_each_line(const char *path, int (*visit)(void *user, char *line), void *user);

/* The same for an open file, which it closes. */
int lm_each_line_of(int fd, int (*visit)(void *user, char *line), void *user);

/* Fills in all but the pid and tid. The path is as printed, and "" when there is none. */
bool lm_parse_maps_line(const char *line, struct lm_mmap_record *mapping);

struct lm_task_status {
	struct lm_bytes name; /* no data if it has escapes, which kernels write differently */
	pid_t pid;
	pid_t parent;
	uint64_t thread_count;
	bool has_memory; /* false for kernel threads and zombies */
};

bool lm_parse_status(const char *text, struct lm_task_status *status);

struct lm_kallsyms_line {
	uint64_t address; /* 0 when hidden */
	char type; /* as nm has it */
	const char *name;
	const char *module; /* without its brackets; NULL in the kernel's image */
};

bool lm_parse_kallsyms_line(char *line, struct lm_kallsyms_line *symbol);

struct lm_modules_line {
	const char *name;
	uint64_t size; /* of all its parts, which since Linux 6.4 do not adjoin */
	uint64_t address; /* of its code; 0 when hidden */
};

bool lm_parse_modules_line(char *line, struct lm_modules_line *module);

/* A line of /proc/iomem. @end is exclusive. */
bool lm_parse_iomem_line(const char *line, uint64_t *start, uint64_t *end, const char **name);

#endif

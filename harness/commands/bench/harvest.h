/* Looks at what a run left behind: a fast profiler that collected nothing has won nothing. */
#ifndef LINESMAN_COMMANDS_BENCH_HARVEST_H
#define LINESMAN_COMMANDS_BENCH_HARVEST_H

#include "commands/bench/catalogue.h"
#include "commands/bench/workbench.h"

/* Fills in the bytes written, and the samples kept and lost where they can be told. */
int harvest(const struct workbench *bench, enum collects collects, double values[MEASURES],
	    struct lm_error *err);

/* What follows @text on the first line of a file that has it, or NULL. Free it with free(). */
char *find_in_file(const char *path, const char *text);

#endif

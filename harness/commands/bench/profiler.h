/* The programs under test: releases of a known tool, or any tool given as a template. */
#ifndef LINESMAN_COMMANDS_BENCH_PROFILER_H
#define LINESMAN_COMMANDS_BENCH_PROFILER_H

#include "cli/command.h"
#include "commands/bench/catalogue.h"
#include "commands/bench/workbench.h"

struct profiler {
	char *name;
	char *given; /* the path or the template, as results may show it */
	char *program; /* NULL for a template */
	char *version;
	const struct tool *tool; /* NULL for a template */
	struct recipe_run template;
};

struct profilers {
	struct profiler *items;
	size_t count;
};

/* From each NAME=PATH or NAME=TEMPLATE in @given; if none, this linesman and any perf in PATH. */
int profilers_find(const struct workbench *bench, const struct catalogue *catalogue,
		   const struct word_list *given, struct profilers *profilers,
		   struct lm_error *err);

void profilers_free(struct profilers *profilers);

/* The speed goals are linesman's. perf is in their cases only as the peer. */
bool has_goals(const struct profiler *profiler);

/* Ends @text at its first '=' and returns what follows, or NULL if that is no NAME=VALUE. */
char *split_named(char *text, const char *option, struct lm_error *err);

#endif

/* The call paths to one access, drawn as text. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_CALL_GRAPH_H
#define LINESMAN_COMMANDS_C2C_REPORT_CALL_GRAPH_H

#include <linesman/c2c.h>

#include <stdio.h>

enum call_graph_type {
	CALL_GRAPH_TREE, /* "graph": shares are of the access's samples */
	CALL_GRAPH_FRACTAL, /* shares are of the branch above */
	CALL_GRAPH_FLAT,
	CALL_GRAPH_FOLDED,
	CALL_GRAPH_NONE,
};

struct call_graph_style {
	enum call_graph_type type;
	double threshold; /* percent */
	unsigned long path_limit; /* 0 for none */
	bool callee_first;
	bool by_address;
	bool counts; /* samples in place of percentages */
};

/* Reads perf's "TYPE,THRESHOLD[,LIMIT],ORDER,KEY,VALUE", any part of which may be left out. */
int call_graph_parse(const char *text, struct call_graph_style *style, struct lm_error *err);

/* Prints nothing for an access without call paths. Each line starts with @margin. */
void print_call_graph(FILE *out, const struct lm_c2c_access *access,
		      const struct call_graph_style *style, const char *margin);

#endif

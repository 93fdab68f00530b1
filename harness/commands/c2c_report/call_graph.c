#include "commands/c2c_report/call_graph.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define DEFAULT_THRESHOLD 0.5
#define MOST_PATHS 1e9
/* Eight times the kernel's default. It bounds the recursion below. */
#define DEPTH_LIMIT 1024

struct node {
	char *name; /* escaped */
	uint64_t samples; /* of the paths through it */
	uint64_t ending; /* of those that end at it */
	struct node *parent;
	struct node **children;
	size_t child_count;
};

struct drawing {
	FILE *out;
	const struct call_graph_style *style;
	const char *margin;
	uint64_t total;
	unsigned long paths; /* drawn so far */
};

/* Two of perf's words have no counterpart, and a script that uses them should still run. */
static bool substitute_for(const char *word, struct call_graph_style *style)
{
	if (!strcmp(word, "period")) {
		print_warning("call paths are weighed in samples, as every column is: `period` is "
			      "taken as `count`");
		style->counts = true;
		return true;
	}
	if (strcmp(word, "branch") != 0)
		return false;
	print_warning("`branch` is ignored: call paths show calls, and not the last branches");
	return true;
}

static bool parse_keyword(const char *word, struct call_graph_style *style)
{
	static const char *const types[] = { "graph", "fractal", "flat", "folded", "none" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(word, types[i])) {
			style->type = i;
			return true;
		}
	}
	if (!strcmp(word, "caller") || !strcmp(word, "callee"))
		style->callee_first = !strcmp(word, "callee");
	else if (!strcmp(word, "function") || !strcmp(word, "address"))
		style->by_address = !strcmp(word, "address");
	else if (!strcmp(word, "percent") || !strcmp(word, "count"))
		style->counts = !strcmp(word, "count");
	else
		return substitute_for(word, style);
	return true;
}

int call_graph_parse(const char *text, struct call_graph_style *style, struct lm_error *err)
{
	AUTOFREE char *copy = xstrdup(text);
	int numbers = 0;
	char *rest, *end;

	*style = (struct call_graph_style){ .threshold = DEFAULT_THRESHOLD };
	for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
		double number = strtod(word, &end);
		bool valid = !*end && number >= 0 && number <= (numbers ? MOST_PATHS : 100);

		if (valid && numbers == 0)
			style->threshold = number;
		else if (valid && numbers == 1)
			style->path_limit = (unsigned long)number;
		else if (!parse_keyword(word, style))
			return LM_FAIL(
				err, -EINVAL,
				"'%s' is none of graph, fractal, flat, folded, none; a threshold "
				"up to 100 and then a limit; caller, callee; function, address; "
				"percent, count",
				word);
		numbers += valid;
	}
	return 0;
}

static char *frame_name(const struct lm_c2c_code *code, bool by_address)
{
	AUTOFREE char *name = NULL;

	if (code->symbol && !by_address)
		return escape_text(code->symbol);
	name = xasprintf("%s%s%#" PRIx64, code->symbol ?: "", code->symbol ? " " : "",
			 code->address);
	return escape_text(name);
}

/* Takes @name over. */
static struct node *child_named(struct node *parent, char *name)
{
	struct node *child;

	for (size_t i = 0; i < parent->child_count; i++) {
		if (!strcmp(parent->children[i]->name, name)) {
			free(name);
			return parent->children[i];
		}
	}
	child = xmalloc(sizeof(*child));
	*child = (struct node){ .name = name, .parent = parent };
	*APPEND(parent->children, parent->child_count) = child;
	return child;
}

static void add_stack(struct node *root, const struct lm_c2c_stack *stack,
		      const struct call_graph_style *style)
{
	size_t depth = MIN(stack->frame_count, DEPTH_LIMIT);
	struct node *node = root;

	root->samples += stack->samples;
	for (size_t i = 0; i < depth; i++) {
		const struct lm_c2c_code *code =
			stack->frames[style->callee_first ? i : depth - 1 - i];

		node = child_named(node, frame_name(code, style->by_address));
		node->samples += stack->samples;
	}
	node->ending += stack->samples;
}

static void release_node(struct node *node)
{
	for (size_t i = 0; i < node->child_count; i++) {
		release_node(node->children[i]);
		free(node->children[i]);
	}
	free(node->children);
	free(node->name);
}

static int by_samples(const void *a, const void *b)
{
	const struct node *left = *(struct node *const *)a, *right = *(struct node *const *)b;

	return COMPARE(right->samples, left->samples) ?: strcmp(left->name, right->name);
}

static bool is_shown(const struct drawing *drawing, uint64_t samples, uint64_t whole)
{
	const struct call_graph_style *style = drawing->style;

	return 100.0 * samples / whole >= style->threshold &&
	       (!style->path_limit || drawing->paths < style->path_limit);
}

/* Starts a line with the margin, @indent spaces and the value. */
static void put_value(const struct drawing *drawing, int indent, uint64_t samples, uint64_t whole)
{
	fprintf(drawing->out, "%s%*s", drawing->margin, indent, "");
	if (drawing->style->counts)
		fprintf(drawing->out, "%7" PRIu64 " ", samples);
	else
		fprintf(drawing->out, "%6.2f%% ", 100.0 * samples / whole);
}

/* A frame that all of its parent's paths go through stands under it, without a value. */
static void draw_tree(struct drawing *drawing, struct node *parent, int indent)
{
	uint64_t whole =
		drawing->style->type == CALL_GRAPH_FRACTAL ? parent->samples : drawing->total;

	if (!parent->child_count) {
		drawing->paths++;
		return;
	}
	qsort(parent->children, parent->child_count, sizeof(*parent->children), by_samples);
	for (size_t i = 0; i < parent->child_count; i++) {
		struct node *child = parent->children[i];
		bool continues = parent->name && child->samples == parent->samples;

		if (continues)
			fprintf(drawing->out, "%s%*s", drawing->margin, indent + 4, "");
		else if (is_shown(drawing, child->samples, whole))
			put_value(drawing, indent, child->samples, whole);
		else
			continue;
		fprintf(drawing->out, "%s\n", child->name);
		draw_tree(drawing, child, continues ? indent : indent + 4);
	}
}

struct path_list {
	struct node **ends;
	size_t count;
};

/* Also makes each node's samples those that end at it, which is what paths are sorted by. */
static void collect_paths(struct node *node, struct path_list *list)
{
	if (node->ending && node->name)
		*APPEND(list->ends, list->count) = node;
	for (size_t i = 0; i < node->child_count; i++)
		collect_paths(node->children[i], list);
	node->samples = node->ending;
}

static void put_path(const struct drawing *drawing, const struct node *node)
{
	if (node->parent->name) {
		put_path(drawing, node->parent);
		if (drawing->style->type == CALL_GRAPH_FOLDED)
			fputc(';', drawing->out);
		else
			fprintf(drawing->out, "\n%s%8s", drawing->margin, "");
	}
	fputs(node->name, drawing->out);
}

static void draw_paths(struct drawing *drawing, struct node *root)
{
	struct path_list list = { 0 };

	collect_paths(root, &list);
	sort_array(list.ends, list.count, sizeof(*list.ends), by_samples);
	for (size_t i = 0;
	     i < list.count && is_shown(drawing, list.ends[i]->ending, drawing->total);
	     i++, drawing->paths++) {
		put_value(drawing, 0, list.ends[i]->ending, drawing->total);
		put_path(drawing, list.ends[i]);
		fputc('\n', drawing->out);
	}
	free(list.ends);
}

static void draw_stacks(FILE *out, const struct lm_c2c_access *access,
			const struct call_graph_style *style, const char *margin)
{
	struct drawing drawing = { .out = out, .style = style, .margin = margin };
	struct node root = { 0 };

	for (size_t i = 0; i < access->stack_count; i++)
		add_stack(&root, access->stacks[i], style);
	drawing.total = root.samples;
	if (style->type == CALL_GRAPH_FLAT || style->type == CALL_GRAPH_FOLDED)
		draw_paths(&drawing, &root);
	else
		draw_tree(&drawing, &root, 0);
	release_node(&root);
}

void print_call_graph(FILE *out, const struct lm_c2c_access *access,
		      const struct call_graph_style *style, const char *margin)
{
	if (access->stack_count && style->type != CALL_GRAPH_NONE)
		draw_stacks(out, access, style, margin);
}

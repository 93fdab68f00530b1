/* The cells that are words or lists. */
#include "commands/c2c_report/report.h"

#include "base/memory.h"
#include "output/cpu_list.h"

#include <inttypes.h>
#include <string.h>

/* Without --full-symbols, longer names are cut. */
#define SYMBOL_LIMIT 30
#define LISTED_THREADS 4

static char *name_or(const char *name, const char *otherwise)
{
	return xstrdup(name ?: otherwise);
}

char *sharing_text(const struct subject *subject)
{
	return xstrdup(lm_c2c_sharing_name(subject->line->sharing));
}

char *variable_text(const struct subject *subject)
{
	return name_or(subject->line->object ?: subject->line->mapping, "-");
}

char *field_text(const struct subject *subject)
{
	return name_or(subject->access->field, "-");
}

/* In the kernel's list syntax: "0-1,3". */
char *data_nodes_text(const struct subject *subject)
{
	const struct lm_c2c_placement *placement =
		subject->access ? subject->access->placement : subject->line->placement;
	const int *nodes = placement->nodes;
	size_t length;
	char *text;
	FILE *out;

	if (!placement->node_count)
		return xstrdup("N/A");
	out = xmemstream(&text, &length);
	for (size_t first = 0, last = 0; first < placement->node_count; first = ++last) {
		while (last + 1 < placement->node_count && nodes[last + 1] == nodes[last] + 1)
			last++;
		fprintf(out, "%s%d", first ? "," : "", nodes[first]);
		if (last > first)
			fprintf(out, "-%d", nodes[last]);
	}
	fclose(out);
	return text;
}

char *thread_text(const struct subject *subject)
{
	const struct lm_c2c_access *access = subject->access;

	for (size_t i = 0; i < access->thread_count; i++) {
		if (access->threads[i]->tid == access->tid && access->threads[i]->name)
			return xasprintf("%d:%s", access->tid, access->threads[i]->name);
	}
	return xasprintf("%d", access->tid);
}

char *threads_text(const struct subject *subject)
{
	const struct lm_c2c_access *access = subject->access;
	size_t length;
	char *text;
	FILE *out = xmemstream(&text, &length);

	for (size_t i = 0; i < MIN(access->thread_count, LISTED_THREADS); i++)
		fprintf(out, "%s%d", i ? "," : "", access->threads[i]->tid);
	if (access->thread_count > LISTED_THREADS)
		fprintf(out, ",+%zu", access->thread_count - LISTED_THREADS);
	fclose(out);
	return text;
}

char *cpus_text(const struct subject *subject)
{
	return cpu_list_text(subject->access->cpus);
}

char *symbol_text(const struct subject *subject)
{
	const struct lm_c2c_code *code = subject->access->code;
	char offset[] = "0x0000000000000000", *text;
	const char *name = code->symbol ?: offset;
	size_t length = strlen(name);

	spell_number(&offset[sizeof(offset) - 1], code->object_offset, 16, 0);
	if (!subject->report->style.full_symbols && length > SYMBOL_LIMIT) {
		/* Not in the middle of a UTF-8 sequence. */
		for (length = SYMBOL_LIMIT - 2; length && (name[length] & 0xc0) == 0x80;)
			length--;
	}
	text = xmalloc(length + sizeof("[.] .."));
	stpcpy(mempcpy(stpcpy(text, code->kernel ? "[k] " : "[.] "), name, length),
	       name[length] ? ".." : "");
	return text;
}

char *binary_text(const struct subject *subject)
{
	return name_or(subject->access->code->object, "[unknown]");
}

char *source_text(const struct subject *subject)
{
	return name_or(subject->access->code->source, "??:0");
}

static char *node_share(uint64_t part, uint64_t whole)
{
	return whole ? xasprintf("%5.1f%%", 100.0 * part / whole) : xstrdup("   n/a");
}

/* What -N and -NN add to a node's id. */
static char *node_detail(const struct subject *subject, const struct lm_c2c_node *node)
{
	AUTOFREE char *cpus = cpu_list_text(node->cpus);
	AUTOFREE char *metric = node_share(node->metric, subject->access->metric);
	AUTOFREE char *stores = node_share(node->stores, subject->access->writes);

	if (subject->report->style.node_detail == NODES_WITH_CPUS)
		return xasprintf("{%s}", cpus);
	return xasprintf("{%2zu %s %s}", lm_cpu_map_count(node->cpus), metric, stores);
}

char *cpu_nodes_text(const struct subject *subject)
{
	char *text = xstrdup("");

	for (size_t i = 0; i < subject->access->node_count; i++) {
		const struct lm_c2c_node *node = subject->access->nodes[i];
		AUTOFREE char *detail =
			subject->report->style.node_detail ? node_detail(subject, node) : NULL;
		AUTOFREE char *before = text;
		char digits[] = "           ?", *end = &digits[sizeof(digits) - 1];
		char *id = node->id < 0 ? end - 1 : spell_number(end, node->id, 10, 1);

		/* Each takes two columns, with a space between them. */
		id = MIN(id, end - 2) - (i > 0);
		text = xmalloc(strlen(before) + strlen(id) + strlen(detail ?: "") + 1);
		stpcpy(stpcpy(stpcpy(text, before), id), detail ?: "");
	}
	return text;
}

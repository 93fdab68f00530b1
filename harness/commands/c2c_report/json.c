/* `c2c report --json`, as results/c2c.schema.json describes it. */
#include "base/escape.h"
#include "base/memory.h"
#include "commands/c2c_report/finding.h"
#include "commands/c2c_report/object.h"
#include "commands/c2c_report/verdict.h"

#include <math.h>
#include <string.h>

DEFINE_AUTO(finding);
DEFINE_AUTO(report_verdict);

#define SET(object, key, value) json_object_set_new_nocheck(object, key, value)

static json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static json_t *counters_json(const struct lm_c2c_totals *totals, const struct lm_c2c_stats *stats)
{
	json_t *object = json_object();
	const char *name;

	for (int counter = 0; (name = lm_c2c_counter_name(counter)); counter++) {
		if (!is_inferred(totals) || counter == LM_C2C_NR_ENTRIES ||
		    counter == LM_C2C_LOCKS || counter == LM_C2C_LOAD || counter == LM_C2C_STORE)
			SET(object, name, json_count(lm_c2c_count(stats, counter)));
	}
	return object;
}

/* Sets perf's counters under @key, and beside them what only hardware gives. */
static void add_stats(json_t *object, const char *key, const struct lm_c2c_totals *totals,
		      const struct lm_c2c_stats *stats)
{
	json_t *exact, *latency;
	const char *name;

	SET(object, key, counters_json(totals, stats));
	if (is_inferred(totals))
		return;
	SET(object, "exact", exact = json_object());
	for (int source = 0; (name = lm_c2c_source_name(source)); source++)
		SET(exact, name, json_count(lm_c2c_loads_from(stats, source)));
	SET(object, "mean_cycles", latency = json_object());
	for (int kind = 0; (name = lm_c2c_latency_name(kind)); kind++)
		SET(latency, name, json_measure(lm_c2c_mean_latency(stats, kind)));
}

static void add_placement(json_t *object, const struct lm_c2c_totals *totals,
			  const struct lm_c2c_placement *placement)
{
	json_t *nodes;

	if (is_inferred(totals))
		return;
	SET(object, "data_nodes", nodes = json_array());
	for (size_t i = 0; i < placement->node_count; i++)
		json_array_append_new(nodes, json_integer(placement->nodes[i]));
	SET(object, "pa_count", json_count(placement->changes));
}

static void add_threads(json_t *object, const struct lm_c2c_access *access)
{
	json_t *tids = json_array(), *threads = json_array(), *cpus = json_array();
	json_t *nodes = json_array();

	for (size_t i = 0; i < access->thread_count; i++) {
		const struct lm_c2c_thread *thread = access->threads[i];

		json_array_append_new(tids, json_integer(thread->tid));
		json_array_append_new(threads,
				      json_pack("{si si so so so}", "pid", thread->pid, "tid",
						thread->tid, "name", json_text(thread->name),
						"reads", json_count(thread->reads), "writes",
						json_count(thread->writes)));
	}
	for (size_t i = 0; i < lm_cpu_map_count(access->cpus); i++)
		json_array_append_new(cpus, json_integer(lm_cpu_map_at(access->cpus, i).number));
	for (size_t i = 0; i < access->node_count; i++) {
		if (access->nodes[i]->id >= 0)
			json_array_append_new(nodes, json_integer(access->nodes[i]->id));
	}
	SET(object, "tids", tids);
	SET(object, "cpus", cpus);
	SET(object, "nodes", nodes);
	SET(object, "threads", threads);
}

static json_t *stacks_json(const struct lm_c2c_access *access)
{
	json_t *stacks = json_array();

	for (size_t i = 0; i < access->stack_count; i++) {
		const struct lm_c2c_stack *stack = access->stacks[i];
		json_t *frames = json_array();

		for (size_t j = 0; j < stack->frame_count; j++)
			json_array_append_new(
				frames, json_pack("{so so}", "address",
						  json_address(stack->frames[j]->address), "symbol",
						  json_text(stack->frames[j]->symbol)));
		json_array_append_new(stacks,
				      json_pack("{so so}", "samples", json_count(stack->samples),
						"frames", frames));
	}
	return stacks;
}

static json_t *call_json(const struct lm_c2c_code *code)
{
	return json_pack("{so so so so}", "source", json_text(code->source), "symbol",
			 json_text(code->symbol), "binary", json_text(code->object),
			 "binary_offset", json_address(code->object_offset));
}

static json_t *allocation_json(const struct lm_c2c_allocation *allocation)
{
	json_t *object = call_json(allocation->code);

	SET(object, "address", json_address(allocation->address));
	SET(object, "size", json_count(allocation->size));
	SET(object, "variable", json_text(allocation->variable));
	return object;
}

static void add_allocations(json_t *object, const struct lm_c2c_line *line)
{
	const struct lm_c2c_access *accesses[ALLOCATION_LIMIT];
	size_t count = contended_allocations(line, accesses);
	json_t *allocations = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(allocations, allocation_json(accesses[i]->allocation));
	SET(object, "allocations", allocations);
	SET(object, "untracked", json_text(why_untracked(line)));
}

static json_t *access_json(const struct lm_c2c_totals *totals, const struct lm_c2c_access *access)
{
	json_t *object = json_object();

	SET(object, "offset", json_integer(access->offset));
	SET(object, "size", access->size ? json_integer(access->size) : json_null());
	SET(object, "field", json_text(access->field));
	SET(object, "expression", json_text(access->expression));
	if (access->allocation) {
		json_t *allocation = allocation_json(access->allocation);

		SET(allocation, "offset", json_count(access->allocation_offset));
		SET(object, "allocation", allocation);
	}
	if (access->caller)
		SET(object, "caller", call_json(access->caller));
	SET(object, "symbol", json_text(access->code->symbol));
	SET(object, "source", json_text(access->code->source));
	SET(object, "binary", json_text(access->code->object));
	SET(object, "code_address", json_address(access->code->address));
	SET(object, "reads", json_count(access->reads));
	SET(object, "writes", json_count(access->writes));
	if (is_inferred(totals))
		SET(object, "cpu_seconds", json_real(access->metric / 1e9));
	add_threads(object, access);
	add_placement(object, totals, access->placement);
	add_stats(object, "stats", totals, access->stats);
	if (access->stack_count)
		SET(object, "call_paths", stacks_json(access));
	return object;
}

/* The format has four kinds of sharing. A line listed without any has "contended": false. */
static json_t *sharing_json(enum lm_c2c_sharing sharing)
{
	return json_string(lm_c2c_sharing_name(
		sharing == LM_C2C_NOT_CONTENDED ? LM_C2C_SHARING_UNKNOWN : sharing));
}

static void add_layout(json_t *object, const struct lm_c2c_line *line)
{
	json_t *fields = json_array(), *windows = json_array();

	for (size_t i = 0; i < line->field_count; i++) {
		const struct lm_c2c_field *field = line->fields[i];

		if (!field->padding)
			json_array_append_new(fields, json_pack("{si si so so}", "offset",
								field->offset, "size", field->size,
								"name", json_text(field->name),
								"type", json_text(field->type)));
	}
	for (size_t i = 0; i < line->window_count; i++)
		json_array_append_new(windows,
				      json_pack("{sf sf so}", "start", line->windows[i]->start,
						"end", line->windows[i]->end, "sharing",
						sharing_json(line->windows[i]->sharing)));
	SET(object, "fields", fields);
	SET(object, "windows", windows);
}

static json_t *line_json(const struct lm_c2c_totals *totals, const struct lm_c2c_line *line)
{
	AUTO(finding) *finding = line_finding_new(totals, line);
	json_t *object = json_object(), *accesses = json_array();

	SET(object, "address", json_address(line->address));
	SET(object, "pid", json_integer(line->pid));
	SET(object, "share", json_real(line->share));
	if (is_inferred(totals))
		SET(object, "cpu_time_share", json_real(line->cpu_time_share));
	SET(object, "sharing", sharing_json(line->sharing));
	SET(object, "contended", json_boolean(line->sharing != LM_C2C_NOT_CONTENDED));
	SET(object, "latent", json_boolean(line->latent));
	SET(object, "runtime", json_text(line->runtime));
	SET(object, "object", json_text(line->object));
	SET(object, "type", json_text(line->type));
	SET(object, "declaration", json_text(line->declaration));
	SET(object, "mapping", json_text(line->mapping));
	add_allocations(object, line);
	SET(object, "finding", json_text(finding->title));
	SET(object, "remedy", json_text(finding->remedy));
	add_placement(object, totals, line->placement);
	add_stats(object, "stats", totals, line->stats);
	add_layout(object, line);
	for (size_t i = 0; i < line->access_count; i++)
		json_array_append_new(accesses, access_json(totals, line->accesses[i]));
	SET(object, "accesses", accesses);
	return object;
}

/* A line in brief: `lines` has the rest, under the same address. */
static json_t *member_json(const struct lm_c2c_totals *totals, const struct lm_c2c_line *line)
{
	json_t *object =
		json_pack("{so si so sf}", "address", json_address(line->address), "pid", line->pid,
			  "sharing", sharing_json(line->sharing), "share", line->share);

	if (is_inferred(totals))
		SET(object, "cpu_time_share", json_real(line->cpu_time_share));
	return object;
}

static json_t *finding_json(const struct lm_c2c_totals *totals, const struct lm_c2c_finding *cause)
{
	AUTO(finding) *finding = finding_new(totals, cause);
	json_t *object = json_object(), *statements = json_array(), *lines = json_array();
	const struct lm_c2c_line *first = cause->lines[0];

	for (size_t i = 0; i < finding->statement_count; i++)
		json_array_append_new(statements, json_text(finding->statements[i]));
	json_array_extend(statements, finding->origins);
	for (size_t i = 0; i < cause->line_count; i++)
		json_array_append_new(lines, member_json(totals, cause->lines[i]));
	SET(object, "sharing", sharing_json(cause->sharing));
	SET(object, "latent", json_boolean(cause->latent));
	SET(object, "share", json_real(cause->share));
	SET(object, "cpu_time_share", json_measure(cause->cpu_time_share));
	SET(object, "object", json_text(first->object));
	SET(object, "type", json_text(first->type));
	SET(object, "declaration", json_text(first->declaration));
	SET(object, "stride", cause->stride ? json_integer(cause->stride) : json_null());
	SET(object, "extent", cause->stride ? json_count(cause->extent) : json_null());
	SET(object, "finding", json_text(finding->title));
	SET(object, "statements", statements);
	SET(object, "remedy", json_text(finding->remedy));
	SET(object, "proposal", json_text(finding->proposal));
	add_allocations(object, first);
	SET(object, "lines", lines);
	return object;
}

static json_t *findings_json(const struct report *report)
{
	json_t *findings = json_array();

	for (size_t rank = 0; rank < report->finding_count; rank++)
		json_array_append_new(findings,
				      finding_json(report->totals, report->findings[rank]));
	return findings;
}

static json_t *head_json(const struct report *report)
{
	AUTO(report_verdict) *verdict = report_verdict_new(report);
	const struct lm_c2c_totals *totals = report->totals;
	json_t *events = json_array();
	json_t *head = json_pack(
		"{ss si ss sb ss ss sO ss si}", "format", "linesman-c2c", "version", 1, "evidence",
		lm_c2c_evidence_name(totals->evidence), "generated", totals->generated, "verdict",
		lm_c2c_outcome_name(report->verdict->outcome), "summary", verdict->headline,
		"notes", verdict->caveats, "display", lm_c2c_display_name(totals->display),
		"line_size", totals->line_size);

	for (size_t i = 0; totals->events[i]; i++)
		json_array_append_new(events, json_text(totals->events[i]));
	SET(head, "findings", findings_json(report));
	SET(head, "events", events);
	SET(head, "seconds", json_real(totals->seconds));
	SET(head, "lost", json_count(totals->lost));
	SET(head, "too_short", json_boolean(totals->too_short));
	if (is_inferred(totals)) {
		SET(head, "took_turns", json_boolean(totals->took_turns));
		SET(head, "ticks", json_count(totals->ticks));
		SET(head, "cpu_seconds", json_real(totals->cpu_seconds));
		SET(head, "undecoded_share", json_real(totals->undecoded_share));
		SET(head, "unsampled_share", json_real(totals->unsampled_share));
		SET(head, "jit_share", json_real(totals->jit_share));
	} else {
		SET(head, "blind_reason", json_text(totals->blind_reason));
	}
	add_stats(head, "totals", totals, totals->stats);
	SET(head, "shared_lines", json_count(totals->shared_lines));
	SET(head, "shared_totals", counters_json(totals, totals->shared));
	return head;
}

/* Writes @value, which it takes over, less its last @cut bytes and with @margin on each line. */
static void put_part(FILE *out, json_t *value, const char *margin, size_t cut)
{
	AUTOFREE char *text = NULL;
	size_t length;
	FILE *stream = xmemstream(&text, &length);

	put_json(stream, value);
	fclose(stream);
	json_decref(value);
	text[length - cut] = '\0';
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		fprintf(out, "%s%s%s", margin, line, rest ? "\n" : "");
}

/* One line at a time: the tree of a whole --show-all report would take gigabytes. */
void print_report_json(FILE *out, const struct report *report)
{
	put_part(out, head_json(report), "", strlen("\n}\n"));
	fputs(",\n  \"lines\": [", out);
	for (size_t i = 0; i < report->line_count; i++) {
		fputs(i ? ",\n" : "\n", out);
		put_part(out, line_json(report->totals, report->lines[i]), "    ", strlen("\n"));
	}
	fputs(report->line_count ? "\n  ]\n}\n" : "]\n}\n", out);
}

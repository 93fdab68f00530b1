#include "probe/trace_truth.h"

#include "base/memory.h"
#include "output/trace_line.h"

#include <errno.h>
#include <string.h>

enum source {
	SOURCE_PID,
	SOURCE_TID,
	SOURCE_CPU,
	SOURCE_TIME,
	SOURCE_FIELD,
};

struct condition {
	enum source source;
	const struct lm_tracepoint_field *field;
	size_t element;
	const char *text; /* what a string must be */
	uint64_t low, high;
	bool names_thread; /* @low is its tid */
};

struct statement {
	const char *text;
	const char *event;
	struct condition *conditions;
	size_t condition_count;
	bool matched;
};

struct statements {
	struct statement *items;
	size_t count;
};

struct thread_ids {
	pid_t tid;
	int64_t kernel_id;
};

struct trace_truth {
	struct statements records, allowances;
	struct thread_ids *threads; /* those that a condition names */
	size_t thread_count;
	size_t first_unmatched, next; /* indices of records */
	size_t matched, unstated, reordered;
	char *first_unstated;
};

DEFINE_AUTO(trace_truth);

static struct thread_ids *find_thread(const struct trace_truth *truth, pid_t tid)
{
	for (size_t i = 0; i < truth->thread_count; i++)
		if (truth->threads[i].tid == tid)
			return &truth->threads[i];
	return NULL;
}

static int parse_subject(const struct lm_tracepoint *format, char *name,
			 struct condition *condition, struct lm_error *err)
{
	static const char *const sources[SOURCE_FIELD] = { "sample.pid", "sample.tid", "sample.cpu",
							   "sample.time" };
	char *bracket = strchr(name, '[');

	while (condition->source < SOURCE_FIELD && strcmp(name, sources[condition->source]) != 0)
		condition->source++;
	if (condition->source != SOURCE_FIELD)
		return 0;
	if (bracket) {
		*bracket = '\0';
		condition->element = strtoul(bracket + 1, NULL, 10);
	}
	return lm_tracepoint_field_find(format, name, LM_FIELD_ANY, &condition->field, err);
}

static int parse_value(struct trace_truth *truth, const char *value, struct condition *condition,
		       struct lm_error *err)
{
	const char *number = value;
	char *end;

	if (condition->field && condition->field->kind == LM_FIELD_STRING) {
		condition->text = value;
		return 0;
	}
	condition->names_thread = starts_with(value, "thread:");
	if (condition->names_thread)
		number += strlen("thread:");
	/* A negative number wraps, as a signed field's value does. */
	condition->low = condition->high = strtoull(number, &end, 0);
	if (end != number && !strncmp(end, "..", 2)) {
		number = end + 2;
		condition->high = strtoull(number, &end, 0);
	}
	if (end == number || *end)
		return LM_FAIL(err, -EINVAL, "'%s' is not a number or a range", value);
	if (condition->names_thread && !find_thread(truth, (pid_t)condition->low))
		*APPEND(truth->threads, truth->thread_count) =
			(struct thread_ids){ (pid_t)condition->low, -1 };
	return 0;
}

static int parse_statement(struct trace_truth *truth, const struct truth_line *line,
			   const struct lm_tracepoint *format, struct statements *list,
			   struct lm_error *err)
{
	struct statement *statement = APPEND(list->items, list->count);
	int ret = 0;

	*statement = (struct statement){ .text = line->text, .event = line->words[1] };
	for (size_t i = 2; !ret && i < line->word_count; i++) {
		struct condition *condition =
			APPEND(statement->conditions, statement->condition_count);
		const char *word = line->words[i], *equals = strchr(word, '=');
		AUTOFREE char *name = equals ? xstrndup(word, equals - word) : NULL;

		if (!equals)
			return LM_FAIL(err, -EINVAL, "'%s' is not FIELD=VALUE", word);
		ret = parse_subject(format, name, condition, err);
		ret = ret ?: parse_value(truth, equals + 1, condition, err);
	}
	return ret;
}

static const struct lm_tracepoint *find_format(const struct tracepoint_formats *formats,
					       const char *name)
{
	for (size_t i = 0; name && i < formats->count; i++)
		if (formats->by_event[i] && !strcmp(lm_tracepoint_name(formats->by_event[i]), name))
			return formats->by_event[i];
	return NULL;
}

int trace_truth_new(const struct ground_truth *stated, const struct tracepoint_formats *formats,
		    struct trace_truth **truth, struct lm_error *err)
{
	AUTO(trace_truth) *made = xcalloc(1, sizeof(*made));

	for (size_t i = 0; i < stated->line_count; i++) {
		const struct truth_line *line = &stated->lines[i];
		/* What it says of tracepoints that the check leaves out is no concern of ours. */
		const struct lm_tracepoint *format =
			line->word_count > 1 ? find_format(formats, line->words[1]) : NULL;
		int ret = 0;

		if (format && !strcmp(line->words[0], "record"))
			ret = parse_statement(made, line, format, &made->records, err);
		else if (format && !strcmp(line->words[0], "allow"))
			ret = parse_statement(made, line, format, &made->allowances, err);
		if (ret) {
			lm_error_prefix(err, "line %zu of the ground truth", i + 1);
			return ret;
		}
	}
	*truth = TAKE(made);
	return 0;
}

static void release_statements(struct statements *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].conditions);
	free(list->items);
}

void trace_truth_free(struct trace_truth *truth)
{
	if (!truth)
		return;
	release_statements(&truth->records);
	release_statements(&truth->allowances);
	free(truth->threads);
	free(truth->first_unstated);
	free(truth);
}

/* A sample's tid is in our pid namespace, and its common_pid in the kernel's own. */
void trace_truth_learn(struct trace_truth *truth, const struct lm_tracepoint *format,
		       const struct lm_sample *sample)
{
	struct thread_ids *thread = find_thread(truth, sample->tid);
	const struct lm_tracepoint_field *field;

	if (thread && thread->kernel_id < 0 &&
	    !lm_tracepoint_field_find(format, "common_pid", LM_FIELD_COMMON, &field, NULL))
		lm_tracepoint_field_number(field, sample, &thread->kernel_id, NULL);
}

static bool holds(const struct trace_truth *truth, const struct condition *condition,
		  const struct lm_sample *sample)
{
	int64_t values[] = { sample->pid, sample->tid, sample->cpu, (int64_t)sample->time, 0 };
	int64_t *value = &values[condition->source];
	struct lm_bytes text;

	if (condition->text)
		return !lm_tracepoint_field_bytes(condition->field, sample, &text, NULL) &&
		       text.size == strlen(condition->text) &&
		       !memcmp(text.data, condition->text, text.size);
	if (condition->field &&
	    lm_tracepoint_field_element(condition->field, sample, condition->element, value, NULL))
		return false;
	if (condition->names_thread)
		return *value == find_thread(truth, (pid_t)condition->low)->kernel_id;
	return (uint64_t)*value - condition->low <= condition->high - condition->low;
}

/* The first statement in [@from, @to) that is not yet matched and describes the sample, or @to. */
static size_t find_statement(const struct trace_truth *truth, const struct statements *list,
			     size_t from, size_t to, const char *event,
			     const struct lm_sample *sample)
{
	for (; from < to; from++) {
		const struct statement *statement = &list->items[from];
		size_t held = 0;

		if (statement->matched || strcmp(statement->event, event) != 0)
			continue;
		while (held < statement->condition_count &&
		       holds(truth, &statement->conditions[held], sample))
			held++;
		if (held == statement->condition_count)
			break;
	}
	return from;
}

static char *describe(const struct lm_tracepoint *format, const struct lm_sample *sample)
{
	struct trace_columns columns = { .event = lm_tracepoint_name(format) };
	const struct lm_tracepoint_field *field;
	size_t length;
	char *text;
	FILE *out = xmemstream(&text, &length);

	for (size_t i = 0; (field = lm_tracepoint_field_at(format, i)); i++)
		if (!field->common || !strcmp(field->name, "common_pid"))
			*APPEND(columns.fields, columns.field_count) = field;
	put_trace_line(out, false, &columns, sample, "thread");
	fclose(out);
	free(columns.fields);
	text[length - 1] = '\0';
	return text;
}

void trace_truth_match(struct trace_truth *truth, const struct lm_tracepoint *format,
		       const struct lm_sample *sample)
{
	const struct statements *allowances = &truth->allowances;
	const char *event = lm_tracepoint_name(format);
	struct statements *records = &truth->records;
	size_t index = find_statement(truth, records, truth->next, records->count, event, sample);

	/* Looking onward first keeps a run that lost many records from taking quadratic time. */
	if (index == records->count) {
		index = find_statement(truth, records, truth->first_unmatched, truth->next, event,
				       sample);
		index = index < truth->next ? index : records->count;
	}
	if (index < records->count) {
		records->items[index].matched = true;
		truth->matched++;
		truth->reordered += index < truth->next;
		truth->next = index + 1;
		while (truth->first_unmatched < records->count &&
		       records->items[truth->first_unmatched].matched)
			truth->first_unmatched++;
	} else if (find_statement(truth, allowances, 0, allowances->count, event, sample) ==
			   allowances->count &&
		   !truth->unstated++) {
		truth->first_unstated = describe(format, sample);
	}
}

void trace_truth_report(const struct trace_truth *truth, struct evaluation *evaluation)
{
	const struct statements *records = &truth->records;

	/* With nothing stated, "none is missing" would be a pass that means nothing. */
	if (!records->count)
		return;
	evaluation_metric(evaluation, records->count, "stated");
	evaluation_metric(evaluation, truth->matched, "matched");
	evaluation_metric(evaluation, records->count - truth->matched, "missing");
	evaluation_metric(evaluation, truth->unstated, "unstated");
	evaluation_metric(evaluation, truth->reordered, "reordered");
	if (truth->first_unmatched < records->count)
		evaluation_note(evaluation, "the first that is missing: %s",
				records->items[truth->first_unmatched].text);
	if (truth->first_unstated)
		evaluation_note(evaluation, "the first that was not stated: %s",
				truth->first_unstated);
}

#include "comparison/result_set.h"

#include "base/escape.h"
#include "comparison/readers.h"
#include "input/json_fields.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define NEWEST_VERSION 1
/* The results of a 256-CPU machine, every check repeated on each CPU, take a tenth of this. */
#define LARGEST_FILE (256 << 20)

struct runs runs_from_json(const json_t *values)
{
	struct runs runs = { 0 };
	const json_t *value;
	size_t i;

	if (json_is_number(values))
		*APPEND(runs.values, runs.count) = json_number_value(values);
	json_array_foreach(values, i, value)
		if (json_is_number(value))
			*APPEND(runs.values, runs.count) = json_number_value(value);
	return runs;
}

int result_set_add(struct result_set *set, const char *name, const json_t *source,
		   const char *const *statuses, struct entry **entry, struct lm_error *err)
{
	const char *status = string_at(source, "status");

	while (*statuses && strcmp(*statuses, status) != 0)
		statuses++;
	if (!*statuses)
		return LM_FAIL(err, -EINVAL, "%s has the unknown status '%s'", name, status);
	if (result_set_find(set, name))
		return LM_FAIL(err, -EINVAL, "%s appears twice, so it cannot be matched", name);
	json_object_set_new(set->entry_index, name, json_integer(set->entry_count));
	*entry = APPEND(set->entries, set->entry_count);
	**entry = (struct entry){
		.name = xstrdup(name),
		.status = status,
		.reason = string_at(source, "reason"),
		.seconds = NAN,
		.figure_index = json_object(),
	};
	return 0;
}

void entry_add(struct entry *entry, struct figure figure)
{
	if (!figure.runs.count) {
		free(figure.against_control.values);
		return;
	}
	json_object_set_new(entry->figure_index, figure.name, json_integer(entry->figure_count));
	*APPEND(entry->figures, entry->figure_count) = figure;
}

const struct entry *result_set_find(const struct result_set *set, const char *name)
{
	const json_t *index = json_object_get(set->entry_index, name);

	return index && set->entries ? &set->entries[json_integer_value(index)] : NULL;
}

const struct figure *entry_find(const struct entry *entry, const char *name)
{
	const json_t *index;

	if (!entry || !entry_is_measured(entry))
		return NULL;
	index = json_object_get(entry->figure_index, name);
	return index ? &entry->figures[json_integer_value(index)] : NULL;
}

bool entry_is_good(const struct entry *entry)
{
	return strcmp(entry->status, "pass") == 0 || strcmp(entry->status, "ok") == 0;
}

bool entry_is_measured(const struct entry *entry)
{
	return entry_is_good(entry) || strcmp(entry->status, "fail") == 0;
}

const char *direction_name(enum direction direction)
{
	static const char *const names[] = { NULL, "lower", "higher" };

	return names[direction];
}

static struct result_set *result_set_new(const char *label)
{
	struct result_set *set = xcalloc(1, sizeof(*set));

	set->label = xstrdup(label);
	set->complete = true;
	set->entry_index = json_object();
	return set;
}

void result_set_free(struct result_set *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < set->entry_count; i++) {
		struct entry *entry = &set->entries[i];

		for (size_t j = 0; j < entry->figure_count; j++) {
			free(entry->figures[j].runs.values);
			free(entry->figures[j].against_control.values);
		}
		free(entry->figures);
		json_decref(entry->figure_index);
		free(entry->name);
	}
	free(set->entries);
	json_decref(set->entry_index);
	json_decref(set->document);
	free(set->label);
	free(set);
}

static void skip_byte_order_mark(FILE *in)
{
	int first = getc(in);

	if (first != 0xef || getc(in) != 0xbb || getc(in) != 0xbf)
		ungetc(first, in);
}

/*
 * Integers are parsed as reals, since jansson refuses those beyond 63 bits. This turns the others
 * back, or a document that is written out again would have "version": 1.0.
 */
static json_t *with_integers(json_t *value)
{
	const char *key;
	json_t *inner;
	size_t i;

	if (json_is_real(value))
		return json_measure(json_real_value(value));
	json_array_foreach(value, i, inner)
		json_array_set_new(value, i, with_integers(inner));
	json_object_foreach(value, key, inner)
		json_object_iter_set_new(value, json_object_key_to_iter(key), with_integers(inner));
	return json_incref(value);
}

static int parse_stream(FILE *in, const char *path, json_t **document, struct lm_error *err)
{
	struct stat status = { 0 };
	json_auto_t *parsed = NULL;
	json_error_t error;

	fstat(fileno(in), &status);
	if (S_ISDIR(status.st_mode))
		return LM_FAIL(err, -EISDIR, "%s is a folder; name its results.json or bench.json",
			       path);
	if (status.st_size > LARGEST_FILE)
		return LM_FAIL(err, -EFBIG, "%s is over %d MiB, too large for a file of results",
			       path, LARGEST_FILE >> 20);
	skip_byte_order_mark(in);
	parsed = json_loadf(in, JSON_DECODE_INT_AS_REAL, &error);
	if (!parsed)
		return LM_FAIL(err, -EINVAL,
			       "%s:%d:%d: not valid JSON (%s); compare takes the results.json of "
			       "'check' or the bench.json of 'bench'",
			       path, error.line, error.column, error.text);
	*document = with_integers(parsed);
	return 0;
}

static int read_document(struct result_set *set, struct lm_error *err)
{
	const char *format = string_at(set->document, "format");
	double version = number_at(set->document, "version");

	if (strcmp(format, "linesman-bench") == 0)
		set->kind = RESULTS_OF_BENCH;
	else if (strcmp(format, "linesman-results") != 0)
		return LM_FAIL(err, -EINVAL,
			       "its format is '%s'; compare takes linesman-results from 'check' or "
			       "linesman-bench from 'bench'",
			       *format ? format : "not stated");
	if (version > NEWEST_VERSION)
		return LM_FAIL(err, -ENOTSUP,
			       "%s version %g is newer than version %d, which this linesman reads; "
			       "use a newer linesman",
			       format, version, NEWEST_VERSION);
	if (version != NEWEST_VERSION)
		return LM_FAIL(err, -EINVAL, "it has no valid \"version\"");
	return set->kind == RESULTS_OF_BENCH ? read_bench_results(set, NULL, err)
					     : read_check_results(set, err);
}

int result_set_load(const char *path, struct result_set **loaded, struct lm_error *err)
{
	AUTO(result_set) *set = result_set_new(path);
	FILE *in = fopen(path, "re");
	int ret;

	if (!in)
		return LM_FAIL_SYSTEM(err, errno, "cannot open %s", path);
	ret = parse_stream(in, path, &set->document, err);
	fclose(in);
	if (ret)
		return ret;
	ret = read_document(set, err);
	if (ret) {
		lm_error_prefix(err, "%s", path);
		return ret;
	}
	*loaded = TAKE(set);
	return 0;
}

int result_set_of_profiler(json_t *bench, const char *profiler, struct result_set **set,
			   struct lm_error *err)
{
	*set = result_set_new(profiler);
	(*set)->kind = RESULTS_OF_BENCH;
	(*set)->document = json_incref(bench);
	return read_bench_results(*set, profiler, err);
}

#include "probe/synth/compare.h"

#include "base/escape.h"
#include "base/memory.h"
#include "input/json_fields.h"
#include "probe/synth/census.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

#define NOTES_PER_TALLY 3

/* Becomes the metrics NAME.compared and NAME.wrong. */
struct tally {
	struct evaluation *evaluation;
	const char *name;
	bool emitted; /* /proc is held against the kernel's records, and either may be wrong */
	unsigned int compared;
	unsigned int wrong;
};

static char *describe(const json_t *value)
{
	return value ? json_dumps(value, JSON_ENCODE_ANY) : xstrdup("nothing");
}

static void count(struct tally *tally, bool right, const char *subject, const json_t *expected,
		  const json_t *synthesized)
{
	tally->compared++;
	if (!right && tally->wrong++ < NOTES_PER_TALLY) {
		AUTOFREE char *wanted = describe(expected), *found = describe(synthesized);

		evaluation_note(tally->evaluation, "%s, %s: %s %s, /proc gives %s", tally->name,
				subject, tally->emitted ? "the kernel emitted" : "expected", wanted,
				found);
	}
}

static void count_equal(struct tally *tally, const char *subject, const json_t *expected,
			const json_t *synthesized)
{
	count(tally, json_equal(expected, synthesized), subject, expected, synthesized);
}

/* That none is wrong means nothing where none was compared. */
static void report(const struct tally *tally)
{
	evaluation_metric(tally->evaluation, tally->compared, "%s.compared", tally->name);
	evaluation_metric(tally->evaluation,
			  tally->compared || tally->wrong ? (double)tally->wrong : NAN, "%s.wrong",
			  tally->name);
}

static uint64_t address_at(const json_t *object, const char *key)
{
	return census_address(json_object_get(object, key));
}

/* From the workload's "x6869". */
static json_t *stated_text(const char *word)
{
	size_t length = (strlen(word) - 1) / 2;
	AUTOFREE char *bytes = xcalloc(length + 1, 1);

	for (size_t i = 0; i < length; i++)
		bytes[i] = (char)strtol((char[]){ word[2 * i + 1], word[2 * i + 2], 0 }, NULL, 16);
	return census_text(bytes);
}

static bool is_statement(const struct truth_line *line, const char *kind, size_t word_count)
{
	return line->word_count == word_count && strcmp(line->words[0], kind) == 0;
}

/* A thread on either side counts. */
static void compare_names(struct tally *tally, json_t *expected, json_t *synthesized)
{
	const char *tid;
	json_t *thread;

	json_object_foreach(expected, tid, thread)
		count_equal(tally, tid, json_object_get(thread, "name"),
			    json_object_get(json_object_get(synthesized, tid), "name"));
	json_object_foreach(synthesized, tid, thread) {
		if (!json_object_get(expected, tid))
			count(tally, false, tid, NULL, thread);
	}
	report(tally);
}

static void compare_stated_threads(struct evaluation *evaluation, json_t *threads)
{
	struct tally names = { .evaluation = evaluation, .name = "threads" };
	struct tally namespaces = { .evaluation = evaluation, .name = "namespaces" };
	json_auto_t *stated = json_object(), *distinct = json_object();

	for (size_t i = 0; i < evaluation->truth->line_count; i++) {
		const struct truth_line *line = &evaluation->truth->lines[i];
		char *const *words = line->words;

		if (is_statement(line, "task", 3))
			json_object_set_new(stated, words[1],
					    json_pack("{so}", "name", stated_text(words[2])));
		if (is_statement(line, "namespace", 5)) {
			json_auto_t *id = json_sprintf("%s:%s", words[3], words[4]);
			json_t *list =
				json_object_get(json_object_get(threads, words[1]), "namespaces");

			count_equal(&namespaces, words[1], id,
				    json_array_get(list, strtoul(words[2], NULL, 10)));
			json_object_set_new(distinct, words[4], json_true());
		}
	}
	compare_names(&names, stated, threads);
	report(&namespaces);
	evaluation_metric(evaluation, json_object_size(distinct), "namespaces.distinct");
}

/* The workload cannot learn the inode of shared memory that has no descriptor, and states 0. */
static json_t *stated_mapping(char *const *words, const json_t *synthesized)
{
	uint64_t numbers[7];

	for (size_t i = 1; i < ARRAY_SIZE(numbers); i++)
		numbers[i] = strtoull(words[i], NULL, 10);
	return json_pack("{so so so si sb so so}", "start", json_address(numbers[1]), "end",
			 json_address(numbers[1] + numbers[2]), "offset", json_address(numbers[5]),
			 "protection", (int)numbers[3], "shared", (int)numbers[4], "inode",
			 json_address(numbers[6] ?: address_at(synthesized, "inode")), "path",
			 stated_text(words[7]));
}

static void compare_stated_mappings(struct evaluation *evaluation, const json_t *mappings)
{
	struct tally tally = { .evaluation = evaluation, .name = "mappings" };
	bool data = with_flag(evaluation->with, "data", true);

	for (size_t i = 0; i < evaluation->truth->line_count; i++) {
		const struct truth_line *line = &evaluation->truth->lines[i];
		json_auto_t *stated = NULL;
		const json_t *found;

		if (!is_statement(line, "mapping", 8))
			continue;
		found = census_mapping_at(mappings, strtoull(line->words[1], NULL, 10));
		stated = stated_mapping(line->words, found);
		if (data || (json_integer_value(json_object_get(stated, "protection")) & PROT_EXEC))
			count_equal(&tally, string_at(stated, "path"), stated, found);
		else
			count(&tally, !found, string_at(stated, "path"), NULL, found);
	}
	report(&tally);
	evaluation_metric(evaluation, json_array_size(mappings), "mappings.synthesized");
}

/* Anonymous memory is named by where it lies at the moment, and its offset means nothing. */
static bool is_anonymous(const json_t *mapping)
{
	const char *path = string_at(mapping, "path");

	return strcmp(path, "//anon") == 0 || strcmp(path, "[heap]") == 0 ||
	       strcmp(path, "[stack]") == 0;
}

/* The kernel does not announce that a mapping was split, so their bounds may differ. */
static bool maps_the_same(const json_t *a, const json_t *b)
{
	static const char *const keys[] = { "protection", "shared", "inode" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!json_equal(json_object_get(a, keys[i]), json_object_get(b, keys[i])))
			return false;
	}
	if (is_anonymous(a) && is_anonymous(b))
		return true;
	return strcmp(string_at(a, "path"), string_at(b, "path")) == 0 &&
	       (string_at(a, "path")[0] == '[' ||
		address_at(a, "start") - address_at(a, "offset") ==
			address_at(b, "start") - address_at(b, "offset"));
}

static void compare_emitted_mappings(struct evaluation *evaluation, const json_t *emitted,
				     const json_t *synthesized)
{
	struct tally tally = { .evaluation = evaluation,
			       .name = "emitted.mappings",
			       .emitted = true };
	json_t *mapping;
	size_t i;

	json_array_foreach(synthesized, i, mapping) {
		const json_t *last = census_mapping_at(emitted, address_at(mapping, "end") - 1);
		const json_t *first = census_mapping_at(emitted, address_at(mapping, "start"));
		/* Nor does it announce that the stack grew. */
		bool starts_right = maps_the_same(mapping, first) ||
				    strcmp(string_at(mapping, "path"), "[stack]") == 0;

		count(&tally, starts_right && maps_the_same(mapping, last),
		      string_at(mapping, "path"), starts_right ? last : first, mapping);
	}
	report(&tally);
}

static void compare_emitted(struct evaluation *evaluation, const json_t *emitted,
			    const json_t *synthesized)
{
	struct tally names = { .evaluation = evaluation,
			       .name = "emitted.threads",
			       .emitted = true };
	struct tally namespaces = { .evaluation = evaluation,
				    .name = "emitted.namespaces",
				    .emitted = true };
	json_t *threads = json_object_get(synthesized, "threads"), *thread;
	const char *tid;

	if (json_integer_value(json_object_get(emitted, "lost")))
		evaluation_inconclusive(evaluation, "the kernel's ring buffer overflowed");
	compare_names(&names, json_object_get(emitted, "threads"), threads);
	json_object_foreach(json_object_get(emitted, "threads"), tid, thread) {
		if (json_object_get(thread, "namespaces"))
			count_equal(&namespaces, tid, json_object_get(thread, "namespaces"),
				    json_object_get(json_object_get(threads, tid), "namespaces"));
	}
	report(&namespaces);
	compare_emitted_mappings(evaluation, json_object_get(emitted, "mappings"),
				 json_object_get(synthesized, "mappings"));
}

static void compare_landmarks(struct evaluation *evaluation, json_t *landmarks,
			      const json_t *mappings)
{
	struct tally image = { .evaluation = evaluation, .name = "image" };
	struct tally modules = { .evaluation = evaluation, .name = "modules" };
	const char *owner, *key;
	json_t *marks, *address;

	json_object_foreach(landmarks, owner, marks) {
		json_object_foreach(marks, key, address) {
			const json_t *mapping =
				census_mapping_at(mappings, census_address(address));

			count(strcmp(owner, "[kernel.kallsyms]") == 0 ? &image : &modules,
			      starts_with(string_at(mapping, "path"), owner), owner, address,
			      mapping);
		}
	}
	report(&image);
	report(&modules);
}

static void compare_samples(struct evaluation *evaluation, const json_t *samples,
			    const json_t *mappings)
{
	double total = json_array_size(samples), mapped = 0;
	json_t *ip;
	size_t i;

	json_array_foreach(samples, i, ip)
		mapped += !!census_mapping_at(mappings, census_address(ip));
	evaluation_metric(evaluation, total, "samples.kernel");
	if (total)
		evaluation_metric(evaluation, mapped / total, "samples.mapped_share");
}

int compare_censuses(struct evaluation *evaluation, struct lm_error *err)
{
	const json_t *synthesized = json_object_get(evaluation->readings, "synthesized");
	const json_t *emitted = json_object_get(evaluation->readings, "emitted");
	const json_t *kernel = json_object_get(synthesized, "kernel");
	json_t *landmarks = json_object_get(evaluation->readings, "landmarks");

	if (*string_at(evaluation->readings, "refused")) {
		evaluation_skip(evaluation, "%s", string_at(evaluation->readings, "refused"));
		return 0;
	}
	if (!synthesized)
		return LM_FAIL(
			err, -ENODATA,
			"nothing was synthesized: the command must say `begin`, or the check "
			"have `ready` or `duration`");
	compare_stated_threads(evaluation, json_object_get(synthesized, "threads"));
	compare_stated_mappings(evaluation, json_object_get(synthesized, "mappings"));
	evaluation_metric(evaluation, json_object_size(json_object_get(synthesized, "threads")),
			  "threads.synthesized");
	evaluation_metric(evaluation, json_integer_value(json_object_get(synthesized, "truncated")),
			  "mappings.truncated");
	if (emitted)
		compare_emitted(evaluation, emitted, synthesized);
	if (landmarks)
		compare_landmarks(evaluation, landmarks, kernel);
	if (landmarks && emitted)
		compare_samples(evaluation, json_object_get(emitted, "samples"), kernel);
	return 0;
}

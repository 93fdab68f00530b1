#include "check/results/known.h"

#include "base/memory.h"
#include "check/results/entry.h"
#include "check/suite/suite_set.h"
#include "input/json_fields.h"
#include "machine/kernel_log.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

DEFINE_AUTO(tree);

static const struct tree *entries_of(const struct tree *root)
{
	return root && root->kind == TREE_MAP ? tree_get(root, "known") : root;
}

static int check_entry(const struct tree *entry, struct lm_error *err)
{
	static const char *const keys[] = { "check",   "cpu",	 "microcode", "kernel",
					    "warning", "reason", NULL };
	int ret = tree_check_keys(entry, keys, err);

	if (ret)
		return ret;
	TREE_FOREACH(entry, item) {
		const char *text = "";

		ret = tree_text(item, &text, err);
		if (ret || !text[0])
			return ret ?: TREE_FAIL(item, err, "'%s' is empty", item->key);
	}
	if (!tree_get(entry, "check") || !tree_get(entry, "reason"))
		return TREE_FAIL(entry, err, "a known failure needs a 'check' and a 'reason'");
	return 0;
}

int known_load(const char *path, struct tree **known, struct lm_error *err)
{
	static const char *const keys[] = { "known", "version", NULL };
	AUTO(tree) *root = NULL;
	const struct tree *entries;
	long version;
	int ret = tree_load(path, &root, err);

	if (!ret && root->kind == TREE_MAP)
		ret = tree_check_keys(root, keys, err)
			      ?: tree_integer(tree_get(root, "version"), 1, 1, &version, err);
	if (ret)
		return ret;
	entries = entries_of(root);
	if (entries && entries->kind != TREE_LIST && (!entries->text || entries->text[0]))
		return TREE_FAIL(entries, err,
				 "known failures are a list, each with a 'check' and a 'reason'");
	TREE_FOREACH(entries, entry)
		ret = ret ?: check_entry(entry, err);
	if (!ret)
		*known = TAKE(root);
	return ret;
}

static bool glob_matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

/* Whether @text starts with whole fields that are @start: 6.1 starts 6.1.0, but not 6.12. */
static bool starts_with_fields(const char *text, const char *start)
{
	size_t length = strlen(start);

	return strncasecmp(text, start, length) == 0 && !isalnum((unsigned char)text[length]);
}

static bool cpu_matches(const char *pattern, const json_t *machine)
{
	const char *name = string_at(machine, "cpu"), *id = string_at(machine, "cpu_id");

	return glob_matches(pattern, name) || strcasestr(name, pattern) ||
	       glob_matches(pattern, id) || starts_with_fields(id, pattern);
}

static bool microcode_matches(const char *pattern, const char *microcode)
{
	char *end;
	unsigned long long wanted = strtoull(pattern, &end, 16);

	return glob_matches(pattern, microcode) ||
	       (!*end && microcode[0] && wanted == strtoull(microcode, NULL, 16));
}

/* One warning that is known does not excuse another after it. */
static bool every_warning_matches(const char *pattern, const json_t *lines)
{
	const char *before = NULL;

	for (size_t i = 0; i < json_array_size(lines); i++) {
		const char *line = json_string_value(json_array_get(lines, i)) ?: "";

		if ((!before ||
		     (kernel_message_ends_warning(before) && kernel_message_is_warning(line))) &&
		    !glob_matches(pattern, line) && !strstr(line, pattern))
			return false;
		before = line;
	}
	return before;
}

/* An erratum in a count does not excuse an oops, nor the other way round. */
static bool failure_matches(const struct tree *warning, const json_t *entry)
{
	const json_t *logged = json_object_get(entry, "kernel_warnings");

	if (entry_status(entry) != STATUS_FAIL)
		return true;
	if (entry_count_repeats(entry, STATUS_ERROR))
		return false;
	return warning ? every_warning_matches(warning->text, logged) : !json_array_size(logged);
}

static bool applies(const struct tree *known, const json_t *machine, const json_t *entry)
{
	const struct tree *cpu = tree_get(known, "cpu"), *kernel = tree_get(known, "kernel");
	const struct tree *microcode = tree_get(known, "microcode");
	const char *pattern = tree_get(known, "check")->text, *suite = string_at(entry, "suite");
	const char *release = string_at(machine, "kernel");

	return (check_name_matches(pattern, suite, string_at(entry, "name")) ||
		check_name_matches(pattern, suite, string_at(entry, "check"))) &&
	       failure_matches(tree_get(known, "warning"), entry) &&
	       (!cpu || cpu_matches(cpu->text, machine)) &&
	       (!microcode ||
		microcode_matches(microcode->text, string_at(machine, "microcode"))) &&
	       (!kernel || glob_matches(kernel->text, release) ||
		starts_with_fields(release, kernel->text));
}

const char *known_reason(const struct tree *known, const json_t *machine, const json_t *entry)
{
	TREE_FOREACH(entries_of(known), item) {
		if (applies(item, machine, entry))
			return tree_get(item, "reason")->text;
	}
	return NULL;
}

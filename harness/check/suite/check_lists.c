#include "check/suite/check_lists.h"

#include "base/memory.h"
#include "check/suite/metric_names.h"
#include "input/words.h"

#include <linesman/capability.h>

#include <string.h>

#define LIST_LIMIT 1000
/* Up to this many edits, a word is taken for a misspelling of a suite's own name. */
#define MISSPELLING_DISTANCE 2

struct list_reader {
	const struct suite *suite;
	struct check *check;
	/* Takes the scalar @node. Its place is put in front of any message. */
	int (*read)(struct list_reader *reader, const struct tree *node);
	char ***words; /* where needs and texts go */
	const char *label; /* what stands before each text, or NULL */
	const struct tree *defined; /* the named need that is being expanded, or NULL */
	size_t *count;
	struct lm_error *err;
};

/* Reads each text of a list, or the one text that stands for a list. */
static int read_each(struct list_reader *reader, const struct tree *node)
{
	const char *text = "";
	int ret = 0;

	if (!node)
		return 0;
	if (node->kind == TREE_LIST) {
		TREE_FOREACH(node, item)
			ret = ret ?: read_each(reader, item);
		return ret;
	}
	ret = tree_text(node, &text, reader->err);
	if (ret || !text[0])
		return ret;
	if (++*reader->count > LIST_LIMIT)
		return TREE_FAIL(node, reader->err, "a list has at most %d items", LIST_LIMIT);
	return reader->read(reader, node) ? TREE_LOCATE(node, reader->err) : 0;
}

static void add_once(char ***words, const char *word)
{
	for (char **known = *words; known && *known; known++) {
		if (strcmp(*known, word) == 0)
			return;
	}
	words_add(words, word);
}

/* The library's message stands, unless one of the suite's own names was meant. */
static int refuse_need(const struct list_reader *reader, const char *need)
{
	TREE_FOREACH(tree_get(reader->suite->tree, "named-needs"), named) {
		if (strstr(need, named->key) ||
		    lm_name_distance(need, named->key) <= MISSPELLING_DISTANCE)
			return LM_FAIL(
				reader->err, -EINVAL,
				"unknown need '%.200s'; the nearest is the named need '%.80s', "
				"which takes no 'not' or 'or' and serves only below its line",
				need, named->key);
	}
	return -EINVAL;
}

static int read_need(struct list_reader *reader, const struct tree *node);

/*
 * A name hides a capability, so that a suite still loads when a release adds one of that name. A
 * definition sees only those above it, so none goes round in a circle.
 */
static int add_need(const struct list_reader *reader, const char *need, char ***needs)
{
	TREE_FOREACH(tree_get(reader->suite->tree, "named-needs"), named) {
		struct list_reader inner = *reader;

		if (named == reader->defined)
			break;
		inner.read = read_need;
		inner.words = needs;
		inner.defined = named;
		if (strcmp(named->key, need) == 0)
			return read_each(&inner, named);
	}
	add_once(needs, need);
	return lm_need_validate(need, reader->err) ? refuse_need(reader, need) : 0;
}

static int read_need(struct list_reader *reader, const struct tree *node)
{
	return add_need(reader, node->text, reader->words);
}

int named_needs_check(const struct suite *suite, struct lm_error *err)
{
	const struct tree *map = tree_get(suite->tree, "named-needs");

	if (map && (map->kind != TREE_MAP || map->count > LIST_LIMIT))
		return TREE_FAIL(
			map, err,
			"'named-needs' must be a mapping of at most %d, as in {NAME: NEED}",
			LIST_LIMIT);
	TREE_FOREACH(map, named) {
		AUTOWORDS char **needs = NULL;
		size_t count = 0;
		struct list_reader reader = { .suite = suite,
					      .read = read_need,
					      .words = &needs,
					      .defined = named,
					      .count = &count,
					      .err = err };
		int ret = read_each(&reader, named);

		if (ret || !needs)
			return ret ?: TREE_FAIL(named, err, "'%.80s' names no need", named->key);
	}
	return 0;
}

static int read_text(struct list_reader *reader, const struct tree *node)
{
	AUTOFREE char *text = reader->label ? xasprintf("%s: %s", reader->label, node->text)
					    : xstrdup(node->text);

	add_once(reader->words, text);
	return 0;
}

static int add_claim(struct list_reader *reader, struct claim_list *list, const struct tree *node)
{
	const struct check *check = reader->check;
	struct lm_error *err = reader->err;
	struct expectation *expectation;
	struct claim *claim;
	const char *name;
	int ret;

	/* YAML joins "a > 1" and a deeper "- b > 0" into one, which parses as a subtraction. */
	if (node->folded && strstr(node->text, " - "))
		return LM_FAIL(err, -EINVAL,
			       "several lines are read as the one expectation '%.200s'; indent a "
			       "list's items alike, or quote it if that is meant",
			       node->text);
	ret = expectation_parse(node->text, &expectation, err);
	if (ret)
		return ret;
	claim = APPEND(list->items, list->count);
	claim->expectation = expectation;
	if (expectation_condition(expectation))
		ret = add_need(reader, expectation_condition(expectation), &claim->needs);
	for (size_t i = 0; !ret && (name = expectation_name_at(expectation, i)); i++) {
		ret = metric_name_check(check, name, err);
		if (!ret && list == &check->given && metric_is_measured(name))
			return LM_FAIL(err, -EINVAL,
				       "'given' cannot rest on '%.80s', which is under test; use "
				       "truth.* or machine.*, or move it to 'expect'",
				       name);
	}
	return ret;
}

static int read_given(struct list_reader *reader, const struct tree *node)
{
	return add_claim(reader, &reader->check->given, node);
}

static int read_expect(struct list_reader *reader, const struct tree *node)
{
	return add_claim(reader, &reader->check->expect, node);
}

static int read_list(struct list_reader reader, const struct tree *node)
{
	static const char *const culprits[] = { "kernel",  "firmware", "hypervisor",
						"silicon", "program",  NULL };
	size_t count = 0;
	int ret;

	reader.count = &count;
	if (!node || node->kind != TREE_MAP || reader.words != &reader.check->causes)
		return read_each(&reader, node);
	ret = tree_check_keys(node, culprits, reader.err);
	TREE_FOREACH(node, item) {
		reader.label = item->key;
		ret = ret ?: read_each(&reader, item);
	}
	return ret;
}

int check_lists_read(struct check *check, const struct layers *layers, struct lm_error *err)
{
	/* A skip names the most basic need that is missing; of the rest, a check's own say most. */
	const struct {
		const char *key;
		int (*read)(struct list_reader *reader, const struct tree *node);
		char ***words;
		bool outermost_first;
	} lists[] = {
		{ "needs", read_need, &check->needs, true },
		{ "causes", read_text, &check->causes, false },
		{ "try", read_text, &check->advice, false },
		{ "given", read_given, NULL, false },
		{ "expect", read_expect, NULL, false },
	};
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		const struct list_reader reader = { .suite = check->suite,
						    .check = check,
						    .read = lists[i].read,
						    .words = lists[i].words,
						    .err = err };

		for (int step = 0; !ret && step < LAYER_COUNT; step++) {
			int layer = lists[i].outermost_first ? LAYER_COUNT - 1 - step : step;

			ret = read_list(reader, tree_get(layers->maps[layer], lists[i].key));
		}
	}
	if (!ret && !check->expect.count)
		return TREE_FAIL(layers->maps[LAYER_CHECK], err,
				 "the check '%s' has no 'expect', so it could never fail",
				 check->name);
	return ret;
}

static void release_claims(struct claim_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		expectation_free(list->items[i].expectation);
		words_free(list->items[i].needs);
	}
	free(list->items);
}

void check_lists_release(struct check *check)
{
	words_free(check->causes);
	words_free(check->advice);
	words_free(check->needs);
	release_claims(&check->given);
	release_claims(&check->expect);
}

/* Reads typed values out of the tree, with messages that say what was wanted. */
#include "input/yaml_tree.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"
#include "input/words.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

const struct tree *tree_get(const struct tree *map, const char *key)
{
	TREE_FOREACH(map, item) {
		if (item->key && strcmp(item->key, key) == 0)
			return item;
	}
	return NULL;
}

void tree_error(const struct tree *node, struct lm_error *err, const char *format, ...)
{
	char message[LM_ERROR_MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	lm_error_set(err, -EINVAL, "%s:%u: %s", node->path, node->line, message);
}

static int refuse(const struct tree *node, const char *wanted, struct lm_error *err)
{
	AUTOFREE char *subject = node->key ? xasprintf("'%s'", node->key) : xstrdup("this");

	if (node->kind != TREE_SCALAR)
		return TREE_FAIL(node, err, "%s must be %s, not a %s", subject, wanted,
				 node->kind == TREE_MAP ? "mapping" : "list");
	if (!node->text[0])
		return TREE_FAIL(node, err, "%s must be %s, and is empty", subject, wanted);
	return TREE_FAIL(node, err, "%s must be %s, not '%.80s'", subject, wanted, node->text);
}

int tree_check_keys(const struct tree *map, const char *const *keys, struct lm_error *err)
{
	if (map->kind != TREE_MAP)
		return refuse(map, "a mapping of `key: value` lines", err);
	TREE_FOREACH(map, item) {
		struct nearest nearest = { .typed = item->key };
		size_t i = 0;

		while (keys[i] && strcmp(keys[i], item->key) != 0)
			i++;
		if (keys[i])
			continue;
		for (i = 0; keys[i]; i++)
			nearest_consider(&nearest, keys[i]);
		if (!nearest.name)
			return LM_FAIL(err, -EINVAL,
				       "%s:%u: unknown key '%.80s'; none is taken here", item->path,
				       item->key_line, item->key);
		return LM_FAIL(err, -EINVAL, "%s:%u: unknown key '%.80s'; the nearest is '%s'",
			       item->path, item->key_line, item->key, nearest.name);
	}
	return 0;
}

int tree_text(const struct tree *node, const char **value, struct lm_error *err)
{
	if (node && node->kind != TREE_SCALAR)
		return refuse(node, "text (quote it if it holds ': ')", err);
	if (node)
		*value = node->text;
	return 0;
}

static bool is_word(const struct tree *node, const char *word)
{
	return node->kind == TREE_SCALAR && strcasecmp(node->text, word) == 0;
}

int tree_flag(const struct tree *node, bool *value, struct lm_error *err)
{
	if (!node)
		return 0;
	if (is_word(node, "true") || is_word(node, "yes"))
		*value = true;
	else if (is_word(node, "false") || is_word(node, "no"))
		*value = false;
	else
		return refuse(node, "true or false", err);
	return 0;
}

/* NAN unless the node is one finite number. */
static double number_of(const struct tree *node)
{
	double number;
	char *end;

	if (node->kind != TREE_SCALAR)
		return NAN;
	number = strtod(node->text, &end);
	return end == node->text || *end || !isfinite(number) ? NAN : number;
}

int tree_number(const struct tree *node, double minimum, double maximum, double *value,
		struct lm_error *err)
{
	AUTOFREE char *wanted = NULL;

	if (!node)
		return 0;
	if (number_of(node) >= minimum && number_of(node) <= maximum) {
		*value = number_of(node);
		return 0;
	}
	wanted = xasprintf("a number from %g to %g", minimum, maximum);
	return refuse(node, wanted, err);
}

int tree_integer(const struct tree *node, long minimum, long maximum, long *value,
		 struct lm_error *err)
{
	AUTOFREE char *wanted = NULL;
	double number;

	if (!node)
		return 0;
	number = number_of(node);
	/* A double holds every integer up to 2^53. */
	if (number == floor(number) && fabs(number) <= 0x1p53 && (long)number >= minimum &&
	    (long)number <= maximum) {
		*value = (long)number;
		return 0;
	}
	wanted = xasprintf("a whole number from %ld to %ld", minimum, maximum);
	return refuse(node, wanted, err);
}

int tree_choice(const struct tree *node, const char *choices, int *value, struct lm_error *err)
{
	AUTOFREE char *copy = xstrdup(choices);
	struct nearest nearest = { 0 };
	int ret = tree_text(node, &nearest.typed, err);
	char *rest = copy;

	if (ret || !node)
		return ret;
	for (int index = 0; rest; index++) {
		const char *choice = strsep(&rest, "|");

		if (strcmp(choice, node->text) == 0) {
			*value = index;
			return 0;
		}
		nearest_consider(&nearest, choice);
	}
	return TREE_FAIL(node, err, "unknown %s '%.80s'; the nearest is '%s' (of %s)",
			 node->key ?: "choice", node->text, nearest.name, choices);
}

int tree_words(const struct tree *node, char ***words, struct lm_error *err)
{
	AUTOWORDS char **found = NULL;
	size_t count = 0;

	if (!node)
		return 0;
	if (node->kind == TREE_SCALAR) {
		AUTOFREE char *path = xstrdup(node->path);

		return split_words(node->text, dirname(path), words, err) ? TREE_LOCATE(node, err)
									  : 0;
	}
	if (node->kind == TREE_MAP)
		return refuse(node, "a list of words, or text (quote it if it holds ': ')", err);
	if (node->count > WORD_LIMIT)
		return TREE_FAIL(node, err, "a command has at most %d words", WORD_LIMIT);
	found = xcalloc(node->count + 1, sizeof(*found));
	TREE_FOREACH(node, item) {
		const char *word = "";
		int ret = tree_text(item, &word, err);

		if (ret)
			return ret;
		found[count++] = xstrdup(word);
	}
	*words = TAKE(found);
	return 0;
}

static json_t *scalar_to_json(const struct tree *node)
{
	if (node->quoted)
		return json_text(node->text);
	if (!isnan(number_of(node)))
		return json_measure(number_of(node));
	if (is_word(node, "true") || is_word(node, "false"))
		return json_boolean(is_word(node, "true"));
	if (is_word(node, "") || is_word(node, "~") || is_word(node, "null"))
		return json_null();
	return json_text(node->text);
}

json_t *tree_to_json(const struct tree *node)
{
	json_t *value;

	if (node->kind == TREE_SCALAR)
		return scalar_to_json(node);
	value = node->kind == TREE_MAP ? json_object() : json_array();
	TREE_FOREACH(node, item) {
		if (node->kind == TREE_MAP)
			json_object_set_new(value, item->key, tree_to_json(item));
		else
			json_array_append_new(value, tree_to_json(item));
	}
	return value;
}

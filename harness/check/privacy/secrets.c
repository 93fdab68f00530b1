#include "check/privacy/secrets.h"

#include "base/memory.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

/* Anything shorter is in binary data, and inside other words, by chance. */
#define LEAST_LENGTH 4
/* Anything shorter is a word of every text, and to mask it there would only give it away. */
#define LEAST_WORD 3

struct secret {
	char *value;
	size_t length;
	const char *name;
	bool is_number;
	bool is_spelt_out;
};

struct secrets {
	struct secret *items; /* the longest first */
	size_t count;
	bool starts[UCHAR_MAX + 1]; /* by the first byte */
};

static void add_secret(struct secrets *secrets, const char *name, const char *text, size_t length)
{
	struct secret *secret;
	char *end;

	while (length > 1 && isspace((unsigned char)text[length - 1]))
		length--;
	secret = APPEND(secrets->items, secrets->count);
	*secret =
		(struct secret){ .value = xstrndup(text, length), .length = length, .name = name };
	(void)strtod(secret->value, &end);
	secret->is_number = !*end;
	secrets->starts[(unsigned char)text[0]] = true;
}

/* Line by line, since output is cut and reflowed at the ends of lines. */
static void add_variables(struct secrets *secrets, const struct tree *map)
{
	TREE_FOREACH(map, variable) {
		for (const char *at = variable->text ?: ""; *(at += strspn(at, " \t\r\n"));) {
			size_t length = strcspn(at, "\r\n");

			add_secret(secrets, variable->key, at, length);
			at += length;
		}
	}
}

static void put_words(FILE *out, const struct tree *node)
{
	if (node->key && strcmp(node->key, "filter") == 0)
		return;
	fprintf(out, "%s\n%s\n", node->key ?: "", node->text ?: "");
	TREE_FOREACH(node, item)
		put_words(out, item);
}

/* Finds the variables, and writes to @spelt what readings are matched with. */
static void survey(struct secrets *secrets, const struct tree *node, FILE *spelt)
{
	static const char *const matched[] = { "expect", "given", "with", "metrics" };

	for (size_t i = 0; node->key && i < ARRAY_SIZE(matched); i++) {
		if (strcmp(node->key, matched[i]) == 0) {
			put_words(spelt, node);
			return;
		}
	}
	if (node->key && strcmp(node->key, "env") == 0 && node->kind == TREE_MAP) {
		add_variables(secrets, node);
		return;
	}
	TREE_FOREACH(node, item)
		survey(secrets, item, spelt);
}

static int compare_secrets(const void *left, const void *right)
{
	const struct secret *a = left, *b = right;

	return COMPARE(b->length, a->length) ?: strcmp(a->name, b->name);
}

struct secrets *secrets_of(const struct suite_set *suites)
{
	struct secrets *secrets = xcalloc(1, sizeof(*secrets));
	AUTOFREE char *spelt = NULL;
	size_t length;
	FILE *out = xmemstream(&spelt, &length);

	for (size_t i = 0; i < suites->count; i++)
		survey(secrets, suites->suites[i]->tree, out);
	fclose(out);
	for (size_t i = 0; i < secrets->count; i++)
		secrets->items[i].is_spelt_out = strstr(spelt, secrets->items[i].value);
	if (secrets->count)
		qsort(secrets->items, secrets->count, sizeof(*secrets->items), compare_secrets);
	return secrets;
}

void secrets_free(struct secrets *secrets)
{
	if (!secrets)
		return;
	for (size_t i = 0; i < secrets->count; i++)
		free(secrets->items[i].value);
	free(secrets->items);
	free(secrets);
}

enum place {
	IN_TEXT,
	IN_READINGS,
	AMONG_FIGURES,
};

static bool stands_apart(const struct secret *secret, const char *bytes, size_t size, size_t at,
			 int (*continues)(int))
{
	size_t end = at + secret->length;

	return !(at && continues((unsigned char)bytes[at - 1])) &&
	       !(end < size && continues((unsigned char)bytes[end]));
}

/* As in PIN=42 or "PIN": "42". */
static bool follows_its_name(const struct secret *secret, const char *bytes, size_t at)
{
	size_t end = at, length = strlen(secret->name);

	while (end && at - end < strlen("\" = \"") && strchr("=: \"'", bytes[end - 1]))
		end--;
	return end < at && end >= length &&
	       strncasecmp(bytes + end - length, secret->name, length) == 0 &&
	       (end == length || !isalnum((unsigned char)bytes[end - length - 1]));
}

static bool is_at(const struct secret *secret, const char *bytes, size_t size, size_t at,
		  enum place place)
{
	if (secret->length > size - at || memcmp(bytes + at, secret->value, secret->length) != 0)
		return false;
	if (secret->length < LEAST_LENGTH)
		return place == IN_TEXT && stands_apart(secret, bytes, size, at, isalnum) &&
		       (secret->length >= LEAST_WORD || follows_its_name(secret, bytes, at));
	if ((place != IN_TEXT && secret->is_spelt_out) ||
	    (place == AMONG_FIGURES && secret->is_number))
		return false;
	/* 1000 is not in 21000. */
	return !secret->is_number || stands_apart(secret, bytes, size, at, isdigit);
}

/* The next secret from @at on, which then says where it is; NULL if there is none. */
static const struct secret *find(const struct secrets *secrets, const char *bytes, size_t size,
				 size_t *at, enum place place)
{
	for (; secrets->count && *at < size; ++*at)
		for (size_t i = 0; secrets->starts[(unsigned char)bytes[*at]] && i < secrets->count;
		     i++)
			if (is_at(&secrets->items[i], bytes, size, *at, place))
				return &secrets->items[i];
	return NULL;
}

void secrets_put_masked(const struct secrets *secrets, FILE *out, const char *bytes, size_t size)
{
	const struct secret *secret;
	size_t done = 0, at = 0;

	while ((secret = find(secrets, bytes, size, &at, IN_TEXT))) {
		fwrite(bytes + done, 1, at - done, out);
		fprintf(out, "${%s}", secret->name);
		done = at += secret->length;
	}
	fwrite(bytes + done, 1, size - done, out);
}

static bool blank(const struct secrets *secrets, char *bytes, size_t size, enum place place)
{
	const struct secret *secret;
	bool met = false;

	for (size_t at = 0; (secret = find(secrets, bytes, size, &at, place));
	     at += secret->length) {
		memset(bytes + at, '*', secret->length);
		met = true;
	}
	return met;
}

bool secrets_blank(const struct secrets *secrets, char *bytes, size_t size)
{
	return blank(secrets, bytes, size, AMONG_FIGURES);
}

bool secrets_blank_numbers_too(const struct secrets *secrets, char *bytes, size_t size)
{
	return blank(secrets, bytes, size, IN_READINGS);
}

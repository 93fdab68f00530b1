#include "check/privacy/secrets.h"

#include "base/memory.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

/* Anything shorter is in every text by chance, and to mask it would only give it away. */
#define LEAST_LENGTH 4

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
	bool starts[UCHAR_MAX + 1][UCHAR_MAX + 1]; /* by the first two bytes */
};

static void add_secret(struct secrets *secrets, const char *name, const char *text, size_t length)
{
	struct secret *secret;
	char *end;

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	if (length < LEAST_LENGTH)
		return;
	secret = APPEND(secrets->items, secrets->count);
	*secret =
		(struct secret){ .value = xstrndup(text, length), .length = length, .name = name };
	(void)strtod(secret->value, &end);
	secret->is_number = !*end;
	secrets->starts[(unsigned char)text[0]][(unsigned char)text[1]] = true;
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

static bool is_digit_at(const char *bytes, size_t size, size_t at)
{
	return at < size && isdigit((unsigned char)bytes[at]);
}

/* The next secret from @at on, which then says where it is; NULL if there is none. */
static const struct secret *find(const struct secrets *secrets, const char *bytes, size_t size,
				 size_t *at, bool in_readings)
{
	for (; secrets->count && *at + LEAST_LENGTH <= size; ++*at) {
		if (!secrets->starts[(unsigned char)bytes[*at]][(unsigned char)bytes[*at + 1]])
			continue;
		for (size_t i = 0; i < secrets->count; i++) {
			const struct secret *secret = &secrets->items[i];

			if (secret->length > size - *at ||
			    memcmp(bytes + *at, secret->value, secret->length) != 0 ||
			    (in_readings && (secret->is_number || secret->is_spelt_out)))
				continue;
			/* 1000 is not in 21000. */
			if (!secret->is_number || (!is_digit_at(bytes, size, *at - 1) &&
						   !is_digit_at(bytes, size, *at + secret->length)))
				return secret;
		}
	}
	return NULL;
}

void secrets_put_masked(const struct secrets *secrets, FILE *out, const char *bytes, size_t size)
{
	const struct secret *secret;
	size_t done = 0, at = 0;

	while ((secret = find(secrets, bytes, size, &at, false))) {
		fwrite(bytes + done, 1, at - done, out);
		fprintf(out, "${%s}", secret->name);
		done = at += secret->length;
	}
	fwrite(bytes + done, 1, size - done, out);
}

bool secrets_blank(const struct secrets *secrets, char *bytes, size_t size)
{
	const struct secret *secret;
	bool met = false;

	for (size_t at = 0; (secret = find(secrets, bytes, size, &at, true));
	     at += secret->length) {
		memset(bytes + at, '*', secret->length);
		met = true;
	}
	return met;
}

#include "input/yaml_tree.h"

#include "base/memory.h"
#include "input/words.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>

DEFINE_AUTO(tree);

/* The file as compact JSON, or the message that refuses it. */
static char *read_yaml(const char *text)
{
	AUTO(tree) *root = NULL;
	json_auto_t *value = NULL;
	struct lm_error err;

	if (tree_parse("f", text, strlen(text), &root, &err))
		return text_of("%s", err.message);
	value = tree_to_json(root);
	return keep(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
}

static char *repeated(const char *text, size_t times)
{
	char *whole = keep(xcalloc(times + 1, strlen(text))), *end = whole;

	while (times--)
		end = stpcpy(end, text);
	return whole;
}

Test(yaml_tree, reads_and_refuses)
{
	const char *const cases[][2] = {
		{ "a: 1\nb: [x, '2', true, ~, 0.5]",
		  "{\"a\":1,\"b\":[\"x\",\"2\",true,null,0.5]}" },
		{ "\xef\xbb\xbf"
		  "a: 1 \t\r\n\t\r\n\r\nb: x  \r\n",
		  "{\"a\":1,\"b\":\"x\"}" },
		{ "- &x {a: 1, b: 2}\n- {<<: *x, a: 3}", ",{\"a\":3,\"b\":2}]" },
		{ "- &x {a: 1}\n- &y {a: 2, b: 2}\n- <<: [*x, *y]", ",{\"a\":1,\"b\":2}]" },
		{ "# nothing\n", "null" },
		{ "a: 1\nb: 2\na: 3", "f:3: 'a' was already given on line 1" },
		{ "a: 1\nb: [1,\n", "f:3: not valid YAML" },
		{ "a: 1\nb: \xff", "f:2: not valid YAML" },
		{ "a:\n\t- 1", "f:2: not valid YAML (the file indents with tabs" },
		{ "a: 1\nb:\xc2\xa0x\nc: 2", "has no-break spaces" },
		{ "a: *nowhere", "f:1: there is no anchor &nowhere" },
		{ "&self [*self]", "there is no anchor &self" },
		{ "a: !pmu x", "is a YAML tag" },
		{ "a: \"x\\0y\"", "NUL" },
		{ "[a]: 1", "a key must be plain text" },
		{ "<<: 1", "<< takes a mapping" },
		{ "a: 1\n---\nb: 2", "f:2: a second document" },
		{ repeated("[", 500000), "nested more than 32" },
		{ repeated("# filler\n", 200000), "larger than 1 MiB" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(read_yaml(cases[i][0]), cases[i][1]);
}

Test(yaml_tree, refuses_aliases_that_multiply)
{
	char *text = "a0: &a0 [x, x]\n";

	for (int level = 1; level < 30; level++)
		text = text_of("%sa%d: &a%d [*a%d, *a%d, *a%d]\n", text, level, level, level - 1,
			       level - 1, level - 1);
	assert_contains(read_yaml(text), "expands to more than");
}

Test(yaml_tree, names_a_file_that_cannot_be_read)
{
	struct lm_error err;
	struct tree *root;

	cr_assert_neq(tree_load(scratch_path("%s", ""), &root, &err), 0);
	assert_contains(err.message, "Is a directory");
	cr_assert_neq(tree_load("/dev/zero", &root, &err), 0);
	assert_contains(err.message, "larger than");
}

Test(words, group_as_in_a_shell_and_expand_nothing)
{
	AUTOWORDS char **words = NULL;
	struct lm_error err;

	assert_ok(split_words(" a 'b  c'\"d\\\"\" e\\ f '' '$HOME;'* ", ".", &words, &err));
	cr_assert_str_eq(text_of("%zu %s|%s|%s|%s|%s", words_count(words), words[0], words[1],
				 words[2], words[3], words[4]),
			 "5 a|b  cd\"|e f||$HOME;*");
	cr_assert_neq(split_words("a 'b", ".", &words, &err), 0);
	assert_contains(err.message, "not closed");
}

#include "base/escape.h"
#include "output/stream.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>

static const char hostile[] = "a<b>&\"c'\x1b[2J\xff\n$(x)|é";

static char *written_by(void (*put)(FILE *, const char *), const char *bytes)
{
	char *text;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	put(out, bytes);
	fclose(out);
	return keep(text);
}

static void put_comma_field(FILE *out, const char *bytes)
{
	put_csv(out, bytes, ",");
}

Test(escape, a_terminal_gets_one_printable_line)
{
	cr_assert_str_eq(written_by(put_text, hostile), "a<b>&\"c'\\x1b[2J\\xff\\n$(x)|é");
}

Test(escape, markup_gets_no_tags_or_quotes)
{
	cr_assert_str_eq(written_by(put_markup, hostile),
			 "a&lt;b&gt;&amp;&quot;c&#39;\\x1b[2J\\xff&#10;$(x)|é");
}

Test(escape, markdown_gets_no_cells_links_or_tags)
{
	cr_assert_str_eq(written_by(put_markdown, "a|[b]<c>"), "a\\|\\[b\\]\\<c\\>");
	cr_assert_str_eq(written_by(put_markdown, "http://a www.b @c @ 2.0"),
			 "http\\://a www\\.b @&#8203;c @ 2.0");
}

static void put_with_terminator(FILE *out, const char *bytes)
{
	stream_text(out, (struct lm_bytes){ bytes, strlen(bytes) + 1 });
}

Test(escape, a_zero_byte_does_not_end_sized_text)
{
	cr_assert_str_eq(written_by(put_with_terminator, "a"), "a\\x00");
}

Test(escape, csv_quotes_separators_and_disarms_formulas)
{
	cr_assert_str_eq(written_by(put_comma_field, "plain"), "plain");
	cr_assert_str_eq(written_by(put_comma_field, "=a,\"b\""), "\"'=a,\"\"b\"\"\"");
}

Test(escape, a_shell_reads_a_word_back_unchanged)
{
	const char *words[] = { hostile, "it's $HOME", "", "plain-1.0" };

	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++) {
		const char *script = text_of("printf %%s %s", written_by(put_shell_word, words[i]));

		cr_assert_str_eq(RUN("bash", "-c", script).out, words[i]);
	}
}

Test(escape, json_keeps_valid_text_and_spells_out_the_rest)
{
	cr_assert_str_eq(json_string_value(keep(json_text("é\n\xff"))), "é\n\\xff");
	cr_assert(json_is_null(json_text(NULL)));
}

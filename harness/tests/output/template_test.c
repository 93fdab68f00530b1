#include "output/quantity.h"
#include "output/template.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <math.h>

/* The page, or the error's message. */
static const char *rendered_as(const char *name, const char *source, const char *view)
{
	struct lm_error err;
	char *text;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	int result;

	scratch_file(name, source);
	result = template_render_from(out, scratch_path("%s", ""), name, parse_json(view), &err);
	fclose(out);
	keep(text);
	return result ? text_of("%s", err.message) : text;
}

static void assert_renders(const char *source, const char *view, const char *expected)
{
	const char *page = rendered_as("page.html", source, view);

	cr_assert_str_eq(page, expected, "%s gave '%s', not '%s'", source, page, expected);
}

Test(template, values_stay_text)
{
	const char *view = "{\"a\": {\"b\": \"<i>{{a}}|\\u001b\"}, \"n\": 3, \"r\": 0.5}";

	assert_renders("{{a.b}} {{n}} {{r}}{{missing.x}}", view, "&lt;i&gt;{{a}}|\\x1b 3 0.5");
	assert_renders("{{&a.b}}{{{a.b}}", view, "");
	cr_assert_str_eq(rendered_as("page.md", "{{a.b}}", view), "\\<i\\>{{a}}\\|\\\\x1b");
}

Test(template, sections_repeat_and_see_outer_names)
{
	const char *view = "{\"unit\": \"s\", \"rows\": [{\"n\": 1}, {\"n\": 2, \"unit\": null}]}";

	assert_renders("{{#rows}}{{n}}{{unit}}{{^@last}},{{/@last}}{{/rows}}", view, "1s,2");
	assert_renders("{{?rows}}once{{/rows}}{{^rows}}none{{/rows}}", view, "once");
	assert_renders("{{#a}}{{#@first}}{{.}}{{/@first}}{{/a}}", "{\"a\": [7, 8]}", "7");
}

Test(template, empty_values_are_false_and_zero_is_true)
{
	assert_renders("{{#v}}{{?.}}y{{/.}}{{^.}}n{{/.}}{{/v}}",
		       "{\"v\": [null, false, \"\", [], {}, 0, true, \"a\"]}", "nnnnnyyy");
}

Test(template, a_tag_alone_on_its_line_leaves_no_blank)
{
	scratch_file("row.html", "- {{.}}\n");
	assert_renders("{{! note }}\n  {{#a}}\n{{>row.html}}\n{{/a}}\nend", "{\"a\": [1, 2]}",
		       "- 1\n- 2\nend");
}

Test(template, numbers_take_units)
{
	assert_renders("{{a|percent}} {{a|position}} {{b|position}} {{c|position}} {{c|bytes}}",
		       "{\"a\": 0.125, \"b\": 7, \"c\": \"red\"}", "12.5% 12.50% 100.00% 0.00% -");
}

Test(template, a_malformed_template_is_refused_with_its_line)
{
	static const char *const cases[][2] = {
		{ "\n{{#a}}", "page.html:2: {{a}} is never closed" },
		{ "{{#a}}{{/b}}", "page.html:1: {{b}} closes a section" },
		{ "\n\n{{a", "page.html:3: {{ without }}" },
		{ "{{a|furlongs}}", "unknown unit" },
		{ "{{>page.html}}", "partials nest" },
		{ "{{>absent.html}}", "absent.html: No such file" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		assert_contains(rendered_as("page.html", cases[i][0], "{}"), cases[i][1]);
}

Test(template, a_failed_page_leaves_the_earlier_one)
{
	char *path = scratch_path("report.html");
	json_t *view = parse_json("{\"title\": \"check\"}");

	cr_assert_eq(template_write(path, "page-start.html", view, NULL), 0);
	cr_assert_neq(template_write(path, "absent.html", NULL, NULL), 0);
	assert_contains(read_file(path, NULL), "prefers-color-scheme: dark");
}

Test(quantity, three_digits_and_a_fitting_unit)
{
	static const struct {
		double value;
		const char *unit;
		const char *text;
	} cases[] = {
		{ -1234567, "number", "-1,234,567" },
		{ 0.012345, "number", "0.0123" },
		{ 1e300, "number", "1e+300" },
		{ 0.004561, "seconds", "4.56 ms" },
		{ 0.99996, "seconds", "1.00 s" },
		{ 0, "seconds", "0 s" },
		{ 1572864, "bytes", "1.50 MiB" },
		{ 12, "bytes", "12 B" },
		{ 1.0521, "ratio", "1.052x" },
		{ 31.26, "ratio", "31.3x" },
		{ -0.0001, "change", "+0.0%" },
		{ 2.5, "change", "+250%" },
		{ NAN, "percent", "-" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct quantity quantity = format_quantity(cases[i].value, cases[i].unit);

		cr_assert_str_eq(quantity.text, cases[i].text, "%s", quantity.text);
	}
}

#include "check/suite/expectation.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/suite/expression.h"
#include "input/json_fields.h"
#include "output/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#define LENGTH_LIMIT 2000
/* So that 1.05 is within 5% of 1, though neither is exact in binary. */
#define ROUNDING_SLACK 1e-12

DEFINE_AUTO(expectation);

/* The outcomes of comparing the subject with a bound, as a mask. */
enum {
	BELOW = 1 << 0,
	EQUAL = 1 << 1,
	ABOVE = 1 << 2,
};

static const char *const operators[] = {
	[EQUAL] = "==", [BELOW | ABOVE] = "!=", [BELOW | EQUAL] = "<=",
	[BELOW] = "<",	[ABOVE] = ">",		[EQUAL | ABOVE] = ">=",
};

enum part {
	SUBJECT,
	BOUND, /* or the centre of a tolerance */
	SECOND_BOUND,
	TOLERANCE,
	PART_COUNT,
};

struct expectation {
	char *text;
	const char *condition; /* the end of @text, after `if` */
	struct expression *parts[PART_COUNT];
	unsigned int accepted[PART_COUNT]; /* for the two bounds */
	bool relative; /* the tolerance is a share of the centre */
};

static unsigned int take_operator(const char **at)
{
	/* Downwards, so that <= is tried before <. */
	for (unsigned int mask = ARRAY_SIZE(operators) - 1; mask; mask--) {
		if (take_token(at, operators[mask]))
			return mask;
	}
	return 0;
}

/* Turns `BOUND OP SUBJECT` round. */
static void swap_sides(struct expectation *expectation)
{
	struct expression *left = expectation->parts[SUBJECT];
	unsigned int mask = expectation->accepted[BOUND];

	expectation->parts[SUBJECT] = expectation->parts[BOUND];
	expectation->parts[BOUND] = left;
	expectation->accepted[BOUND] =
		(mask & EQUAL) | (mask & BELOW ? ABOVE : 0) | (mask & ABOVE ? BELOW : 0);
}

static int parse_comparison(struct expectation *expectation, const char **at, struct lm_error *err)
{
	int ret;

	expectation->accepted[BOUND] = take_operator(at);
	if (!expectation->accepted[BOUND])
		return refuse_token(*at, "one of == != < <= > >= within between", err);
	ret = expression_parse(at, &expectation->parts[BOUND], err);
	if (ret)
		return ret;
	expectation->accepted[SECOND_BOUND] = take_operator(at);
	if (expectation->accepted[SECOND_BOUND]) {
		swap_sides(expectation);
		return expression_parse(at, &expectation->parts[SECOND_BOUND], err);
	}
	if (!expression_name_at(expectation->parts[SUBJECT], 0) &&
	    expression_name_at(expectation->parts[BOUND], 0))
		swap_sides(expectation);
	return 0;
}

/* Reads `FIRST word SECOND`. */
static int parse_pair(const char **at, struct expression **first, const char *word,
		      struct expression **second, struct lm_error *err)
{
	AUTOFREE char *wanted = xasprintf("'%s'", word);
	int ret = expression_parse(at, first, err);

	if (!ret && !take_token(at, word))
		return refuse_token(*at, wanted, err);
	return ret ?: expression_parse(at, second, err);
}

static int parse_tolerance(struct expectation *expectation, const char **at, struct lm_error *err)
{
	struct expression **parts = expectation->parts;
	int ret = parse_pair(at, &parts[TOLERANCE], "of", &parts[BOUND], err);
	const char *text;
	char *end;

	if (ret)
		return ret;
	if (expression_value(parts[TOLERANCE], NULL) < 0)
		return LM_FAIL(err, -EINVAL, "a tolerance cannot be negative");
	text = expression_text(parts[TOLERANCE]);
	expectation->relative = strchr(text, '%');
	(void)strtod(text, &end);
	/* As a share of the centre, `1% + 5` would be 501%. */
	if (expectation->relative && strcmp(end + strspn(end, " \t"), "%") != 0)
		return LM_FAIL(err, -EINVAL,
			       "a tolerance in percent stands alone; to add to one, write "
			       "abs(X - B) <= 1%% * B + 5");
	return 0;
}

static int parse_parts(struct expectation *expectation, struct lm_error *err)
{
	struct expression **parts = expectation->parts;
	const char *at = expectation->text;
	int ret = expression_parse(&at, &parts[SUBJECT], err);

	if (ret)
		return ret;
	if (take_token(&at, "within")) {
		ret = parse_tolerance(expectation, &at, err);
	} else if (take_token(&at, "between")) {
		expectation->accepted[BOUND] = EQUAL | ABOVE;
		expectation->accepted[SECOND_BOUND] = BELOW | EQUAL;
		ret = parse_pair(&at, &parts[BOUND], "and", &parts[SECOND_BOUND], err);
	} else {
		ret = parse_comparison(expectation, &at, err);
	}
	if (!ret && take_token(&at, "if"))
		expectation->condition = at;
	else if (!ret && *at)
		return LM_FAIL(err, -EINVAL,
			       "'%.40s' is left over; give each expectation its own line", at);
	return ret;
}

int expectation_parse(const char *text, struct expectation **expectation, struct lm_error *err)
{
	AUTO(expectation) *parsed = xcalloc(1, sizeof(*parsed));
	size_t length = strlen(text);
	int ret;

	if (length > LENGTH_LIMIT)
		return LM_FAIL(err, -E2BIG, "an expectation has at most %d characters",
			       LENGTH_LIMIT);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	parsed->text = xstrndup(text, length);
	ret = parse_parts(parsed, err);
	if (ret)
		lm_error_prefix(err, "cannot read '%.200s'", parsed->text);
	else
		*expectation = TAKE(parsed);
	return ret;
}

void expectation_free(struct expectation *expectation)
{
	if (!expectation)
		return;
	for (int part = 0; part < PART_COUNT; part++)
		expression_free(expectation->parts[part]);
	free(expectation->text);
	free(expectation);
}

const char *expectation_condition(const struct expectation *expectation)
{
	return expectation->condition;
}

const char *expectation_name_at(const struct expectation *expectation, size_t index)
{
	for (int part = 0; part < PART_COUNT; part++) {
		const struct expression *expression = expectation->parts[part];

		for (size_t i = 0; expression && expression_name_at(expression, i); i++) {
			if (index-- == 0)
				return expression_name_at(expression, i);
		}
	}
	return NULL;
}

/* Whole numbers are exact, since one count too many may be the failure. */
static struct quantity figure(double value)
{
	struct quantity text = { "undefined" };

	if (isfinite(value))
		snprintf(text.text, sizeof(text.text),
			 fabs(value) < 1e15 && (value == floor(value) || fabs(value) >= 1e4)
				 ? "%.0f"
				 : "%.4g",
			 value + 0.0);
	return text;
}

static bool within_bound(double subject, unsigned int accepted, double bound)
{
	return (subject < bound && (accepted & BELOW)) || (subject > bound && (accepted & ABOVE)) ||
	       (subject == bound && (accepted & EQUAL));
}

static bool compare(const struct expectation *expectation, const double *values, char **expected)
{
	const unsigned int *accepted = expectation->accepted;
	double centre = values[BOUND];

	if (expectation->parts[TOLERANCE]) {
		double reach = values[TOLERANCE] * (expectation->relative ? fabs(centre) : 1);

		*expected = xasprintf(
			"within %s%s of %s",
			figure(values[TOLERANCE] * (expectation->relative ? 100 : 1)).text,
			expectation->relative ? "%" : "", figure(centre).text);
		return fabs(values[SUBJECT] - centre) <= reach * (1 + ROUNDING_SLACK);
	}
	if (!expectation->parts[SECOND_BOUND]) {
		*expected = accepted[BOUND] == EQUAL
				    ? xstrdup(figure(centre).text)
				    : xasprintf("%s %s", operators[accepted[BOUND]],
						figure(centre).text);
		return within_bound(values[SUBJECT], accepted[BOUND], centre);
	}
	*expected = xasprintf("%s %s and %s %s", operators[accepted[BOUND]], figure(centre).text,
			      operators[accepted[SECOND_BOUND]], figure(values[SECOND_BOUND]).text);
	return within_bound(values[SUBJECT], accepted[BOUND], centre) &&
	       within_bound(values[SUBJECT], accepted[SECOND_BOUND], values[SECOND_BOUND]);
}

json_t *expectation_judge(const struct expectation *expectation, const json_t *metrics)
{
	double values[PART_COUNT] = { 0 };
	AUTOFREE char *expected = NULL;
	const char *name;
	json_t *judged;
	bool ok;

	for (int part = 0; part < PART_COUNT; part++) {
		if (expectation->parts[part])
			values[part] = expression_value(expectation->parts[part], metrics);
	}
	ok = compare(expectation, values, &expected);
	judged = json_pack("{s:o, s:o, s:o, s:s, s:b}", "expect", json_text(expectation->text),
			   "subject", json_text(expression_text(expectation->parts[SUBJECT])),
			   "observed", json_measure(values[SUBJECT]), "expected", expected, "ok",
			   ok);
	for (size_t i = 0; (name = expectation_name_at(expectation, i)); i++) {
		if (isnan(number_at(metrics, name))) {
			json_object_set_new(judged, "undefined", json_text(name));
			break;
		}
	}
	return judged;
}

char *expectation_describe(const json_t *judged)
{
	const char *subject = string_at(judged, "subject"),
		   *expected = string_at(judged, "expected");
	const char *undefined = string_at(judged, "undefined");
	double observed = number_at(judged, "observed");

	if (undefined[0] && strcmp(undefined, subject) != 0)
		return xasprintf("%s has no value, so '%s' cannot hold", undefined,
				 string_at(judged, "expect"));
	if (isnan(observed))
		return xasprintf("%s %s, expected %s", subject,
				 undefined[0] ? "has no value" : "divides by zero", expected);
	/* Rounded, a near miss would look like a hit. */
	if (!json_is_true(json_object_get(judged, "ok")) && strstr(expected, figure(observed).text))
		return xasprintf("%s = %.12g, expected %s", subject, observed, expected);
	return xasprintf("%s = %s, expected %s", subject, figure(observed).text, expected);
}

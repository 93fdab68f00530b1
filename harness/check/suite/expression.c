/* Recursive descent to postfix steps, which a stack then evaluates. */
#include "check/suite/expression.h"

#include "base/memory.h"
#include "input/json_fields.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define DEPTH_LIMIT 32

DEFINE_AUTO(expression);

enum operation {
	PUSH_NUMBER,
	PUSH_METRIC,
	NEGATE,
	ABSOLUTE,
	ADD, /* from here on they take two operands */
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	MINIMUM,
	MAXIMUM,
};

struct step {
	enum operation operation;
	double number;
	const char *name;
};

struct expression {
	char *text;
	struct step *steps;
	size_t step_count;
	char **names;
	size_t name_count;
};

struct parser {
	const char *at;
	unsigned int depth;
	struct expression *expression;
	struct lm_error *err;
};

static bool is_name_character(char character)
{
	return isalnum((unsigned char)character) || (character && strchr("_.:@[]", character));
}

bool take_token(const char **at, const char *token)
{
	size_t length = strlen(token);

	if (strncmp(*at, token, length) != 0 ||
	    (isalpha((unsigned char)token[length - 1]) && is_name_character((*at)[length])))
		return false;
	*at += length + strspn(*at + length, BLANKS);
	return true;
}

int refuse_token(const char *at, const char *wanted, struct lm_error *err)
{
	if (!*at)
		return LM_FAIL(err, -EINVAL, "%s is missing at the end", wanted);
	return LM_FAIL(err, -EINVAL, "%s should come before '%.40s'", wanted, at);
}

static struct step *emit(struct parser *parser, enum operation operation)
{
	struct step *step = APPEND(parser->expression->steps, parser->expression->step_count);

	step->operation = operation;
	return step;
}

static bool starts_namespace(const char *text)
{
	return strncmp(text, "truth.", 6) == 0 || strncmp(text, "control.", 8) == 0 ||
	       strncmp(text, "machine.", 8) == 0;
}

/* A hyphen inside a name is part of it, as in page-faults. */
static int parse_name(struct parser *parser)
{
	struct expression *expression = parser->expression;
	AUTOFREE char *name = xcalloc(strlen(parser->at) + 1, 1);
	const char *at = parser->at;
	bool quoted = false;
	size_t length = 0;

	for (; *at; at++) {
		bool joins = *at == '-' && (is_name_character(at[1]) || at[1] == '`') &&
			     !starts_namespace(at + 1);

		if (*at == '`')
			quoted = !quoted;
		else if (quoted || joins || is_name_character(*at))
			name[length++] = *at;
		else
			break;
	}
	if (quoted)
		return refuse_token(at, "a closing `", parser->err);
	parser->at = at + strspn(at, BLANKS);
	emit(parser, PUSH_METRIC)->name = *APPEND(expression->names, expression->name_count) =
		xstrdup(name);
	return 0;
}

static int parse_number(struct parser *parser)
{
	char *end;
	double number = strtod(parser->at, &end);

	if (end == parser->at || is_name_character(*end) || !isfinite(number))
		return LM_FAIL(parser->err, -EINVAL, "'%.*s' is not a number",
			       (int)MIN(strcspn(parser->at, BLANKS), 40), parser->at);
	parser->at = end + strspn(end, BLANKS);
	emit(parser, PUSH_NUMBER)->number = take_token(&parser->at, "%") ? number / 100 : number;
	return 0;
}

static int parse_sum(struct parser *parser);

static int close_parenthesis(struct parser *parser)
{
	return take_token(&parser->at, ")") ? 0 : refuse_token(parser->at, "a ')'", parser->err);
}

static int parse_arguments(struct parser *parser, enum operation operation)
{
	int ret = parse_sum(parser);

	if (operation == ABSOLUTE)
		emit(parser, operation);
	while (!ret && operation != ABSOLUTE && take_token(&parser->at, ",")) {
		ret = parse_sum(parser);
		emit(parser, operation);
	}
	return ret ?: close_parenthesis(parser);
}

static int parse_operand(struct parser *parser)
{
	const char **at = &parser->at;
	unsigned char first = **at;
	int ret;

	if (++parser->depth > DEPTH_LIMIT)
		return LM_FAIL(parser->err, -EINVAL, "it is nested more than %d deep", DEPTH_LIMIT);
	if (take_token(at, "-")) {
		ret = parse_operand(parser);
		emit(parser, NEGATE);
	} else if (take_token(at, "(")) {
		ret = parse_sum(parser) ?: close_parenthesis(parser);
	} else if (take_token(at, "abs(")) {
		ret = parse_arguments(parser, ABSOLUTE);
	} else if (take_token(at, "min(")) {
		ret = parse_arguments(parser, MINIMUM);
	} else if (take_token(at, "max(")) {
		ret = parse_arguments(parser, MAXIMUM);
	} else if (isdigit(first) || first == '.') {
		ret = parse_number(parser);
	} else if (isalpha(first) || first == '_' || first == '`') {
		ret = parse_name(parser);
	} else {
		ret = refuse_token(*at, "a number or a metric", parser->err);
	}
	parser->depth--;
	return ret;
}

static int parse_product(struct parser *parser)
{
	int ret = parse_operand(parser);

	while (!ret) {
		bool divides = take_token(&parser->at, "/");

		if (!divides && !take_token(&parser->at, "*"))
			break;
		ret = parse_operand(parser);
		emit(parser, divides ? DIVIDE : MULTIPLY);
	}
	return ret;
}

static int parse_sum(struct parser *parser)
{
	int ret = parse_product(parser);

	while (!ret) {
		bool subtracts = take_token(&parser->at, "-");

		if (!subtracts && !take_token(&parser->at, "+"))
			break;
		ret = parse_product(parser);
		emit(parser, subtracts ? SUBTRACT : ADD);
	}
	return ret;
}

int expression_parse(const char **at, struct expression **expression, struct lm_error *err)
{
	AUTO(expression) *parsed = xcalloc(1, sizeof(*parsed));
	const char *start = *at + strspn(*at, BLANKS);
	struct parser parser = { .at = start, .expression = parsed, .err = err };
	int ret = parse_sum(&parser);
	const char *end = parser.at;

	if (ret)
		return ret;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	parsed->text = xstrndup(start, end - start);
	*at = parser.at;
	*expression = TAKE(parsed);
	return 0;
}

void expression_free(struct expression *expression)
{
	if (!expression)
		return;
	for (size_t i = 0; i < expression->name_count; i++)
		free(expression->names[i]);
	free(expression->names);
	free(expression->steps);
	free(expression->text);
	free(expression);
}

const char *expression_text(const struct expression *expression)
{
	return expression->text;
}

const char *expression_name_at(const struct expression *expression, size_t index)
{
	return index < expression->name_count ? expression->names[index] : NULL;
}

static double apply(const struct step *step, double left, double right, const json_t *metrics)
{
	switch (step->operation) {
	case PUSH_NUMBER:
		return step->number;
	case PUSH_METRIC:
		return number_at(metrics, step->name);
	case NEGATE:
		return -right;
	case ABSOLUTE:
		return fabs(right);
	case ADD:
		return left + right;
	case SUBTRACT:
		return left - right;
	case MULTIPLY:
		return left * right;
	case DIVIDE:
		return left / right;
	case MINIMUM:
		return fmin(left, right);
	case MAXIMUM:
		return fmax(left, right);
	}
	return NAN;
}

double expression_value(const struct expression *expression, const json_t *metrics)
{
	AUTOFREE double *stack = xcalloc(expression->step_count, sizeof(*stack));
	size_t depth = 0;

	for (size_t i = 0; i < expression->step_count; i++) {
		const struct step *step = &expression->steps[i];
		double right = step->operation >= NEGATE ? stack[--depth] : 0;
		double left = step->operation >= ADD ? stack[--depth] : 0;

		stack[depth] = apply(step, left, right, metrics);
		/* Stop at once: min() or a further division could make it look defined again. */
		if (!isfinite(stack[depth++]))
			return NAN;
	}
	return stack[0];
}

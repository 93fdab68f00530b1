/* The little language of needs: terms joined by `or`. */
#include "capability/survey.h"
#include "language.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t"

/* The outcomes of comparing a capability's value with the term's number, as a mask. */
enum {
	BELOW = 1 << 0,
	EQUAL = 1 << 1,
	ABOVE = 1 << 2,
};

struct term {
	char name[256];
	const struct lm_capability_kind *kind;
	unsigned int accepted;
	uint64_t number;
};

static bool take_word(const char **at, const char *word)
{
	size_t length = strlen(word);

	*at += strspn(*at, BLANKS);
	if (strncmp(*at, word, length) != 0 || !isblank((unsigned char)(*at)[length]))
		return false;
	*at += length + strspn(*at + length, BLANKS);
	return true;
}

static unsigned int take_comparison(const char **at)
{
	static const struct {
		char text[3];
		unsigned int accepted;
	} comparisons[] = {
		{ "==", EQUAL },	 { "!=", BELOW | ABOVE }, { "<=", BELOW | EQUAL },
		{ ">=", EQUAL | ABOVE }, { "<", BELOW },	  { ">", ABOVE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		if (starts_with(*at, comparisons[i].text)) {
			*at += strlen(comparisons[i].text);
			return comparisons[i].accepted;
		}
	}
	return 0;
}

static int refuse_need(const char *need, struct lm_error *err)
{
	return LM_FAIL(err, -EINVAL,
		       "cannot read the need '%.200s'; write NAME, not NAME or NAME >= NUMBER, and "
		       "join alternatives with 'or'",
		       need);
}

/* Reads one term and the `or` after it. Returns 1 if another follows, 0 if not, or -EINVAL. */
static int take_term(const char *need, const char **at, struct term *term, struct lm_error *err)
{
	bool negated = take_word(at, "not");
	size_t length = strcspn(*at, BLANKS "<>=!:");
	const struct capability_probe *probe;
	char *end;
	int ret;

	/* An event's terms hold = signs, so the name of a family's member ends only at a blank. */
	if ((*at)[length] == ':')
		length = strcspn(*at, BLANKS);
	if (!length || length >= sizeof(term->name))
		return refuse_need(need, err);
	*term = (struct term){ 0 };
	memcpy(term->name, *at, length);
	ret = lm_capability_probe_find(term->name, &probe, err);
	if (ret)
		return ret;
	term->kind = &probe->kind;
	*at += length + strspn(*at + length, BLANKS);
	term->accepted = take_comparison(at);
	if (term->accepted) {
		*at += strspn(*at, BLANKS);
		if (!isdigit((unsigned char)**at))
			return refuse_need(need, err);
		term->number = strtoull(*at, &end, 10);
		*at = end;
	} else {
		term->accepted = ABOVE;
	}
	if (negated)
		term->accepted ^= BELOW | EQUAL | ABOVE;
	if (take_word(at, "or"))
		return 1;
	return **at ? refuse_need(need, err) : 0;
}

int lm_need_validate(const char *need, struct lm_error *err)
{
	const char *at = need;
	struct term term;
	int ret;

	do
		ret = take_term(need, &at, &term, err);
	while (ret > 0);
	return ret;
}

static bool term_holds(const struct term *term, uint64_t value)
{
	return term->accepted & (value < term->number	? BELOW
				 : value > term->number ? ABOVE
							: EQUAL);
}

static void explain(struct need_answer *kept, const struct term *term,
		    const struct lm_capability *capability)
{
	/* A remedy tells how to get more, which is no help to a need for less. */
	bool wants_more = (term->accepted & ABOVE) || capability->value < term->number;

	if (capability->detail[0])
		snprintf(kept->cause, sizeof(kept->cause), "%s", capability->detail);
	else
		snprintf(kept->cause, sizeof(kept->cause), "%s is %" PRIu64, capability->name,
			 capability->value);
	kept->answer = (struct lm_need_answer){ .kind = term->kind,
						.cause = kept->cause,
						.remedy = wants_more ? capability->remedy : "" };
}

int lm_capabilities_meet(struct lm_capabilities *capabilities, const char *need,
			 const struct lm_need_answer **answer, struct lm_error *err)
{
	struct need_answer *kept = lm_capabilities_answer(capabilities);
	int ret = lm_need_validate(need, err);
	int unanswered = 0; /* the error of a term that nothing says of; another may still hold */
	const char *at = need;
	int more = 1;

	if (ret)
		return ret;
	kept->answer = (struct lm_need_answer){ 0 };
	*answer = &kept->answer;
	while (more > 0) {
		const struct lm_capability *capability;
		struct term term = { 0 };

		more = take_term(need, &at, &term, err);
		ret = lm_capabilities_get(capabilities, term.name, &capability, err);
		if (ret) {
			unanswered = ret;
		} else if (term_holds(&term, capability->value)) {
			kept->answer = (struct lm_need_answer){ true, term.kind, "", "" };
			return 0;
		} else if (!kept->answer.kind) {
			explain(kept, &term, capability);
		}
	}
	return unanswered;
}

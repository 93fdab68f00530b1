/* Turns "term=value" lists into attribute bits, by a PMU's format files. */
#include "base/error.h"
#include "machine/wide_attr.h"
#include "nearest.h"

#include <linesman/machine.h>

#include <inttypes.h>
#include <string.h>

/* The word of @attr that a format such as "config1:0-15" starts with, or NULL. */
static __u64 *config_word(struct perf_event_attr *attr, const char *format)
{
	static const char *const names[] = { "config", "config1", "config2", "config3" };
	__u64 *const words[] = { &attr->config, &attr->config1, &attr->config2, lm_config3(attr) };
	size_t length = strcspn(format, ":");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strlen(names[i]) == length && strncmp(format, names[i], length) == 0)
			return words[i];
	return NULL;
}

/* The bits of a list such as "0-7,32-35"; 0 when it is malformed. */
static uint64_t parse_bits(const char *list)
{
	uint64_t mask = 0;

	for (char *end;; list = end + 1) {
		unsigned long first = strtoul(list, &end, 10), last = first;

		if (end != list && *end == '-')
			last = strtoul(end + 1, &end, 10);
		if (end == list || first > last || last > 63 || (*end && *end != ','))
			return 0;
		mask |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
		if (!*end)
			return mask;
	}
}

/* Spreads the low bits of @value over the set bits of @mask. */
static uint64_t deposit(uint64_t value, uint64_t mask)
{
	uint64_t bits = 0;

	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			bits |= mask & -mask;
	return bits;
}

static int refuse_term(struct lm_pmu *pmu, const char *term, struct lm_error *err)
{
	struct nearest nearest = { .typed = term };
	const struct lm_pmu_event *event;
	const char *name;

	nearest_consider(&nearest, "config");
	for (size_t i = 0; (name = lm_pmu_term_at(pmu, i)); i++)
		nearest_consider(&nearest, name);
	for (size_t i = 0; (event = lm_pmu_event_at(pmu, i)); i++)
		nearest_consider(&nearest, event->name);
	return LM_FAIL(err, -ENOENT, "PMU %s has no term or event '%.100s'; the nearest is '%s'",
		       lm_pmu_name(pmu), term, nearest.name);
}

int lm_pmu_set_term(struct lm_pmu *pmu, const char *term, uint64_t value,
		    struct perf_event_attr *attr, struct lm_error *err)
{
	const char *format = lm_pmu_format(pmu, term);
	const char *colon = strchr(format ?: term, ':');
	__u64 *word = config_word(attr, format ?: term);
	uint64_t mask = colon ? parse_bits(colon + 1) : UINT64_MAX;
	int width = __builtin_popcountll(mask);

	if (!format && (!word || colon))
		return refuse_term(pmu, term, err);
	if (!word || !mask)
		return LM_FAIL(err, -EOPNOTSUPP, "cannot set %s's term %s, whose format is '%s'",
			       lm_pmu_name(pmu), term, format);
	if (word == lm_config3(attr) && attr->size < LM_WIDE_ATTR_SIZE)
		return LM_FAIL(
			err, -E2BIG,
			"%s's term %s is in config3, for which attributes need a size of %zu",
			lm_pmu_name(pmu), term, LM_WIDE_ATTR_SIZE);
	if (width < 64 && value >> width)
		return LM_FAIL(err, -ERANGE,
			       "%s=%#" PRIx64 " does not fit: PMU %s gives it %d bits", term, value,
			       lm_pmu_name(pmu), width);
	*word = (*word & ~mask) | deposit(value, mask);
	return 0;
}

/* Applies "term" or "term=value". An event's "term=?" leaves the value to a later word. */
static int apply_term(struct lm_pmu *pmu, char *word, struct perf_event_attr *attr,
		      struct lm_error *err)
{
	const char *term = strsep(&word, "=");
	uint64_t value = 1;
	char *end;

	if (word && strcmp(word, "?") == 0)
		return 0;
	if (word) {
		errno = 0;
		value = strtoull(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
		if (*word < '0' || *word > '9' || *end || errno)
			return LM_FAIL(err, -EINVAL, "term %.100s needs a number, not '%.100s'",
				       term, word);
	}
	return lm_pmu_set_term(pmu, term, value, attr, err);
}

static char *next_word(char **rest)
{
	char *word;

	do {
		word = strsep(rest, ", ");
	} while (word && !*word);
	return word;
}

static int apply_event(struct lm_pmu *pmu, const struct lm_pmu_event *event,
		       struct perf_event_attr *attr, struct lm_error *err)
{
	AUTOFREE char *copy = strdup(event->terms);
	int ret = copy ? 0 : LM_FAIL_MEMORY(err);

	for (char *rest = copy, *word; !ret && (word = next_word(&rest));)
		ret = apply_term(pmu, word, attr, err);
	return ret;
}

int lm_pmu_apply(struct lm_pmu *pmu, const char *terms, struct perf_event_attr *attr,
		 struct lm_error *err)
{
	AUTOFREE char *copy = strdup(terms);
	int ret = copy ? 0 : LM_FAIL_MEMORY(err);

	attr->type = lm_pmu_type(pmu);
	for (char *rest = copy, *word; !ret && (word = next_word(&rest));) {
		const struct lm_pmu_event *event = lm_pmu_event_find(pmu, word);

		ret = event ? apply_event(pmu, event, attr, err) : apply_term(pmu, word, attr, err);
	}
	return ret;
}

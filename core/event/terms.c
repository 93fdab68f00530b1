#include "event/terms.h"

#include "base/error.h"
#include "event/names.h"

#include <ctype.h>
#include <string.h>

bool lm_parse_event_number(const char *text, uint64_t *value)
{
	bool hex = strncasecmp(text, "0x", 2) == 0;
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, hex ? 16 : 10);
	return !errno && !*end;
}

/* Whether @word is a raw event, or a generic one that @pmu serves. */
static bool is_generic_on(struct lm_pmu *pmu, const char *word)
{
	struct perf_event_attr attr;

	return lm_generic_event_find(word, &attr) &&
	       (attr.type == PERF_TYPE_RAW || (lm_is_core_type(attr.type) && lm_pmu_is_core(pmu)));
}

/* Cuts the next term off @terms. A comma within quotes belongs to the term. */
static char *take_term(char **terms)
{
	char *term = *terms + strspn(*terms, " "), *at;
	bool quoted = false;

	for (at = term; *at && (quoted || *at != ','); at++)
		quoted ^= *at == '\'';
	*terms = *at ? at + 1 : NULL;
	while (at > term && at[-1] == ' ')
		at--;
	*at = '\0';
	return term;
}

static int apply_name(struct lm_event_entry *entry, const char *name, struct lm_error *err)
{
	size_t length = strlen(name);
	bool quoted = length >= 2 && name[0] == '\'' && name[length - 1] == '\'';

	if (length == 2 * (size_t)quoted)
		return LM_FAIL(err, -EINVAL, "the term name= needs a name");
	entry->named = true;
	if (lm_event_entry_rename(entry, "%.*s", (int)length - 2 * quoted, name + quoted))
		return LM_FAIL_MEMORY(err);
	return 0;
}

static int apply_alias(struct lm_event_entry *entry, struct lm_pmu *pmu,
		       const struct lm_pmu_event *alias, struct lm_error *err)
{
	if (lm_event_entry_set_unit(entry, alias->unit, alias->scale))
		return LM_FAIL_MEMORY(err);
	entry->alias = alias;
	entry->event.per_package = alias->per_package;
	entry->event.snapshot = alias->snapshot;
	return lm_pmu_apply(pmu, alias->name, &entry->attr, err);
}

static void apply_generic(struct perf_event_attr *attr, struct lm_pmu *pmu, bool hybrid,
			  const char *word)
{
	lm_generic_event_find(word, attr);
	if (attr->type == PERF_TYPE_RAW)
		attr->type = lm_pmu_type(pmu);
	else if (hybrid)
		attr->config |= (uint64_t)lm_pmu_type(pmu) << PERF_PMU_TYPE_SHIFT;
}

static int apply_number(struct lm_event_entry *entry, struct lm_pmu *pmu, const char *term,
			const char *text, struct lm_error *err)
{
	struct perf_event_attr *attr = &entry->attr;
	uint64_t value;

	if (!lm_parse_event_number(text, &value))
		return LM_FAIL(err, -EINVAL, "the term %.40s needs a 64-bit number, not '%.40s'",
			       term, text);
	if (strcmp(term, "period") == 0 || strcmp(term, "freq") == 0) {
		attr->freq = *term == 'f';
		attr->sample_period = value;
		return 0;
	}
	if (strcmp(term, "percore") == 0) {
		entry->per_core = value;
		return 0;
	}
	if (!pmu)
		return LM_FAIL(err, -EINVAL,
			       "its terms are name, period, freq and percore, not '%.40s'", term);
	return lm_pmu_set_term(pmu, term, value, attr, err);
}

static bool is_absent_term(const char *term)
{
	static const char *const absent[] = {
		"aux-output", "aux-sample-size", "branch_type", "call-graph",	"inherit",
		"max-stack",  "metric-id",	 "no-inherit",	"no-overwrite", "nr",
		"overwrite",  "stack-size",	 "time",
	};

	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		if (strcmp(term, absent[i]) == 0)
			return true;
	return false;
}

static int apply_term(struct lm_event_entry *entry, struct lm_pmu *pmu, bool hybrid, char *term,
		      struct lm_error *err)
{
	const struct lm_pmu_event *alias;
	char *value = strchr(term, '=');

	if (value)
		*value++ = '\0';
	if (!*term)
		return LM_FAIL(err, -EINVAL, "a term has no name");
	if (strcmp(term, "name") == 0)
		return apply_name(entry, value ?: "", err);
	if (is_absent_term(term) && !(pmu && lm_pmu_format(pmu, term)))
		return LM_FAIL(err, -EINVAL, "linesman lacks perf's term %s; leave it out", term);
	if (pmu && value && strcmp(term, "event") == 0 && lm_pmu_event_find(pmu, value))
		return apply_alias(entry, pmu, lm_pmu_event_find(pmu, value), err);
	if (value || !pmu || strcmp(term, "percore") == 0)
		return apply_number(entry, pmu, term, value ?: "1", err);
	if ((alias = lm_pmu_event_find(pmu, term)))
		return apply_alias(entry, pmu, alias, err);
	if (lm_pmu_format(pmu, term) || !is_generic_on(pmu, term))
		return lm_pmu_apply(pmu, term, &entry->attr, err);
	apply_generic(&entry->attr, pmu, hybrid, term);
	return 0;
}

static bool has_value_for(const char *terms, const char *name, size_t length)
{
	for (const char *at = terms; at; at = strchr(at, ',')) {
		at += strspn(at, ", ");
		if (strncmp(at, name, length) == 0 && at[length] == '=')
			return true;
	}
	return false;
}

/* An event in sysfs may leave a term to the user, as "core=?". Left at 0 it would count another. */
static int check_open_terms(const struct lm_pmu_event *alias, const char *terms,
			    struct lm_error *err)
{
	for (const char *at = alias->terms; at; at = strchr(at, ',')) {
		int length;

		at += strspn(at, ", ");
		length = (int)strcspn(at, "=,");
		if (starts_with(at + length, "=?") && !has_value_for(terms, at, length))
			return LM_FAIL(err, -EINVAL, "%s needs a value for %.*s; add ,%.*s=NUMBER",
				       alias->name, length, at, length, at);
	}
	return 0;
}

int lm_terms_apply(struct lm_event_entry *entry, struct lm_pmu *pmu, bool hybrid, const char *terms,
		   struct lm_error *err)
{
	AUTOFREE char *copy = NULL;
	int ret = 0;

	if (!terms || !*terms)
		return 0;
	copy = strdup(terms);
	if (!copy)
		return LM_FAIL_MEMORY(err);
	entry->attr.size = LM_WIDE_ATTR_SIZE;
	for (char *rest = copy; !ret && rest;)
		ret = apply_term(entry, pmu, hybrid, take_term(&rest), err);
	lm_wide_attr_fit(&entry->attr);
	return ret || !entry->alias ? ret : check_open_terms(entry->alias, terms, err);
}

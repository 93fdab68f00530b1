#include "check/results/odd_one_out.h"

#include "base/memory.h"
#include "check/results/entry.h"
#include "input/json_fields.h"
#include "machine/description.h"
#include "output/cpu_list.h"

#include <string.h>

DEFINE_AUTO(lm_cpu_map);

static bool same_check(const json_t *a, const json_t *b)
{
	return b && string_is(a, "suite", string_at(b, "suite")) &&
	       string_is(a, "check", string_at(b, "check"));
}

/* Adds to @cpus those of the variants that have @status, but for any in @excused. */
static void gather(const json_t *variants, enum status status, const struct lm_cpu_map *excused,
		   struct lm_cpu_map *cpus)
{
	json_t *entry;
	size_t index;

	json_array_foreach(variants, index, entry) {
		AUTO(lm_cpu_map) *own = NULL;

		if (entry_status(entry) != status ||
		    lm_cpu_map_parse(string_at(entry, "cpus"), &own, NULL))
			continue;
		for (size_t i = 0; i < lm_cpu_map_count(own); i++) {
			if (!excused || lm_cpu_map_index(excused, lm_cpu_map_at(own, i)) < 0)
				lm_cpu_map_add(cpus, lm_cpu_map_at(own, i), NULL);
		}
	}
}

static void judge_variants(const json_t *variants, json_t *found)
{
	const json_t *first = json_array_get(variants, 0);
	AUTO(lm_cpu_map) *sound = NULL;
	AUTO(lm_cpu_map) *odd = NULL;
	int counts[STATUS_COUNT] = { 0 };
	AUTOFREE char *list = NULL;

	for (size_t i = 0; i < json_array_size(variants); i++)
		counts[entry_status(json_array_get(variants, i))]++;
	if (!counts[STATUS_PASS] || !counts[STATUS_FAIL] || lm_cpu_map_new(&sound, NULL) ||
	    lm_cpu_map_new(&odd, NULL))
		return;
	gather(variants, STATUS_PASS, NULL, sound);
	gather(variants, STATUS_FAIL, sound, odd);
	/* Each passed with other partners, so it is the pairing that fails. */
	if (!lm_cpu_map_count(odd))
		gather(variants, STATUS_FAIL, NULL, odd);
	list = cpu_list_text(odd);
	json_array_append_new(found, json_pack("{s:s, s:s, s:s, s:i, s:i}", "suite",
					       string_at(first, "suite"), "check",
					       string_at(first, "check"), "cpus", list, "passed",
					       counts[STATUS_PASS], "failed", counts[STATUS_FAIL]));
}

json_t *find_odd_ones_out(const json_t *entries)
{
	json_auto_t *variants = json_array();
	json_t *found = json_array(), *entry;
	size_t index;

	json_array_foreach(entries, index, entry) {
		json_array_append(variants, entry);
		if (!same_check(entry, json_array_get(entries, index + 1))) {
			judge_variants(variants, found);
			json_array_clear(variants);
		}
	}
	return found;
}

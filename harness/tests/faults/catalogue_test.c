#include "tests/faults/fault.h"

#include "check/suite/suite_set.h"
#include "support/scratch.h"

#include <string.h>

static bool has_fault(const struct check *check)
{
	REGISTRY_FOREACH(fault_table, table) {
		for (size_t i = 0; i < table->count; i++) {
			if (!table->rows[i].skips && !table->rows[i].only_disturbs &&
			    fault_is_for(&table->rows[i], check->suite->name, check->name))
				return true;
		}
	}
	return false;
}

Test(fault_catalogue, every_bundled_check_has_a_fault_that_fails_it)
{
	__attribute__((cleanup(suite_set_release))) struct suite_set suites = { 0 };
	const char *lacking = "";
	struct lm_error err;

	assert_ok(suite_set_add_bundled(&suites, &err));
	for (size_t i = 0; i < suites.count; i++) {
		const struct suite *suite = suites.suites[i];

		/* The faults of the checks that a program lists are real ones, in ci/kernel/. */
		for (size_t j = 0; j < suite->check_count; j++) {
			if (strcmp(suite->checks[j].probe->name, "abi") != 0 &&
			    !has_fault(&suite->checks[j]))
				lacking = text_of("%s %s/%s", lacking, suite->name,
						  suite->checks[j].name);
		}
	}
	cr_assert(!lacking[0], "no fault is listed for:%s", lacking);
}

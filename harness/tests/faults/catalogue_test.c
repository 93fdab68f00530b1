#include "tests/faults/fault.h"

#include "check/suite/suite_set.h"
#include "support/scratch.h"

#include <glob.h>
#include <string.h>

/* The lines of the kernel lab's faults that name the checks which catch them. */
static const char *checks_with_real_faults(void)
{
	__attribute__((cleanup(globfree))) glob_t files = { 0 };
	const char *names = "";

	cr_assert_eq(glob(source_path("ci/kernel/faults/*.toml"), 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		for (const char *line = read_file(files.gl_pathv[i], NULL);
		     (line = strstr(line, "\ncaught_by")); line++)
			names = text_of("%s%.*s", names, (int)strcspn(line, "]"), line);
	}
	return names;
}

static bool has_fault(const struct check *check, const char *real)
{
	if (strstr(real, text_of("\"%s/%s\"", check->suite->name, check->name)))
		return true;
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
	const char *lacking = "", *real = checks_with_real_faults();
	struct lm_error err;

	assert_ok(suite_set_add_bundled(&suites, &err));
	for (size_t i = 0; i < suites.count; i++) {
		const struct suite *suite = suites.suites[i];

		/* The faults of the checks that a program lists are real ones, in ci/kernel/. */
		for (size_t j = 0; j < suite->check_count; j++) {
			if (strcmp(suite->checks[j].probe->name, "abi") != 0 &&
			    !has_fault(&suite->checks[j], real))
				lacking = text_of("%s %s/%s", lacking, suite->name,
						  suite->checks[j].name);
		}
	}
	cr_assert(!lacking[0], "no fault is listed for:%s", lacking);
}

static bool is_bundled(const struct suite_set *suites, const char *name)
{
	for (size_t i = 0; i < suites->count; i++) {
		const struct suite *suite = suites->suites[i];
		size_t length = strlen(suite->name);

		if (strncmp(name, suite->name, length) != 0 || name[length] != '/')
			continue;
		for (size_t j = 0; j < suite->check_count; j++) {
			if (strcmp(name + length + 1, suite->checks[j].name) == 0)
				return true;
		}
	}
	return false;
}

Test(fault_catalogue, real_faults_name_checks_that_exist)
{
	__attribute__((cleanup(suite_set_release))) struct suite_set suites = { 0 };
	char *rest = text_of("%s", checks_with_real_faults());
	struct lm_error err;

	assert_ok(suite_set_add_bundled(&suites, &err));
	while (strsep(&rest, "\"") && rest) {
		const char *name = strsep(&rest, "\"");

		cr_expect(is_bundled(&suites, name), "ci/kernel/faults/ names %s", name);
	}
}

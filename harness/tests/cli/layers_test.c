/* ci/check-layers, on a small tree of its own. */
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>

static struct run check_layers(const char *file, const char *header)
{
	scratch_file("docs/architecture.md",
		     "| Folder of `harness/` | Job |\n|---|---|\n"
		     "| `base` | |\n| `check/run` | |\n| `commands/*` | |\n");
	scratch_path("core/.");
	scratch_path("include/.");
	scratch_path("workloads/.");
	scratch_file(file, text_of("#include \"%s\"\n", header));
	return RUN(source_path("ci/check-layers"), scratch_path("%s", ""));
}

Test(layers, a_folder_may_use_itself_and_those_above)
{
	check_layers("harness/commands/a/a.c", "commands/a/b.h");
	check_layers("harness/commands/a/b.c", "check/run/plan.h");
	struct run run = check_layers("harness/check/run/plan.c", "base/memory.h");

	assert_status(run, 0);
}

Test(layers, every_other_include_is_refused)
{
	check_layers("harness/base/memory.c", "check/run/plan.h");
	check_layers("harness/commands/a/a.c", "commands/b/b.h");
	check_layers("harness/check/run/plan.c", "../../../workloads/support/truth.h");
	struct run run = check_layers("harness/misc/misc.c", "base/memory.h");

	assert_status(run, 1);
	assert_contains(run.err, "memory.c:1: harness/base may not use check/run/plan.h");
	assert_contains(run.err, "a.c:1: harness/commands/a may not use commands/b/b.h");
	assert_contains(run.err, "truth.h leaves its folder");
	assert_contains(run.err, "misc.c:1: its folder has no place among the layers");
}

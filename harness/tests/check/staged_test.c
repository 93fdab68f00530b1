/* Results from a staged PMU, which a fixture of an emulated CPU with a PMU stands for. */
#include "tests/check/checking.h"

#include "support/machines.h"

Test(check_staged, results_are_nowhere_shown_as_a_measurement)
{
	const char *caveat = "These results come from a staged PMU";

	suite_of(script_check("good", "echo value x 1 >&3", "expect: truth.x == 1"));
	write_fixture_machine(FIXTURE_GUEST_WITHOUT_PMU);
	scratch_file("proc/cpuinfo",
		     "cpu family\t: 6\nmodel name\t: QEMU TCG CPU\nflags\t: arch_perfmon\n");
	assert_contains(ON_FIXTURE("check", "s.yaml", "--out", "first").out, caveat);
	assert_contains(read_file(scratch_path("first/report.html"), NULL), caveat);
	assert_contains(ON_FIXTURE("doctor").out, "a staged PMU on an emulated CPU, not a machine");
	assert_contains(LINESMAN("check", "--replay", "first", "--out", "out").out, caveat);
	assert_result("origin", "staged");
	assert_contains(LINESMAN("compare", "first", "out").out,
			"not a live measurement: its origin is 'staged'");
}

/* Regions in which a counter must count a known number. The `counters` suite runs them. */
#include "known-answer/scenarios.h"
#include "known_loops.h"
#include "support/arguments.h"

struct options options = { .microseconds = 100 };

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "instructions", instructions },
		{ "branches", branches },
		{ "random-branches", random_branches },
		{ "loads", loads },
		{ "stores", stores },
		{ "doubling", doubling },
		{ "everything", everything },
		{ "page-faults", page_faults },
		{ "copy-on-write", copy_on_write },
		{ "major-faults", major_faults },
		{ "spin", spin },
		{ "sleeps", sleeps },
		{ "migrations", migrations },
		{ "accesses", accesses },
		{ "narrow-writes", narrow_writes },
		{ "calls", calls },
		{ "two-threads", two_threads },
		{ 0 },
	};
	static const struct setting settings[] = {
		{ "count", &options.count, 1, 1L << 40 },
		{ "threads", &options.threads, 0, MOST_HELPERS },
		{ "children", &options.children, 0, MOST_HELPERS },
		{ "microseconds", &options.microseconds, 1, 999999 },
		{ 0 },
	};

	keep_numa_balancing_away();
	return run_scenario(argc, argv, scenarios, settings);
}

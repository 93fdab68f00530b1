/* Times what the kernel's perf events cost: each call, each occurrence, and each task. */
#include "cost/scenarios.h"
#include "cost/timing.h"
#include "support/arguments.h"
#include "support/together.h"

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "open-close", open_and_close },
		{ "enable-disable", enable_and_disable },
		{ "read", read_one },
		{ "read-group", read_group },
		{ "rdpmc", read_without_call },
		{ "map-ring", map_and_unmap },
		{ "sample", plain_samples },
		{ "sample-call-chain", call_chain_samples },
		{ "sample-stack", stack_samples },
		{ "tracepoint", tracepoint_hits },
		{ "tracepoint-filtered", filtered_tracepoint_hits },
		{ "kprobe", kprobe_hits },
		{ "uprobe", uprobe_hits },
		{ "watchpoint", watchpoint_hits },
		{ "switch", switches },
		{ "fork", forks },
		{ "exit", exits },
		{ "switch-growth", switch_growth },
		{ "fork-growth", fork_growth },
		{ "exit-growth", exit_growth },
		{ "open-growth", open_growth },
		{ "read-growth", read_growth },
		{ "enable-growth", enable_growth },
		{ 0 },
	};
	static const struct setting settings[] = { BUSY_SETTING, { 0 } };

	choose_cpu();
	return run_scenario(argc, argv, scenarios, settings);
}

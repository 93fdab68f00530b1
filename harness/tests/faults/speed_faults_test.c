/* Slow and uneven machines, and kernels whose perf events have become dear. */
#include "tests/faults/fault.h"

/* A guest's healthy values are as uneven as a host may make them. */
#define IN_GUEST(...) VALUES_ON("bare-metal=0", __VA_ARGS__)
#define ON_METAL(...) VALUES_ON("bare-metal", __VA_ARGS__)

static const struct fault machines[] = {
	IN_GUEST("a core held at 400 MHz", "machine/core-speed",
		 { "slowest 2", "usual 1", "wrong 0" }, "slowest 7.5"),
	IN_GUEST("a core that miscalculates", "machine/core-speed",
		 { "slowest 2", "usual 1", "wrong 0" }, "wrong 1"),
	IN_GUEST("a link that retries", "machine/hand-off", { "slowest 400" }, "slowest 3000"),
	IN_GUEST("caching turned off", "machine/cache-latency", { "contrast 60" }, "contrast 1.1"),
	IN_GUEST("memory that the host swaps", "machine/memory-latency",
		 { "slowest_node 300", "fastest_node 120" }, "slowest_node 5000"),
	IN_GUEST("memory throttled under load", "machine/loaded-latency", { "rise 6", "wrong 0" },
		 "rise 40"),
	IN_GUEST("a cap on bandwidth", "machine/*-bandwidth",
		 { "overlap 15", "wrong 0", "agreement 0.4" }, "overlap 1.2"),
	IN_GUEST("a bit that flips", "machine/*-bandwidth",
		 { "overlap 15", "wrong 0", "agreement 0.4" }, "wrong 1"),
	IN_GUEST("a bit that flips", "machine/bandwidth-matrix",
		 { "own_over_others 0.5", "wrong 0" }, "wrong 1"),
	ON_METAL("a core at two thirds of its clock", "machine/core-speed",
		 { "slowest 1.05", "usual 1", "wrong 0" }, "slowest 1.5"),
	ON_METAL("a cache of a quarter of its stated size", "machine/l?-size", { "step 3" },
		 "step 1.1"),
	ON_METAL("a node whose memory is in the other socket", "machine/memory-latency",
		 { "slowest_node 95", "fastest_node 90" }, "slowest_node 140"),
	ON_METAL("a node that lacks one channel of six", "machine/*-bandwidth",
		 { "overlap 15", "wrong 0", "agreement 0.97" }, "agreement 0.83"),
	ON_METAL("nodes swapped in the firmware's tables", "machine/bandwidth-matrix",
		 { "own_over_others 1", "wrong 0" }, "own_over_others 0.45"),
};
FAULT_TABLE(slow_machines, machines);

/* A spin of 50 us is 300 system calls, and a wait for RCU 30,000. */
#define WAITS(check, first, second)                                                              \
	VALUES("the first call waits for RCU", check,                                            \
	       { first "_syscalls 20", second "_syscalls 9" }, first "_syscalls 30000"),         \
		VALUES("the second does", check, { first "_syscalls 20", second "_syscalls 9" }, \
		       second "_syscalls 30000")
#define SAMPLES(check, whole, cut)                                                                \
	VALUES("a sample spins", check, { "sample_syscalls 5", "bytes " whole },                  \
	       "sample_syscalls 300"),                                                            \
		VALUES("samples are lost or cut", check, { "sample_syscalls 5", "bytes " whole }, \
		       "bytes " cut)
#define HITS                                                  \
	{                                                     \
		"hit_syscalls 3", "hits 9000", "counted 9000" \
	}
#define TASKS(check)                                                                      \
	VALUES("each event spins", check, { "each_event_syscalls 5", "first_event 1.1" }, \
	       "each_event_syscalls 300"),                                                \
		VALUES("a task with any event waits", check,                              \
		       { "each_event_syscalls 5", "first_event 1.1" }, "first_event 30")

static const struct fault kernels[] = {
	WAITS("cost/open-close", "open", "close"),
	WAITS("cost/enable-disable", "enable", "disable"),
	WAITS("cost/map-ring", "map", "unmap"),
	VALUES("a read spins", "cost/read", { "read_syscalls 2" }, "read_syscalls 300"),
	VALUES("a read spins", "cost/read-group", { "read_syscalls 3" }, "read_syscalls 300"),
	VALUES("a page that keeps changing", "cost/rdpmc", { "rdpmc_over_read 0.05" },
	       "rdpmc_over_read 4"),
	SAMPLES("cost/sample", "32", "28"),
	SAMPLES("cost/sample-call-chain", "176", "56"),
	SAMPLES("cost/sample-stack", "8240", "40"),
	VALUES("a hit spins", "cost/tracepoint*", HITS, "hit_syscalls 300"),
	VALUES("a hit is lost", "cost/tracepoint*", HITS, "counted 8999"),
	TASKS("cost/switch"),
	TASKS("cost/fork"),
	TASKS("cost/exit"),
	VALUES("a walk of all events for each", "cost/*-growth", { "growth 1.2" }, "growth 12"),
	ON_METAL("a hit waits for RCU", "cost/?probe", HITS, "hit_syscalls 30000"),
	ON_METAL("a hit waits for RCU", "cost/watchpoint", HITS, "hit_syscalls 30000"),
	IN_GUEST("a hit is lost", "cost/?probe", HITS, "counted 8999"),
	IN_GUEST("a hit is lost", "cost/watchpoint", HITS, "counted 8999"),
};
FAULT_TABLE(dear_kernels, kernels);

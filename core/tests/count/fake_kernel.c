#include "fake_kernel.h"

#include "support/scratch.h"

#include <criterion/criterion.h>
#include <sys/socket.h>
#include <unistd.h>

static int open_counter(void *counter, struct perf_event_attr *attr, pid_t pid, int cpu, int group,
			unsigned long flags)
{
	struct lm_reading readings[FAKE_ROUNDS] = { 0 };
	int ends[2];

	(void)group, (void)flags;
	for (int round = 0; round < FAKE_ROUNDS; round++) {
		int ret = ((fake_counter *)counter)(attr, pid, cpu, round, &readings[round]);

		if (ret)
			return ret;
	}
	cr_assert_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	for (int round = 0; round < FAKE_ROUNDS; round++)
		send(ends[1], &readings[round], sizeof(*readings), 0);
	close(ends[1]);
	return ends[0];
}

struct lm_context *fake_kernel(fake_counter *counter)
{
	LM_OPTIONS(lm_context_options, options, .procfs = scratch_path("proc"),
		   .sysfs = scratch_path("sys"), .perf_event_open = open_counter, .user = counter);
	struct lm_context *context;
	struct lm_error err;

	scratch_file("sys/devices/system/cpu/online", "0-7\n");
	scratch_file("sys/devices/system/node/online", "0-1\n");
	scratch_file("sys/devices/system/node/node0/cpulist", "0-1,4-5\n");
	scratch_file("sys/devices/system/node/node1/cpulist", "2-3,6-7\n");
	for (int cpu = 0; cpu < 8; cpu++) {
		char *folder = text_of("sys/devices/system/cpu/cpu%d/topology", cpu);

		scratch_file(text_of("%s/core_id", folder), cpu % 2 ? "1\n" : "0\n");
		scratch_file(text_of("%s/die_id", folder), "0\n");
		scratch_file(text_of("%s/physical_package_id", folder),
			     cpu % 4 / 2 ? "1\n" : "0\n");
	}
	assert_ok(lm_context_new(&options, &context, &err));
	return keep(context);
}

int fake_open(const struct lm_context *context, const char *events, const char *cpus,
	      struct lm_counters **counters, struct lm_error *err)
{
	LM_OPTIONS(lm_counters_options, options, .keep_unsupported = true);
	struct lm_event_list *list = NULL;
	struct lm_cpu_map *map = NULL;
	int ret = lm_event_list_new(context, &list, err) ?: lm_event_list_parse(list, events, err);

	if (!ret && cpus)
		ret = lm_cpu_map_parse(cpus, &map, err);
	options.cpus = map;
	if (!ret)
		ret = lm_counters_open(context, list, &options, counters, err);
	if (!ret)
		keep(*counters);
	lm_cpu_map_free(map);
	lm_event_list_free(list);
	return ret;
}

#include "machine/cpu_map.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <sys/prctl.h>

static struct lm_error err;

static const char *list_of(const struct lm_cpu_map *map)
{
	char list[64];

	lm_cpu_map_format(map, list, sizeof(list));
	return text_of("%s", list);
}

Test(cpu_map, lists_are_sorted_merged_and_written_back)
{
	AUTO(lm_cpu_map) *map = NULL;

	assert_ok(lm_cpu_map_parse("8,0-3,2,64-200,4\n", &map, &err));
	cr_assert_str_eq(list_of(map), "0-4,8,64-200");
	cr_assert_eq(lm_cpu_map_count(map), 143);
	cr_assert_eq(lm_cpu_map_index(map, (struct lm_cpu){ 8 }), 5);
	cr_assert_eq(lm_cpu_map_index(map, (struct lm_cpu){ 7 }), -1);
	cr_assert_eq(lm_cpu_map_format(map, NULL, 0), strlen("0-4,8,64-200"));
}

Test(cpu_map, malformed_lists_are_refused)
{
	const char *lists[] = { "a", "3-1", "1,", ",1", "-1", "1-", "0-65536", "1;2", "1 2" };
	struct lm_cpu_map *map;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		cr_assert_eq(lm_cpu_map_parse(lists[i], &map, &err), -EINVAL, "%s", lists[i]);
	assert_contains(err.message, "'1 2' is not a CPU list");
}

Test(cpu_map, allowed_cpus_are_those_also_online)
{
	AUTO(lm_cpu_map) *map = NULL;

	scratch_file("sys/devices/system/cpu/online", "0-2,5-7\n");
	scratch_file("proc/self/status", "Name:\tx\nCpus_allowed_list:\t1-5\nMems_allowed:\t1\n");
	assert_ok(lm_cpu_map_allowed(fixture_context(), &map, &err));
	cr_assert_str_eq(list_of(map), "1-2,5");
}

Test(cpu_map, binding_moves_the_thread)
{
	AUTO(lm_cpu_map) *allowed = NULL;
	AUTO(lm_cpu_map) *last = NULL;

	assert_ok(lm_cpu_map_allowed(live_context(), &allowed, &err));
	assert_ok(lm_cpu_map_new(&last, &err));
	assert_ok(
		lm_cpu_map_add(last, lm_cpu_map_at(allowed, lm_cpu_map_count(allowed) - 1), &err));
	assert_ok(lm_cpu_map_bind(last, 0, &err));
	cr_assert_eq(sched_getcpu(), lm_cpu_map_at(last, 0).number);
}

Test(thread_map, a_running_thread_comes_with_its_process_and_name)
{
	struct lm_thread_map *map;
	size_t count;

	prctl(PR_SET_NAME, "a (b)\nTgid:\t1");
	assert_ok(lm_thread_map_new(&map, &err));
	assert_ok(lm_thread_map_add_thread(map, live_context(), gettid(), &err));
	cr_assert_eq(lm_thread_map_at(map, 0)->pid, getpid());
	cr_assert_str_eq(lm_thread_map_at(map, 0)->comm, "a (b)\nTgid:\t1");

	assert_ok(lm_thread_map_add_process(map, live_context(), getpid(), &err));
	count = lm_thread_map_count(map);
	assert_ok(lm_thread_map_add_thread(map, live_context(), getpid(), &err));
	cr_assert_eq(lm_thread_map_count(map), count, "a thread was added twice");
	cr_assert_eq(lm_thread_map_add_process(map, live_context(), INT32_MAX, &err), -ESRCH);
	lm_thread_map_free(map);
}

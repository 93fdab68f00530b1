/* Where each policy puts new pages. */
#include "numa/pages.h"

/* Each kind of page has its own way to the allocator. */
static void expect_new_pages_on(int node)
{
	int file = new_memory_file(4);

	expect_on(touch(fresh_pages(8), 8), 8, node);
	expect_on(touch(map_file(-1, 0, 4, MAP_SHARED), 4), 4, node);
	expect_on(touch(map_file(file, 0, 4, MAP_PRIVATE), 4), 4, node);
	expect_on(touch(map_file(file, 0, 4, MAP_SHARED), 4), 4, node);
}

/* As the task's policy, and as a range's against the task's. */
static void expect_placement(int mode, struct nodes nodes, int node)
{
	char *pages = fresh_pages(8);

	task_policy(mode, nodes);
	expect_new_pages_on(node);
	task_policy(MPOL_BIND, ONLY(node == near ? far : near));
	range_policy(pages, 8, mode, nodes);
	expect_on(touch(pages, 8), 8, node);
}

CHECK(default_policy, SET_MEMPOLICY,
      "Without a policy, and after MPOL_DEFAULT, a page goes to the node of the CPU that asks",
      .needs = NODES)
{
	each_way();
	expect_new_pages_on(near);
	task_policy(MPOL_BIND, ONLY(far));
	task_policy(MPOL_DEFAULT, NO_NODES);
	expect_policy(NULL, MPOL_DEFAULT, NO_NODES);
	expect_new_pages_on(near);
}

CHECK(bind_policy, MBIND, "MPOL_BIND takes pages from the closest of its nodes, and from no other",
      .needs = NODES)
{
	each_way();
	expect_placement(MPOL_BIND, ONLY(far), far);
	expect_placement(MPOL_BIND, BOTH, near);
	expect_placement(MPOL_BIND, pair_of(far, absent), far);
}

CHECK(preferred_policy, MBIND,
      "MPOL_PREFERRED takes pages from the first node of its mask, or with none, from the CPU's",
      .needs = NODES)
{
	each_way();
	expect_placement(MPOL_PREFERRED, ONLY(far), far);
	expect_placement(MPOL_PREFERRED, BOTH, LOWER);
	expect_placement(MPOL_PREFERRED, NO_NODES, near);
	task_policy(MPOL_PREFERRED, BOTH);
	expect_policy(NULL, MPOL_PREFERRED, ONLY(LOWER));
}

CHECK(preferred_many_policy, POLICY_GUIDE,
      "MPOL_PREFERRED_MANY takes pages from the closest of its nodes while they have room",
      .needs = NODES, .since = "5.15")
{
	each_way();
	expect_placement(PREFERRED_MANY, ONLY(far), far);
	expect_placement(PREFERRED_MANY, BOTH, near);
}

CHECK(local_policy, MBIND,
      "MPOL_LOCAL takes pages from the CPU's node, where MPOL_DEFAULT leaves a range to its task",
      .needs = NODES)
{
	char *pages;

	each_way();
	expect_placement(MPOL_LOCAL, NO_NODES, near);
	pages = fresh_pages(4);
	range_policy(pages, 4, MPOL_LOCAL, NO_NODES);
	range_policy(pages, 2, MPOL_DEFAULT, NO_NODES);
	expect_layout(touch(pages, 4), "ffnn");
}

CHECK(interleave_policy, POLICY_GUIDE,
      "MPOL_INTERLEAVE deals pages to its nodes by their offsets, in whatever order they are "
      "touched",
      .needs = NODES)
{
	char *pages;

	each_way();
	expect_placement(MPOL_INTERLEAVE, ONLY(far), far);
	pages = fresh_pages(33);
	range_policy(pages, 33, MPOL_INTERLEAVE, BOTH);
	MUST(mprotect(PAGE(pages, 5), 3 * page_size, PROT_WRITE));
	expect_turns(touch(pages, 33), 33, 1);
	pages = map_file(-1, 0, 16, MAP_SHARED);
	range_policy(pages, 16, MPOL_INTERLEAVE, BOTH);
	MUST(mprotect(PAGE(pages, 5), 3 * page_size, PROT_WRITE));
	expect_turns(touch(pages, 16), 16, 1);
	task_policy(MPOL_INTERLEAVE, BOTH);
	expect_turns(touch(fresh_pages(16), 16), 16, 1);
	expect_turns(touch(map_file(-1, 0, 16, MAP_SHARED), 16), 16, 1);
}

/* Unlogged, since the log's own page tables would take turns. */
static int next_turn(void)
{
	int node = UNSET;

	syscall(SYS_get_mempolicy, &node, NULL, 0, NULL, MPOL_F_NODE);
	return node;
}

/* In how many of 16 turns a pipe's next page is to come from @node. */
static int turns_of(int node, int mode)
{
	char *page = touch(fresh_pages(1), 1);
	int ends[2], turns = 0;

	MUST(pipe(ends));
	task_policy(mode, BOTH);
	for (int i = 0; i < 16; i++) {
		turns += next_turn() == node;
		expect(write(ends[1], page, page_size) > 0);
	}
	return turns;
}

CHECK(interleave_turns, GET_MEMPOLICY,
      "The kernel's own pages go round an interleaving task's nodes, and MPOL_F_NODE names the "
      "next",
      .needs = TWO_NODES)
{
	struct nodes both;
	int ends[2], restarts = 0;
	char *page;

	each_way();
	both = BOTH;
	page = touch(fresh_pages(1), 1);
	MUST(pipe(ends));
	/* The ranges allow for a page that the kernel takes on the way. */
	expect_in(turns_of(far, MPOL_INTERLEAVE), 6, 10);
	for (int i = 0; i < 8; i++) {
		expect(write(ends[1], page, page_size) > 0);
		syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, &both, MAXNODE);
		restarts += next_turn() == LOWER;
	}
	expect_in(restarts, 6, 8);
}

static long interleave_hits(int node)
{
	static const char label[] = "interleave_hit ";
	const char *line;
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/node/node%d/numastat", node);
	line = strstr(text_of_file(AT_FDCWD, path) ?: "", label);
	if (!line || strcmp(text_of_file(AT_FDCWD, "/proc/sys/vm/numa_stat") ?: "1", "1") != 0)
		skip("needs the nodes' numastat");
	return strtol(line + strlen(label), NULL, 10);
}

CHECK(interleave_hits, PRACTICE,
      "A node's interleave_hit counts the pages that interleaving wanted and got from it",
      .needs = NODES)
{
	long before;

	each_way();
	before = interleave_hits(far);
	task_policy(MPOL_INTERLEAVE, ONLY(far));
	expect_on(touch(fresh_pages(64), 64), 64, far);
	expect_in(interleave_hits(far) - before, 64, INT32_MAX);
}

static const char *weight_file(int node)
{
	static char path[80];

	snprintf(path, sizeof(path), "/sys/kernel/mm/mempolicy/weighted_interleave/node%d", node);
	return path;
}

static size_t weight_of(int node)
{
	return strtoul(text_of_file(AT_FDCWD, weight_file(node)) ?: "1", NULL, 10);
}

/* Every stretch of one round has each node's share. */
static void expect_weighted(char *pages, size_t rounds)
{
	size_t round = weight_of(near) + weight_of(far), on_far = 0;

	touch(pages, rounds * round);
	for (size_t i = 0; i < round; i++)
		on_far += node_of(PAGE(pages, i)) == far;
	expect_eq(on_far, near == far ? round : weight_of(far));
	for (size_t i = round; i < rounds * round; i++)
		expect_on(PAGE(pages, i), 1, node_of(PAGE(pages, i - round)));
}

static void expect_weights_to_hold(void)
{
	size_t count = 4 * (weight_of(near) + weight_of(far));
	char *pages = fresh_pages(count);

	range_policy(pages, count, WEIGHTED_INTERLEAVE, BOTH);
	expect_policy(pages, WEIGHTED_INTERLEAVE, BOTH);
	MUST(mprotect(PAGE(pages, 3), 2 * page_size, PROT_WRITE));
	expect_weighted(pages, 4);
	task_policy(WEIGHTED_INTERLEAVE, BOTH);
	expect_weighted(fresh_pages(count), 4);
	expect_weighted(map_file(-1, 0, count, MAP_SHARED), 4);
}

CHECK(weighted_interleave_policy, POLICY_GUIDE,
      "MPOL_WEIGHTED_INTERLEAVE deals pages to its nodes by the weights in sysfs", .needs = NODES,
      .since = "6.9")
{
	each_way();
	expect_placement(WEIGHTED_INTERLEAVE, ONLY(far), far);
	expect_weights_to_hold();
}

CHECK(interleave_weights, POLICY_GUIDE,
      "A new weight holds for new pages, the kernel's too, and not for MPOL_INTERLEAVE",
      .needs = TWO_NODES | DISPOSABLE, .since = "6.9")
{
	each_way();
	granted(try_change_file(weight_file(near), 2));
	granted(try_change_file(weight_file(far), 6));
	expect(weight_of(near) == 2 && weight_of(far) == 6);
	expect_weights_to_hold();
	expect_in(turns_of(far, WEIGHTED_INTERLEAVE), 11, 13);
	expect_error(try_change_file(weight_file(far), 256), EINVAL);
	task_policy(MPOL_INTERLEAVE, BOTH);
	expect_turns(touch(fresh_pages(16), 16), 16, 1);
}

CHECK(relative_nodes, POLICY_GUIDE,
      "With MPOL_F_RELATIVE_NODES a mask counts among the allowed nodes, and wraps around",
      .needs = NODES)
{
	int count;

	each_way();
	count = count_nodes(allowed);
	if (count > 2)
		skip("needs at most two nodes");
	expect_placement(MPOL_BIND | MPOL_F_RELATIVE_NODES, ONLY(0), LOWER);
	expect_placement(MPOL_BIND | MPOL_F_RELATIVE_NODES, ONLY(1), HIGHER);
	expect_placement(MPOL_PREFERRED | MPOL_F_RELATIVE_NODES, ONLY(count), LOWER);
	expect_placement(MPOL_INTERLEAVE | MPOL_F_RELATIVE_NODES, ONLY(3), HIGHER);
	expect_placement(MPOL_BIND | MPOL_F_STATIC_NODES, pair_of(far, absent), far);
}

CHECK(preference_gives_way, SET_MEMPOLICY,
      "When the preferred nodes are full, pages come from another", .needs = TWO_NODES | DISPOSABLE)
{
	const uint64_t deadline = clock_now(CLOCK_MONOTONIC) + 20000ULL * MS;
	size_t count, more = (16 << 20) / page_size;
	char *pages;

	one_way();
	count = node_memory(far, "MemFree:") / page_size + more;
	if (count * page_size > 1 << 30 || node_memory(near, "MemFree:") < 192 << 20)
		skip("needs a far node of under 1 GiB, and room on the near one");
	pages = fresh_pages(count);
	madvise(pages, count * page_size, MADV_HUGEPAGE);
	range_policy(pages, count, MPOL_PREFERRED, ONLY(far));
	for (size_t done = 0; done < count; done += more) {
		if (clock_now(CLOCK_MONOTONIC) > deadline)
			skip("needs more CPU time");
		touch(PAGE(pages, done), more < count - done ? more : count - done);
	}
	expect_eq(node_of(pages), far);
	pages = fresh_pages(more);
	if (try_range_policy(pages, more, PREFERRED_MANY, ONLY(far), 0) == 0)
		touch(pages, more);
}

/* The policies of ranges: splitting and merging, home nodes, and who inherits or shares them. */
#include "numa/pages.h"

#include <sys/shm.h>

#define MODEL_PAGES 12
#define MODEL_STEPS 60

struct policy {
	int mode;
	struct nodes nodes;
	int node; /* of its pages */
};

/* Sets a random policy on a random part of the model. Any two differ in one respect or more. */
static struct policy next_change(struct policy *model, size_t *first, size_t *count)
{
	static unsigned int seed = 1;
	const struct policy policies[] = {
		{ MPOL_DEFAULT, NO_NODES, near },
		{ MPOL_LOCAL, NO_NODES, near },
		{ MPOL_BIND, ONLY(near), near },
		{ MPOL_BIND, ONLY(far), far },
		{ MPOL_PREFERRED, ONLY(far), far },
		{ MPOL_INTERLEAVE, ONLY(far), far },
		{ MPOL_INTERLEAVE, ONLY(near), near },
		{ MPOL_BIND | MPOL_F_STATIC_NODES, ONLY(far), far },
		{ MPOL_BIND | MPOL_F_STATIC_NODES, pair_of(far, absent), far },
	};
	struct policy policy = policies[rand_r(&seed) % LENGTH(policies)];

	*first = rand_r(&seed) % MODEL_PAGES;
	*count = 1 + rand_r(&seed) % (MODEL_PAGES - *first);
	for (size_t i = 0; i < *count; i++)
		model[*first + i] = policy;
	return policy;
}

static bool is_same(const struct policy *a, const struct policy *b)
{
	return a->mode == b->mode && memcmp(&a->nodes, &b->nodes, sizeof(a->nodes)) == 0;
}

static bool starts_mapping(const char *page)
{
	return *mapping_entry("maps", page);
}

static void expect_model(char *pages, const struct policy *model)
{
	for (size_t i = 0; i < MODEL_PAGES; i++)
		expect_policy(PAGE(pages, i), model[i].mode, model[i].nodes);
}

static void expect_model_placement(char *pages, const struct policy *model)
{
	touch(pages, MODEL_PAGES);
	for (size_t i = 0; i < MODEL_PAGES; i++)
		expect_on(PAGE(pages, i), 1, model[i].mode ? model[i].node : near);
}

CHECK(ranges_split_and_merge, MBIND,
      "mbind() sets the policy of just its pages, and neighbours are one mapping only if theirs "
      "are equal",
      .needs = NODES)
{
	struct policy model[MODEL_PAGES] = { 0 };
	char *pages;

	each_way();
	pages = touch(fresh_pages(MODEL_PAGES), MODEL_PAGES);
	for (size_t step = 0, first, count; step < MODEL_STEPS; step++) {
		struct policy policy = next_change(model, &first, &count);

		MUST(madvise(pages, MODEL_PAGES * page_size, MADV_DONTNEED));
		range_policy(PAGE(pages, first), count, policy.mode, policy.nodes);
		expect_model(pages, model);
		expect_model_placement(pages, model);
		if (first)
			expect_eq(starts_mapping(PAGE(pages, first)),
				  !is_same(&model[first - 1], &policy));
		if (first + count < MODEL_PAGES)
			expect_eq(starts_mapping(PAGE(pages, first + count)),
				  !is_same(&model[first + count], &policy));
	}
	expect_policy(NULL, MPOL_DEFAULT, NO_NODES);
}

CHECK(shared_ranges, POLICY_GUIDE,
      "A policy on shared memory belongs to those pages of the object, in every mapping of it",
      .needs = NODES)
{
	struct policy model[MODEL_PAGES] = { 0 };
	char *view;
	int file;

	each_way();
	file = new_memory_file(MODEL_PAGES);
	view = map_file(file, 0, MODEL_PAGES, MAP_SHARED);
	for (size_t step = 0, first, count; step < MODEL_STEPS; step++) {
		struct policy policy = next_change(model, &first, &count);
		/* MPOL_DEFAULT merges a range with its neighbours, and then clears theirs too. */
		size_t skipped = policy.mode ? first / 2 : first;
		size_t mapped = policy.mode ? MODEL_PAGES - skipped : count;
		char *other = map_file(file, skipped, mapped, MAP_SHARED);

		/* A mapping that has set no policy has none to take back. */
		if (policy.mode == MPOL_DEFAULT)
			range_policy(PAGE(other, first - skipped), count, MPOL_BIND, ONLY(far));
		range_policy(PAGE(other, first - skipped), count, policy.mode, policy.nodes);
		MUST(munmap(other, mapped * page_size));
		MUST(madvise(view, MODEL_PAGES * page_size, MADV_REMOVE));
		expect_model(view, model);
		expect_model_placement(view, model);
	}
}

CHECK(range_length, MBIND, "A length is rounded up to whole pages, and none changes nothing",
      .needs = NODES)
{
	struct nodes nodes;
	char *pages;

	each_way();
	nodes = ONLY(far);
	pages = fresh_pages(4);
	range_policy(pages, 0, MPOL_BIND, nodes);
	expect_policy(pages, MPOL_DEFAULT, NO_NODES);
	MUST(syscall(SYS_mbind, PAGE(pages, 1), page_size + 1, MPOL_BIND, &nodes, MAXNODE, 0));
	expect_policy(PAGE(pages, 3) - 1, MPOL_BIND, nodes);
	expect_policy(PAGE(pages, 3), MPOL_DEFAULT, NO_NODES);
	expect_layout(touch(pages, 4), "nffn");
}

CHECK(range_follows_mapping, POLICY_GUIDE,
      "A range keeps its policy when it is split, moved or grown, and a new mapping has none",
      .needs = NODES)
{
	char *pages, *moved;

	each_way();
	pages = fresh_pages(8);
	range_policy(pages, 6, MPOL_BIND, ONLY(far));
	MUST(mprotect(PAGE(pages, 1), 6 * page_size, PROT_READ));
	MUST(mprotect(pages, 8 * page_size, PROT_READ | PROT_WRITE));
	MUST(mmap(PAGE(pages, 2), page_size, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	MUST(madvise(pages, 8 * page_size, MADV_NOHUGEPAGE));
	expect_policy(PAGE(pages, 2), MPOL_DEFAULT, NO_NODES);
	expect_policy(PAGE(pages, 3), MPOL_BIND, ONLY(far));
	expect_layout(touch(pages, 8), "ffnfffnn");
	moved = fresh_pages(6);
	MUST(mremap(PAGE(pages, 3), 2 * page_size, 5 * page_size, MREMAP_MAYMOVE | MREMAP_FIXED,
		    moved));
	expect_policy(PAGE(moved, 4), MPOL_BIND, ONLY(far));
	expect_layout(touch(moved, 6), "fffffn");
}

CHECK(range_with_holes, MBIND,
      "A range with an unmapped page gives EFAULT and stays as it was, except with MPOL_DEFAULT",
      .needs = NODES)
{
	char *pages;

	one_way();
	pages = fresh_pages(5);
	MUST(munmap(PAGE(pages, 2), page_size));
	expect_error(try_range_policy(pages, 5, MPOL_BIND, ONLY(far), 0), EFAULT);
	expect_error(try_range_policy(pages, 3, MPOL_BIND, ONLY(far), 0), EFAULT);
	expect_error(try_range_policy(PAGE(pages, 2), 3, MPOL_BIND, ONLY(far), 0), EFAULT);
	expect_error(try_range_policy(PAGE(pages, 2), 1, MPOL_BIND, ONLY(far), 0), EFAULT);
	expect_policy(pages, MPOL_DEFAULT, NO_NODES);
	expect_policy(PAGE(pages, 4), MPOL_DEFAULT, NO_NODES);
	range_policy(pages, 2, MPOL_BIND, ONLY(far));
	range_policy(PAGE(pages, 3), 2, MPOL_BIND, ONLY(far));
	range_policy(pages, 5, MPOL_DEFAULT, NO_NODES);
	expect_policy(pages, MPOL_DEFAULT, NO_NODES);
	expect_policy(PAGE(pages, 4), MPOL_DEFAULT, NO_NODES);
}

static void expect_homes(long address)
{
	expect_layout(touch((char *)address, 8), "nffnffnn");
}

CHECK(home_node_policy, POLICY_GUIDE,
      "A range with a home node takes pages from that one of its nodes which is closest to it",
      .needs = NODES, .since = "5.17")
{
	static const int modes[] = { MPOL_BIND, PREFERRED_MANY };

	each_way();
	for (size_t i = 0; i < LENGTH(modes); i++) {
		char *pages = fresh_pages(8), *bound = fresh_pages(2);

		range_policy(pages, 3, modes[i], BOTH);
		range_policy(PAGE(pages, 4), 4, modes[i], BOTH);
		granted(try_home_node(PAGE(pages, 1), 6, far, 0));
		granted(try_home_node(PAGE(pages, 6), 1, near, 0));
		expect_policy(PAGE(pages, 1), modes[i], BOTH);
		run_once(FORKED, expect_homes, (long)pages);
		expect_homes((long)pages);
		range_policy(bound, 2, modes[i], ONLY(near));
		granted(try_home_node(bound, 2, far, 0));
		expect_layout(touch(bound, 1), "n-");
		range_policy(bound, 2, modes[i], BOTH);
		expect_layout(touch(bound, 2), "nn");
	}
}

CHECK(home_node_errors, POLICY_GUIDE,
      "A home node needs an aligned range with MPOL_BIND or MPOL_PREFERRED_MANY, a node and no "
      "flags",
      .needs = NODES, .since = "5.17")
{
	char *pages;

	one_way();
	pages = fresh_pages(2);
	granted(try_home_node(pages, 0, far, 0));
	expect_error(try_home_node(pages, 2, far, 0), ENOENT);
	range_policy(pages, 2, MPOL_INTERLEAVE, BOTH);
	expect_error(try_home_node(pages, 2, far, 0), EOPNOTSUPP);
	range_policy(pages, 2, MPOL_BIND, BOTH);
	expect_error(try_home_node(pages + 1, 1, far, 0), EINVAL);
	expect_error(try_home_node(pages, 2, far, 1), EINVAL);
	expect_error(try_home_node(pages, 2, -1, 0), EINVAL);
	expect_error(try_home_node(pages, 2, NODE_LIMIT - 1, 0), EINVAL);
	expect_error(try_home_node(pages, -2, far, 0), EINVAL);
	expect_layout(touch(pages, 2), "nn");
}

/* After exec a task knows nothing but its argument. */
static void expect_bound_to(long node)
{
	expect_policy(NULL, MPOL_BIND | MPOL_F_STATIC_NODES, ONLY((int)node));
	expect_on(touch(fresh_pages(4), 4), 4, (int)node);
}

static void bind_to(long node)
{
	task_policy(MPOL_BIND | MPOL_F_STATIC_NODES, ONLY((int)node));
}

CHECK(task_policy_inherited, SET_MEMPOLICY,
      "A new thread or process gets a copy of its creator's policy, and keeps it across exec",
      .needs = NODES)
{
	static const int kinds[] = { THREAD, PROCESS, FORKED };

	each_way();
	for (size_t i = 0; i < LENGTH(kinds); i++) {
		struct task *task;

		bind_to(far);
		task = spawn(kinds[i]);
		bind_to(near);
		run_in(task, expect_bound_to, far);
		if (kinds[i] != THREAD)
			exec_in(task);
		run_in(task, expect_bound_to, far);
		run_in(task, bind_to, far);
		expect_bound_to(near);
		finish(task);
	}
}

static void write_and_rebind(long address)
{
	char *pages = (char *)address;

	expect_policy(pages, MPOL_BIND, ONLY(far));
	expect_layout(touch(pages, 4), "fffn");
	range_policy(pages, 4, MPOL_LOCAL, NO_NODES);
}

CHECK(range_policy_inherited, POLICY_GUIDE,
      "A child gets a copy of each range's policy, and a page that is copied on write obeys it",
      .needs = NODES)
{
	char *pages;

	each_way();
	pages = pages_on("nn-f");
	range_policy(pages, 3, MPOL_BIND, ONLY(far));
	run_once(FORKED, write_and_rebind, (long)pages);
	expect_policy(pages, MPOL_BIND, ONLY(far));
	expect_layout(pages, "nn-f");
}

CHECK(shared_memory_policy, MBIND,
      "The policy of System V memory or a file in memory holds for whoever makes its pages, and "
      "however",
      .needs = NODES)
{
	char *pages, *data;
	int file, segment;

	each_way();
	file = new_memory_file(6);
	data = touch(fresh_pages(3), 3);
	pages = map_file(file, 0, 6, MAP_SHARED);
	range_policy(PAGE(pages, 1), 4, MPOL_BIND, ONLY(far));
	MUST(write(file, data, 3 * page_size));
	MUST(fallocate(file, 0, 0, (off_t)(6 * page_size)));
	expect_layout(touch(pages, 6), "nffffn");
	segment = shmget(IPC_PRIVATE, 4 * page_size, 0600);
	if (segment < 0)
		return;
	pages = shmat(segment, NULL, 0);
	shmctl(segment, IPC_RMID, NULL);
	range_policy(PAGE(pages, 2), 2, MPOL_PREFERRED, ONLY(far));
	pages = (char *)MUST(shmat(segment, NULL, 0));
	madvise(pages, 4 * page_size, MADV_NOHUGEPAGE);
	expect_policy(PAGE(pages, 2), MPOL_PREFERRED, ONLY(far));
	expect_layout(touch(pages, 4), "nnff");
}

CHECK(page_cache_policy, MBIND,
      "A file's shared pages obey the task that reads them in, and only private copies obey a "
      "range",
      .needs = NODES | ROOT)
{
	char *pages;
	int file;

	each_way();
	file = new_file_in("ramfs", NULL, 4);
	pages = map_file(file, 0, 4, MAP_SHARED);
	range_policy(pages, 4, MPOL_BIND, ONLY(near));
	task_policy(MPOL_BIND, ONLY(far));
	expect_on(touch(pages, 4), 4, far);
	pages = map_file(file, 0, 4, MAP_PRIVATE);
	range_policy(pages, 4, MPOL_BIND, ONLY(near));
	expect_on(touch(pages, 4), 4, near);
}

static char *pages_of_tmpfs(const char *mode, struct nodes nodes)
{
	char option[160];

	snprintf(option, sizeof(option), "%s%s%s", mode, count_nodes(nodes) ? ":" : "",
		 list_of(nodes));
	return touch(map_file(new_file_in("tmpfs", option, 8), 0, 8, MAP_SHARED), 8);
}

CHECK(tmpfs_policy, TMPFS, "Each file of a mount with mpol= has that policy", .needs = NODES | ROOT)
{
	each_way();
	expect_on(pages_of_tmpfs("bind", ONLY(far)), 8, far);
	expect_on(pages_of_tmpfs("prefer", ONLY(far)), 8, far);
	expect_turns(pages_of_tmpfs("interleave", BOTH), 8, 1);
	expect_policy(pages_of_tmpfs("interleave", NO_NODES), MPOL_INTERLEAVE, allowed);
	expect_policy(pages_of_tmpfs("bind=static", BOTH), MPOL_BIND | MPOL_F_STATIC_NODES, BOTH);
	expect_policy(pages_of_tmpfs("bind=relative", BOTH), MPOL_BIND | MPOL_F_RELATIVE_NODES,
		      BOTH);
	task_policy(MPOL_BIND, ONLY(far));
	expect_on(pages_of_tmpfs("local", NO_NODES), 8, near);
	expect_on(pages_of_tmpfs("default", NO_NODES), 8, far);
}

/* Transparent huge pages and hugetlb, which have their own paths for all that small pages do. */
#include "numa/pages.h"

#define LARGEST_HUGE_PAGE (32 << 20)
#define HUGE_PAGES 4

static size_t small_in_huge;

static char *transparent_pages(size_t count)
{
	size_t size = strtoul(
		text_of_file(AT_FDCWD, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size") ?: "0",
		NULL, 10);
	char *start;

	if (!size || size > LARGEST_HUGE_PAGE)
		skip("needs transparent huge pages of at most 32 MiB");
	small_in_huge = size / page_size;
	start = fresh_pages((count + 1) * small_in_huge);
	start += -(uintptr_t)start % size;
	MUST(madvise(start, count * size, MADV_HUGEPAGE));
	return start;
}

/* The kernel is free to give small pages instead, and then each of them faults. */
static char *touch_huge(char *start, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *huge = touch(PAGE(start, i * small_in_huge), 1);

		if (node_of(PAGE(huge, small_in_huge - 1)) < 0)
			skip("needs a free transparent huge page");
	}
	return touch(start, count * small_in_huge);
}

static char *hugetlb_pages(size_t count)
{
	return (char *)MUST(mmap(NULL, count * small_in_huge * page_size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0));
}

static const char *pool_file(int node)
{
	static char path[128];

	snprintf(path, sizeof(path),
		 "/sys/devices/system/node/node%d/hugepages/hugepages-%zukB/nr_hugepages", node,
		 small_in_huge * page_size / 1024);
	return path;
}

static long pool_of(int node)
{
	return strtol(text_of_file(AT_FDCWD, pool_file(node)) ?: "0", NULL, 10);
}

static void fill_pools(long count)
{
	static const char label[] = "Hugepagesize:";
	const char *line = strstr(text_of_file(AT_FDCWD, "/proc/meminfo") ?: "", label);
	size_t size = line ? strtoul(line + strlen(label), NULL, 10) * 1024 : 0;

	if (!size || size > LARGEST_HUGE_PAGE)
		skip("needs hugetlb pages of at most 32 MiB");
	small_in_huge = size / page_size;
	granted(try_change_file(pool_file(near), count));
	granted(try_change_file(pool_file(far), count));
	if (pool_of(near) != count || pool_of(far) != count)
		skip("needs room for %ld hugetlb pages on each node", count);
}

static void expect_huge_placement(char *(*map)(size_t count))
{
	static const int modes[] = { MPOL_BIND, MPOL_PREFERRED, PREFERRED_MANY };
	char *pages = touch_huge(map(1), 1);

	expect_on(pages, small_in_huge, near);
	for (size_t i = 0; i < LENGTH(modes); i++) {
		MUST(munmap(pages, small_in_huge * page_size));
		pages = map(1);
		if (try_range_policy(pages, small_in_huge, modes[i], ONLY(far), 0) == 0 ||
		    modes[i] != PREFERRED_MANY)
			expect_on(touch_huge(pages, 1), small_in_huge, far);
	}
	pages = map(HUGE_PAGES);
	range_policy(pages, HUGE_PAGES * small_in_huge, MPOL_INTERLEAVE, BOTH);
	expect_turns(touch_huge(pages, HUGE_PAGES), HUGE_PAGES * small_in_huge, small_in_huge);
	task_policy(MPOL_BIND, ONLY(far));
	expect_on(touch_huge(map(1), 1), small_in_huge, far);
}

static void expect_huge_home(char *pages)
{
	range_policy(pages, small_in_huge, MPOL_BIND, BOTH);
	granted(try_home_node(pages, small_in_huge, far, 0));
	expect_on(touch_huge(pages, 1), small_in_huge, far);
}

static void expect_huge_moves(char *(*map)(size_t count))
{
	char *pages = touch_huge(map(2), 2), *second = PAGE(pages, small_in_huge);
	int statuses[1];

	keep_capabilities(0);
	expect_error(try_range_policy(pages, small_in_huge, MPOL_BIND, ONLY(far), MPOL_MF_STRICT),
		     EIO);
	granted(try_range_policy(pages, small_in_huge, MPOL_BIND, ONLY(near), MPOL_MF_STRICT));
	granted(try_range_policy(second, small_in_huge, MPOL_BIND, ONLY(far),
				 MPOL_MF_MOVE | MPOL_MF_STRICT));
	expect_on(pages, small_in_huge, near);
	expect_on(second, small_in_huge, far);
	expect_eq(try_move(0, pages, "f", statuses, MPOL_MF_MOVE), 0);
	expect_statuses(statuses, "f");
	expect_on(pages, 2 * small_in_huge, far);
	granted(try_migrate(0, ONLY(far), ONLY(near)));
	expect_on(pages, 2 * small_in_huge, near);
	spawn(FORKED);
	expect_eq(try_move(0, pages, "f", statuses, MPOL_MF_MOVE), 0);
	expect_statuses(statuses, "x");
	granted(try_range_policy(pages, small_in_huge, MPOL_BIND, ONLY(far), MPOL_MF_MOVE));
	expect_on(pages, 1, near);
}

CHECK(transparent_huge_placement, PRACTICE,
      "A transparent huge page obeys each policy, and interleaving deals whole ones",
      .needs = NODES)
{
	each_way();
	expect_huge_placement(transparent_pages);
}

CHECK(transparent_huge_moves, PRACTICE,
      "Each call that moves or checks pages takes a transparent huge page as a whole",
      .needs = TWO_NODES)
{
	each_way();
	expect_huge_moves(transparent_pages);
}

CHECK(transparent_huge_home_node, PRACTICE,
      "A transparent huge page comes from its range's home node", .needs = TWO_NODES,
      .since = "5.17", .bug = "mempolicy: alloc_pages_mpol() for NUMA policy without vma",
      .fixed_in = "6.7")
{
	each_way();
	expect_huge_home(transparent_pages(1));
}

CHECK(transparent_huge_remapped, MBIND,
      "A huge page that small entries map moves once, which is no failure", .needs = TWO_NODES,
      .bug = "mempolicy: fix migrate_pages(2) syscall return nr_failed", .fixed_in = "6.7")
{
	char *pages;

	each_way();
	pages = touch_huge(transparent_pages(1), 1);
	MUST(mprotect(pages, page_size, PROT_READ));
	granted(try_range_policy(pages, small_in_huge, MPOL_BIND, ONLY(far),
				 MPOL_MF_MOVE | MPOL_MF_STRICT));
	expect_on(pages, small_in_huge, far);
}

CHECK(huge_zero_page, MOVE_PAGES, "Memory that was only read has the status EFAULT, huge or not",
      .needs = NODES)
{
	int statuses[1];
	char *pages;

	one_way();
	pages = transparent_pages(1);
	if (strcmp(text_of_file(AT_FDCWD, "/sys/kernel/mm/transparent_hugepage/use_zero_page")
			   ?: "",
		   "1") != 0)
		skip("needs the huge zero page");
	expect(*(volatile char *)pages == 0);
	expect_layout(pages, "!");
	expect_eq(try_move(0, pages, "f", statuses, MPOL_MF_MOVE), 0);
	expect_statuses(statuses, "!");
}

CHECK(hugetlb_placement, HUGETLB_GUIDE,
      "A hugetlb page comes from the pool of the node that the policy names",
      .needs = NODES | DISPOSABLE)
{
	each_way();
	fill_pools(2 * HUGE_PAGES);
	expect_huge_placement(hugetlb_pages);
	if (!kernel_is_before("5.17"))
		expect_huge_home(hugetlb_pages(1));
}

CHECK(hugetlb_moves, PRACTICE, "Each call that moves or checks pages does so for hugetlb pages",
      .needs = TWO_NODES | DISPOSABLE)
{
	each_way();
	fill_pools(2 * HUGE_PAGES);
	expect_huge_moves(hugetlb_pages);
}

CHECK(hugetlb_pool, HUGETLB_GUIDE,
      "nr_hugepages_mempolicy grows the pools of the nodes of the writer's policy",
      .needs = TWO_NODES | DISPOSABLE)
{
	static const char path[] = "/proc/sys/vm/nr_hugepages_mempolicy";

	each_way();
	fill_pools(0);
	if (strcmp(text_of_file(AT_FDCWD, path) ?: "", "0") != 0)
		skip("needs empty hugetlb pools");
	task_policy(MPOL_BIND, ONLY(far));
	granted(try_write_file(AT_FDCWD, path, "2"));
	expect(pool_of(near) == 0 && pool_of(far) == 2);
	task_policy(MPOL_LOCAL, NO_NODES);
	granted(try_write_file(AT_FDCWD, path, "5"));
	expect(pool_of(near) == 3 && pool_of(far) == 2);
}

/* Sets of nodes, and the two on which a check works. */
#include "numa/pages.h"

#include "rig/runner.h"

#include <sys/wait.h>

#define WORD_BITS (8 * sizeof(long))

int near, far, absent;
struct nodes allowed;

static bool has_node(const struct nodes *nodes, size_t node)
{
	return node < NODE_LIMIT && nodes->words[node / WORD_BITS] >> node % WORD_BITS & 1;
}

struct nodes pair_of(int first, int second)
{
	struct nodes nodes = { 0 };

	if (first >= 0)
		nodes.words[first / WORD_BITS] |= 1UL << first % WORD_BITS;
	if (second >= 0)
		nodes.words[second / WORD_BITS] |= 1UL << second % WORD_BITS;
	return nodes;
}

int count_nodes(struct nodes nodes)
{
	int count = 0;

	for (size_t i = 0; i < LENGTH(nodes.words); i++)
		count += __builtin_popcountl(nodes.words[i]);
	return count;
}

const char *list_of(struct nodes nodes)
{
	static char lists[4][128];
	static size_t turn;
	char *list = lists[turn++ % LENGTH(lists)], *end = list;

	*list = '\0';
	for (int node = 0; node < NODE_LIMIT && end < list + 120; node++) {
		if (has_node(&nodes, node))
			end += sprintf(end, "%s%d", end > list ? "," : "", node);
	}
	return list;
}

size_t node_memory(int node, const char *label)
{
	const char *line;
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/node/node%d/meminfo", node);
	line = strstr(text_of_file(AT_FDCWD, path) ?: "", label);
	return line ? strtoul(line + strlen(label), NULL, 10) * 1024 : 0;
}

/* From /proc, and not from the calls under test. */
static void read_allowed_nodes(void)
{
	static const char label[] = "Mems_allowed_list:";
	char *list = strstr(text_of_file(AT_FDCWD, "/proc/self/status") ?: "", label);

	list = list ? list + strlen(label)
		    : (char *)text_of_file(AT_FDCWD, "/sys/devices/system/node/has_memory");
	if (!list)
		skip("needs a kernel with CONFIG_NUMA");
	do {
		size_t first = strtoul(list, &list, 10);
		size_t last = *list == '-' ? strtoul(list + 1, &list, 10) : first;

		for (size_t node = first; node <= last && node < NODE_LIMIT; node++)
			allowed.words[node / WORD_BITS] |= 1UL << node % WORD_BITS;
	} while (*list++ == ',');
	while (has_node(&allowed, absent))
		absent++;
}

/* Moves to a CPU of the first or second node that has both. Returns whether there is one. */
static bool settle_on_node(bool second)
{
	unsigned int node;
	int first = -1;

	for (size_t cpu = 0; cpu < CPU_LIMIT; cpu++) {
		cpu_set_t one[LENGTH(allowed_cpus)] = { 0 };

		if (!CPU_ISSET_S(cpu, sizeof(allowed_cpus), allowed_cpus))
			continue;
		CPU_SET_S(cpu, sizeof(one), one);
		if (sched_setaffinity(0, sizeof(one), one) || getcpu(NULL, &node) ||
		    !has_node(&allowed, node) || (int)node == first)
			continue;
		first = (int)node;
		if (second) {
			second = false;
			continue;
		}
		for (near = first, far = near + 1; !has_node(&allowed, far %= NODE_LIMIT);)
			far++;
		note("on CPU %zu: the near node is %d, and the far one %d", cpu, near, far);
		return true;
	}
	return false;
}

void one_way(void)
{
	if (syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0) &&
	    (errno == ENOSYS || errno == EPERM))
		skip("needs the NUMA policy calls");
	read_allowed_nodes();
	if (!settle_on_node(false))
		skip("needs a node on which both a CPU and memory are allowed");
	if (near == far && (running_check->needs & TWO_NODES))
		skip("needs two nodes with memory");
}

void each_way(void)
{
	int status;
	pid_t child;

	one_way();
	child = (pid_t)granted(fork());
	if (!child)
		return;
	waitpid(child, &status, 0);
	if (status)
		fail("it died of signal %d after the last call below", WTERMSIG(status));
	if (!settle_on_node(true))
		_exit(0);
	shared->verdict = UNDECIDED;
}

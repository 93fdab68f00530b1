/* Sums readings by CPU, core, die, socket, node or thread. */
#include "base/error.h"
#include "count/counts.h"
#include "event/list.h"

static const struct lm_cpu_place everywhere = { { -1 }, -1, -1, -1, -1 };

struct visitor {
	void (*visit)(void *user, const struct lm_count *count);
	void *user;
	enum {
		EVERY_EVENT,
		PLAIN_EVENTS,
		PER_CORE_EVENTS,
	} wants;
};

/* A CPU of the counts, and the place whose sum it goes into. */
struct member {
	struct lm_cpu_place place;
	size_t cpu;
};

static struct lm_count empty_count(const struct lm_counts *counts, size_t event)
{
	return (struct lm_count){
		.event = lm_event_list_at(counts->events, event),
		.event_index = event,
		.status = counts->supported[event] ? LM_NOT_COUNTED : LM_NOT_SUPPORTED,
		.place = everywhere,
	};
}

/* Adds what one CPU counted for the threads from @first up to @end. */
static void add_cpu(struct lm_count *count, const struct lm_counts *counts, size_t cpu,
		    size_t first, size_t end)
{
	bool present = false;

	for (size_t thread = first; thread < end; thread++) {
		const struct lm_reading *reading =
			lm_counts_reading(counts, count->event_index, cpu, thread);

		if (!reading)
			continue;
		present = true;
		count->sum.value += reading->value;
		count->sum.time_enabled += reading->time_enabled;
		count->sum.time_running += reading->time_running;
		count->scaled += lm_reading_scaled(reading);
		if (reading->time_running && reading->time_enabled)
			count->status = LM_COUNTED;
	}
	count->cpu_count += present;
}

void lm_counts_total(const struct lm_counts *counts, size_t event, struct lm_count *total)
{
	*total = empty_count(counts, event);
	for (size_t cpu = 0; cpu < counts->cpu_count; cpu++)
		add_cpu(total, counts, cpu, 0, counts->thread_count);
	/* Scaling the sum makes up for a thread whose counter never had its turn. */
	total->scaled = lm_reading_scaled(&total->sum);
}

/* An event is left out where its PMU does not count, but not where it is unsupported. */
static void deliver(const struct visitor *visitor, const struct lm_count *count)
{
	if (count->cpu_count || count->status == LM_NOT_SUPPORTED)
		visitor->visit(visitor->user, count);
}

static int sum_by_thread(const struct lm_counts *counts, const struct visitor *visitor,
			 struct lm_error *err)
{
	for (size_t thread = 0; thread < counts->thread_count; thread++) {
		if (lm_thread_map_at(counts->threads, thread)->tid == -1)
			return LM_FAIL(err, -EINVAL,
				       "whole CPUs were counted, so there are no counts by thread");
		for (size_t event = 0; event < counts->event_count; event++) {
			struct lm_count count = empty_count(counts, event);

			count.thread = lm_thread_map_at(counts->threads, thread);
			for (size_t cpu = 0; cpu < counts->cpu_count; cpu++)
				add_cpu(&count, counts, cpu, thread, thread + 1);
			deliver(visitor, &count);
		}
	}
	return 0;
}

static int find_place(struct lm_cpu cpu, enum lm_aggregation aggregation,
		      const struct lm_topology *topology, struct lm_cpu_place *place,
		      struct lm_error *err)
{
	const struct lm_cpu_place *known = topology ? lm_topology_place(topology, cpu) : NULL;

	*place = everywhere;
	if (cpu.number == -1)
		return LM_FAIL(err, -EINVAL,
			       "threads were followed across CPUs, so there are no counts by CPU, "
			       "core, die, socket or node; count with -a or -C");
	if (aggregation == LM_AGGREGATE_CPU) {
		place->cpu = cpu;
		return 0;
	}
	if (!known)
		return LM_FAIL(err, -EINVAL, "the topology does not say where CPU %d is",
			       cpu.number);
	/* A kernel that knows no nodes, sockets or dies has one of each. */
	if (aggregation == LM_AGGREGATE_NODE) {
		place->node = MAX(known->node, 0);
		return 0;
	}
	place->socket = MAX(known->socket, 0);
	if (aggregation != LM_AGGREGATE_SOCKET)
		place->die = MAX(known->die, 0);
	if (aggregation == LM_AGGREGATE_CORE)
		place->core = MAX(known->core, 0);
	return 0;
}

static int compare_members(const void *left, const void *right)
{
	const struct lm_cpu_place *a = &((const struct member *)left)->place;
	const struct lm_cpu_place *b = &((const struct member *)right)->place;

	return COMPARE(a->node, b->node) ?: COMPARE(a->socket, b->socket) ?:
	       COMPARE(a->die, b->die) ?: COMPARE(a->core, b->core) ?:
	       COMPARE(a->cpu.number, b->cpu.number);
}

static int sum_by_place(const struct lm_counts *counts, enum lm_aggregation aggregation,
			const struct lm_topology *topology, const struct visitor *visitor,
			struct lm_error *err)
{
	AUTOFREE struct member *members = calloc(counts->cpu_count + 1, sizeof(*members));

	if (!members)
		return LM_FAIL_MEMORY(err);
	for (size_t cpu = 0; cpu < counts->cpu_count; cpu++) {
		int ret = find_place(lm_cpu_map_at(counts->cpus, cpu), aggregation, topology,
				     &members[cpu].place, err);

		if (ret)
			return ret;
		members[cpu].cpu = cpu;
	}
	qsort(members, counts->cpu_count, sizeof(*members), compare_members);
	for (size_t first = 0, end = 0; first < counts->cpu_count; first = end) {
		while (end < counts->cpu_count && !compare_members(&members[first], &members[end]))
			end++;
		for (size_t event = 0; event < counts->event_count; event++) {
			struct lm_count count = empty_count(counts, event);

			if (visitor->wants && counts->events->entries[event]->per_core !=
						      (visitor->wants == PER_CORE_EVENTS))
				continue;
			count.place = members[first].place;
			for (size_t i = first; i < end; i++)
				add_cpu(&count, counts, members[i].cpu, 0, counts->thread_count);
			deliver(visitor, &count);
		}
	}
	return 0;
}

static bool has_per_core_event(const struct lm_counts *counts)
{
	for (size_t event = 0; event < counts->event_count; event++)
		if (counts->events->entries[event]->per_core)
			return true;
	return false;
}

int lm_counts_aggregate(const struct lm_counts *counts, enum lm_aggregation aggregation,
			const struct lm_topology *topology,
			void (*visit)(void *user, const struct lm_count *count), void *user,
			struct lm_error *err)
{
	const struct visitor visitor = { visit, user, EVERY_EVENT };

	if (aggregation == LM_AGGREGATE_THREAD)
		return sum_by_thread(counts, &visitor, err);
	if (aggregation == LM_AGGREGATE_CPU && has_per_core_event(counts))
		return sum_by_place(counts, aggregation, topology,
				    &(struct visitor){ visit, user, PLAIN_EVENTS }, err)
			       ?: sum_by_place(counts, LM_AGGREGATE_CORE, topology,
					       &(struct visitor){ visit, user, PER_CORE_EVENTS },
					       err);
	if (aggregation != LM_AGGREGATE_GLOBAL)
		return sum_by_place(counts, aggregation, topology, &visitor, err);
	for (size_t event = 0; event < counts->event_count; event++) {
		struct lm_count total;

		lm_counts_total(counts, event, &total);
		visit(user, &total);
	}
	return 0;
}

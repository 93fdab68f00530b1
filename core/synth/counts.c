/* The records that a recording of counts is made of. */
#include <linesman/synth.h>

#include "base/error.h"
#include "language.h"

#include <string.h>

#define THREAD_MAP_LIMIT                                                                \
	((LM_RECORD_SIZE_LIMIT - sizeof(struct perf_event_header) - sizeof(uint64_t)) / \
	 sizeof(struct lm_thread_map_entry))

int lm_synth_thread_map(const struct lm_thread_map *threads, struct lm_sink sink,
			struct lm_error *err)
{
	size_t count = threads ? lm_thread_map_count(threads) : 1;
	AUTOFREE struct lm_thread_map_entry *entries = calloc(count + 1, sizeof(*entries));
	struct lm_record record = { .type = LM_RECORD_THREAD_MAP,
				    .thread_map = { count, entries } };

	if (!entries)
		return LM_FAIL_MEMORY(err);
	if (count > THREAD_MAP_LIMIT)
		return LM_FAIL(err, -EMSGSIZE,
			       "a THREAD_MAP record holds at most %zu threads, not %zu",
			       THREAD_MAP_LIMIT, count);
	entries[0].tid = -1;
	for (size_t i = 0; threads && i < count; i++) {
		const struct lm_thread *thread = lm_thread_map_at(threads, i);

		entries[i].tid = thread->tid;
		memcpy(entries[i].comm, thread->comm, strnlen(thread->comm, sizeof(thread->comm)));
	}
	return lm_sink_deliver(sink, &record, err);
}

int lm_synth_cpu_map(const struct lm_cpu_map *cpus, struct lm_sink sink, struct lm_error *err)
{
	struct lm_record record = { .type = LM_RECORD_CPU_MAP, .cpu_map.map = cpus };

	return lm_sink_deliver(sink, &record, err);
}

int lm_synth_stat_config(uint64_t aggregation, uint64_t interval_ms, bool scale,
			 struct lm_sink sink, struct lm_error *err)
{
	const struct lm_stat_config_entry entries[] = {
		{ LM_STAT_CONFIG_AGGREGATION, aggregation },
		{ LM_STAT_CONFIG_INTERVAL, interval_ms },
		{ LM_STAT_CONFIG_SCALE, scale },
	};
	struct lm_record record = {
		.type = LM_RECORD_STAT_CONFIG,
		.stat_config = { ARRAY_SIZE(entries), entries },
	};

	return lm_sink_deliver(sink, &record, err);
}

int lm_synth_stat(const struct lm_stat_record *reading, struct lm_sink sink, struct lm_error *err)
{
	struct lm_record record = { .type = LM_RECORD_STAT, .stat = *reading };

	return lm_sink_deliver(sink, &record, err);
}

int lm_synth_stat_round(enum lm_stat_round_kind kind, uint64_t time_ns, struct lm_sink sink,
			struct lm_error *err)
{
	struct lm_record record = { .type = LM_RECORD_STAT_ROUND, .stat_round = { kind, time_ns } };

	return lm_sink_deliver(sink, &record, err);
}

#include "commands/c2c_report/usage.h"

#include "base/memory.h"

#define RARE_ONE_IN 20

/* A write shows a thread's part better than a read does, and more samples better than fewer. */
static bool shows_better(const struct lm_c2c_thread *thread, const struct lm_c2c_thread *other)
{
	return (COMPARE(thread->writes, other->writes) ?: COMPARE(thread->reads, other->reads)) > 0;
}

/* A thread's accesses come in order of offset, so only the last touch can be the same one. */
static void add_touch(struct usage *usage, const struct lm_c2c_access *access,
		      const struct lm_c2c_thread *thread)
{
	struct touch *touch = usage->count ? &usage->touches[usage->count - 1] : NULL;

	if (!thread->reads && !thread->writes)
		return;
	if (!touch || touch->thread->tid != thread->tid || touch->access->offset != access->offset)
		touch = APPEND(usage->touches, usage->count);
	if (!touch->thread || shows_better(thread, touch->thread)) {
		touch->thread = thread;
		touch->access = access;
	}
	/* The costliest comes first, and a rare one after it may be the memset() that set it up. */
	if (access->metric * RARE_ONE_IN >= touch->access->metric ||
	    (thread->reads + thread->writes) * RARE_ONE_IN >= touch->reads + touch->writes)
		touch->size = MAX(touch->size, access->size);
	touch->reads += thread->reads;
	touch->writes += thread->writes;
	touch->contends |= thread->contends;
}

struct cursor {
	const struct lm_c2c_thread *const *next, *const *end;
};

/* Merges the accesses' lists of threads, which are sorted by tid. */
struct usage line_usage(const struct lm_c2c_line *line)
{
	AUTOFREE struct cursor *cursors = xcalloc(line->access_count, sizeof(*cursors));
	struct usage usage = { 0 };

	for (size_t i = 0; i < line->access_count; i++) {
		const struct lm_c2c_access *access = line->accesses[i];

		cursors[i] =
			(struct cursor){ access->threads, access->threads + access->thread_count };
		for (size_t at = 0; at < access->thread_count; at += CACHE_LINE / sizeof(void *))
			__builtin_prefetch(&access->threads[at]);
	}
	for (int64_t tid = INT64_MIN, next; tid != INT64_MAX; tid = next) {
		next = INT64_MAX;
		for (size_t i = 0; i < line->access_count; i++) {
			struct cursor *cursor = &cursors[i];

			if (cursor->next < cursor->end && (*cursor->next)->tid == tid)
				add_touch(&usage, line->accesses[i], *cursor->next++);
			if (cursor->next < cursor->end)
				next = MIN(next, (*cursor->next)->tid);
		}
	}
	return usage;
}

void usage_release(struct usage *usage)
{
	free(usage->touches);
}

size_t usage_thread_span(const struct usage *usage, size_t first)
{
	size_t span = 1;

	while (first + span < usage->count &&
	       usage->touches[first + span].thread->tid == usage->touches[first].thread->tid)
		span++;
	return span;
}

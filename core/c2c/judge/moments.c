#include "c2c/judge/moments.h"

#include "language.h"

/* Hits further apart than this may be of different rounds of watching, in nanoseconds. */
#define LONGEST_MOMENT 1000000

static const struct lm_moment_hit *hit_before(const struct lm_moments *moments, uint64_t back)
{
	return &moments->hits[(moments->count - back) % LM_MOMENT_HITS];
}

static bool conflict(const struct lm_moment_hit *one, const struct lm_moment_hit *other)
{
	return one->tid != other->tid && one->cpu != other->cpu && (one->writes || other->writes);
}

void lm_moments_add(struct lm_moments *moments, const struct lm_moment_hit *hit)
{
	for (uint64_t back = 1; back <= MIN(moments->count, LM_MOMENT_HITS); back++) {
		const struct lm_moment_hit *earlier = hit_before(moments, back);

		if (earlier->time + LONGEST_MOMENT < hit->time)
			break;
		if (!(earlier->bytes & hit->bytes))
			continue;
		if (conflict(earlier, hit)) {
			moments->together++;
			break;
		}
		if (earlier->tid == hit->tid) {
			moments->apart[__builtin_ctzll(hit->bytes)] +=
				conflict(hit_before(moments, 1), hit);
			break;
		}
	}
	moments->hits[moments->count++ % LM_MOMENT_HITS] = *hit;
}

uint64_t lm_moments_apart(const struct lm_moments *moments, uint64_t bytes)
{
	uint64_t count = 0;

	for (; bytes; bytes &= bytes - 1)
		count += moments->apart[__builtin_ctzll(bytes)];
	return count;
}

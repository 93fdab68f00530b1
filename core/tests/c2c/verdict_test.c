#include "c2c/publish/verdict.h"
#include "c2c/tally/stats.h"
#include "support/scratch.h"

#include <criterion/criterion.h>

/* The verdict on a recording with these totals and, unless it is NULL, this one line. */
static struct lm_c2c_verdict verdict_on(struct lm_c2c_totals totals, struct lm_c2c_line *line)
{
	const struct lm_c2c_stats none = { 0 };
	struct lm_c2c_verdict verdict;

	totals.stats = totals.shared = &none;
	lm_c2c_reach_verdict(&totals, line ? &line : NULL, line != NULL, &verdict);
	return verdict;
}

Test(c2c_verdict, finding_nothing_is_clean_only_without_a_doubt)
{
	const struct lm_c2c_totals cases[] = {
		[LM_C2C_NO_DOUBT] = { .ticks = 100, .lost = 100, .jit_share = 0.5 },
		[LM_C2C_DOUBT_DETACHED] = { .detached = true, .too_short = true },
		[LM_C2C_DOUBT_BLIND] = { .blind_reason = "only stores" },
		[LM_C2C_DOUBT_TRUNCATED] = { .truncated = true },
		[LM_C2C_DOUBT_MOSTLY_LOST] = { .ticks = 100, .samples = 300, .lost = 101 },
		[LM_C2C_DOUBT_TOO_SHORT] = { .too_short = true },
		[LM_C2C_DOUBT_TOOK_TURNS] = { .took_turns = true },
		[LM_C2C_DOUBT_UNSEEN_CODE] = { .undecoded_share = 0.3, .jit_share = 0.3 },
	};

	for (size_t doubt = 0; doubt < ARRAY_SIZE(cases); doubt++) {
		struct lm_c2c_verdict verdict = verdict_on(cases[doubt], NULL);

		cr_expect_eq(verdict.doubt, doubt);
		cr_expect_eq(verdict.outcome, doubt ? LM_C2C_INCONCLUSIVE : LM_C2C_CLEAN);
		cr_expect_eq(!verdict.reason, !doubt);
	}
}

Test(c2c_verdict, hardware_sees_nothing_within_one_l2)
{
	cr_expect_eq(verdict_on((struct lm_c2c_totals){ .one_l2 = true }, NULL).doubt,
		     LM_C2C_DOUBT_ONE_L2);
}

Test(c2c_verdict, a_finding_stands_despite_a_doubt)
{
	struct lm_c2c_verdict verdict =
		verdict_on((struct lm_c2c_totals){ .shared_lines = 1, .too_short = true },
			   &(struct lm_c2c_line){ .sharing = LM_C2C_MIXED_SHARING, .share = 1 });

	cr_expect_eq(verdict.outcome, LM_C2C_CONTENDED);
	cr_expect_eq(verdict.false_sharing_lines, 1);
	cr_expect_eq(verdict.doubt, LM_C2C_DOUBT_TOO_SHORT);
}

Test(c2c_verdict, a_runtimes_own_line_leaves_a_program_clean)
{
	struct lm_c2c_line line = { .sharing = LM_C2C_FALSE_SHARING, .runtime = "libgomp" };
	struct lm_c2c_verdict verdict =
		verdict_on((struct lm_c2c_totals){ .shared_lines = 1, .runtime_lines = 1 }, &line);

	cr_expect(verdict.outcome == LM_C2C_CLEAN && !verdict.false_sharing_lines);
}

Test(c2c_verdict, only_contention_of_a_known_kind_rules_out_false_sharing)
{
	const struct lm_c2c_totals totals = { .shared_lines = 1 };
	struct lm_c2c_line line = { .sharing = LM_C2C_TRUE_SHARING, .share = 1 };

	cr_expect_eq(verdict_on(totals, &line).doubt, LM_C2C_NO_DOUBT);
	line.sharing = LM_C2C_SHARING_UNKNOWN;
	cr_expect_eq(verdict_on(totals, &line).doubt, LM_C2C_DOUBT_UNKNOWN_KIND);
	cr_expect_eq(verdict_on(totals, NULL).doubt, LM_C2C_DOUBT_UNKNOWN_KIND);
}

static bool is_detached_after(const struct lm_record *records, size_t count)
{
	struct lm_recording *recording;
	struct lm_error err;
	struct lm_c2c *c2c;
	bool detached;

	assert_ok(lm_recording_new(&recording, &err));
	assert_ok(lm_c2c_new(live_context(), recording, NULL, &c2c, &err));
	for (size_t i = 0; i < count; i++)
		assert_ok(lm_c2c_add(c2c, &records[i], &err));
	assert_ok(lm_c2c_finish(c2c, &err));
	detached = lm_c2c_verdict(c2c)->doubt == LM_C2C_DOUBT_DETACHED;
	lm_c2c_free(c2c);
	lm_recording_free(recording);
	return detached;
}

Test(c2c_verdict, a_privileged_program_is_unseen_unless_whole_cpus_were_recorded)
{
	const struct lm_record exec = { .type = PERF_RECORD_COMM,
					.misc = PERF_RECORD_MISC_COMM_EXEC,
					.comm = { .pid = 7, .tid = 7, .name = "su" } };
	const struct lm_record end = { .type = PERF_RECORD_EXIT, .task = { .pid = 7, .tid = 7 } };
	const struct lm_record reuse = { .type = PERF_RECORD_FORK, .task = { .pid = 7, .tid = 7 } };
	const struct lm_record map = { .type = PERF_RECORD_MMAP2,
				       .misc = PERF_RECORD_MISC_USER,
				       .mmap = { .pid = 7, .tid = 7, .path = "/bin/su" } };

	cr_expect(is_detached_after((struct lm_record[]){ exec, end }, 2));
	cr_expect(is_detached_after((struct lm_record[]){ exec, end, reuse, map }, 4));
	cr_expect(!is_detached_after((struct lm_record[]){ exec, end, map }, 3));
	cr_expect(!is_detached_after((struct lm_record[]){ exec, map, end }, 3));
}

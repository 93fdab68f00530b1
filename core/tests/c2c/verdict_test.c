#include "c2c/publish/verdict.h"
#include "c2c/tally/stats.h"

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

Test(c2c_verdict, a_finding_stands_despite_a_doubt)
{
	struct lm_c2c_verdict verdict =
		verdict_on((struct lm_c2c_totals){ .shared_lines = 1, .too_short = true },
			   &(struct lm_c2c_line){ .sharing = LM_C2C_MIXED_SHARING, .share = 1 });

	cr_expect_eq(verdict.outcome, LM_C2C_CONTENDED);
	cr_expect_eq(verdict.false_sharing_lines, 1);
	cr_expect_eq(verdict.doubt, LM_C2C_DOUBT_TOO_SHORT);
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

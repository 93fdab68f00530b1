#include "c2c/publish/verdict.h"

#include "language.h"

/* Any program has a few stray transfers; the sparsest published contended line has 99. */
#define STRAY_TRANSFERS 10
/* Published runs of plain increments on one line have 16% or more, and 0.01% once padded. */
#define STRAY_REFILL_SHARE 0.02

uint64_t lm_c2c_transfers(const struct lm_c2c_stats *stats)
{
	return lm_c2c_loads_from(stats, LM_C2C_FROM_LOCAL_HITM) +
	       lm_c2c_loads_from(stats, LM_C2C_FROM_REMOTE_HITM) +
	       lm_c2c_loads_from(stats, LM_C2C_FROM_LOCAL_PEER) +
	       lm_c2c_loads_from(stats, LM_C2C_FROM_REMOTE_PEER);
}

static const char *const reasons[] = {
	[LM_C2C_DOUBT_DETACHED] = "the kernel detached the events from a privileged program",
	[LM_C2C_DOUBT_BLIND] = "this recording cannot show contention",
	[LM_C2C_DOUBT_TRUNCATED] = "the file is cut short",
	[LM_C2C_DOUBT_MOSTLY_LOST] = "most of the samples were lost",
	[LM_C2C_DOUBT_TOO_SHORT] = "the run was too short to judge",
	[LM_C2C_DOUBT_TOOK_TURNS] = "the threads hardly ever ran at once",
	[LM_C2C_DOUBT_UNSEEN_CODE] = "most of the time went to code that could not be judged",
	[LM_C2C_DOUBT_UNCOUNTED] = "most transfers were sampled without an address",
	[LM_C2C_DOUBT_UNKNOWN_KIND] = "most of the contention is of unknown kind",
	[LM_C2C_DOUBT_ONE_L2] = "the threads shared one L2 cache, within which no transfer shows",
	[LM_C2C_DOUBT_UNSAMPLED] = "most of the time went to threads too brief for the timer",
	[LM_C2C_DOUBT_UNSEEN_THREAD] = "a busy thread's accesses could not be worked out",
	[LM_C2C_DOUBT_REFILLS] = "loads kept missing on the same lines, as plain stores make them",
};

static enum lm_c2c_doubt find_doubt(const struct lm_c2c_totals *totals,
				    const struct lm_c2c_verdict *verdict)
{
	if (totals->detached)
		return LM_C2C_DOUBT_DETACHED;
	if (totals->blind_reason)
		return LM_C2C_DOUBT_BLIND;
	if (totals->truncated)
		return LM_C2C_DOUBT_TRUNCATED;
	if (totals->lost > (totals->ticks ?: totals->samples))
		return LM_C2C_DOUBT_MOSTLY_LOST;
	if (totals->too_short)
		return LM_C2C_DOUBT_TOO_SHORT;
	if (totals->unsampled_share > LM_C2C_MOSTLY)
		return LM_C2C_DOUBT_UNSAMPLED;
	if (totals->took_turns)
		return LM_C2C_DOUBT_TOOK_TURNS;
	if (totals->one_l2)
		return LM_C2C_DOUBT_ONE_L2;
	if (verdict->unseen_share > LM_C2C_MOSTLY)
		return LM_C2C_DOUBT_UNSEEN_CODE;
	if (totals->unseen_thread)
		return LM_C2C_DOUBT_UNSEEN_THREAD;
	if (totals->refill_share > STRAY_REFILL_SHARE)
		return LM_C2C_DOUBT_REFILLS;
	if (verdict->uncounted_transfers > MAX(lm_c2c_transfers(totals->shared), STRAY_TRANSFERS))
		return LM_C2C_DOUBT_UNCOUNTED;
	return verdict->unknown_share > LM_C2C_MOSTLY ? LM_C2C_DOUBT_UNKNOWN_KIND : LM_C2C_NO_DOUBT;
}

void lm_c2c_reach_verdict(const struct lm_c2c_totals *totals, struct lm_c2c_line *const *lines,
			  size_t line_count, struct lm_c2c_verdict *verdict)
{
	bool shared = totals->shared_lines > totals->runtime_lines;

	*verdict = (struct lm_c2c_verdict){
		.unseen_share = totals->undecoded_share + totals->jit_share,
		.uncounted_transfers =
			lm_c2c_transfers(totals->stats) - lm_c2c_transfers(totals->shared),
	};
	for (size_t i = 0; i < line_count; i++) {
		if (lines[i]->runtime)
			continue;
		verdict->contended_lines += lines[i]->sharing != LM_C2C_NOT_CONTENDED;
		verdict->false_sharing_lines += lm_c2c_shares_falsely(lines[i]);
		if (lines[i]->sharing == LM_C2C_SHARING_UNKNOWN)
			verdict->unknown_share += lines[i]->share;
	}
	if (shared && !lines)
		verdict->unknown_share = 1;
	verdict->doubt = find_doubt(totals, verdict);
	verdict->reason = reasons[verdict->doubt];
	if (verdict->contended_lines || shared)
		verdict->outcome = LM_C2C_CONTENDED;
	else
		verdict->outcome = verdict->doubt ? LM_C2C_INCONCLUSIVE : LM_C2C_CLEAN;
}

const char *lm_c2c_outcome_name(enum lm_c2c_outcome outcome)
{
	static const char *const names[] = { "inconclusive", "clean", "contended" };

	return (size_t)outcome < ARRAY_SIZE(names) ? names[outcome] : NULL;
}

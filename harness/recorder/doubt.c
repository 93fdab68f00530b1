#include "recorder/doubt.h"

#include "base/memory.h"

/* Past this share of the time, what was not seen outweighs what was. */
#define MOSTLY 0.5
/* Any program has a few stray transfers; the sparsest published contended line has 99. */
#define STRAY_TRANSFERS 10

double unseen_share(const struct lm_c2c_totals *totals)
{
	return totals->undecoded_share + totals->jit_share;
}

uint64_t count_transfers(const struct lm_c2c_stats *stats)
{
	return lm_c2c_loads_from(stats, LM_C2C_FROM_LOCAL_HITM) +
	       lm_c2c_loads_from(stats, LM_C2C_FROM_REMOTE_HITM) +
	       lm_c2c_loads_from(stats, LM_C2C_FROM_LOCAL_PEER) +
	       lm_c2c_loads_from(stats, LM_C2C_FROM_REMOTE_PEER);
}

uint64_t uncounted_transfers(const struct lm_c2c_totals *totals)
{
	return count_transfers(totals->stats) - count_transfers(totals->shared);
}

enum doubt find_doubt(const struct lm_c2c_totals *totals)
{
	if (totals->blind_reason)
		return DOUBT_BLIND;
	if (totals->truncated)
		return DOUBT_TRUNCATED;
	if (totals->lost > (totals->ticks ?: totals->samples))
		return DOUBT_MOSTLY_LOST;
	if (totals->too_short)
		return DOUBT_TOO_SHORT;
	if (totals->took_turns)
		return DOUBT_TOOK_TURNS;
	if (unseen_share(totals) > MOSTLY)
		return DOUBT_UNSEEN_CODE;
	if (uncounted_transfers(totals) > MAX(count_transfers(totals->shared), STRAY_TRANSFERS))
		return DOUBT_UNCOUNTED;
	return DOUBT_NONE;
}

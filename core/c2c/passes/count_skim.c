#include "c2c/passes/count.h"
#include "c2c/passes/locate.h"
#include "c2c/passes/skim.h"
#include "symbol/resolver.h"

/* What is known of one sample of a run. */
struct located {
	struct lm_line_key key;
	struct lm_kind kind;
	const struct lm_mapping *code;
	const struct lm_mapping *data;
	const uint64_t *words;
	const struct lm_line *line; /* NULL, unless it is a candidate */
	struct lm_site *site; /* on a chosen line */
};

/* Some of them. Adding one on a condition takes no branch: see skim.h. */
struct selection {
	struct located *at[LM_SAMPLE_RUN_LIMIT];
	struct located **end;
};

struct sifted {
	struct located all[LM_SAMPLE_RUN_LIMIT];
	struct selection candidates; /* they may be on a shared or chosen line */
	struct selection fill_buffer_hits;
};

/* What the weight is of its word, which is the header where there is none. */
static uint64_t weight_mask(const struct lm_event_plan *plan)
{
	if (!plan->fixed.weight)
		return 0;
	return plan->sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? UINT32_MAX : UINT64_MAX;
}

/* Makes none of what is in no mapping on the sample's side of the kernel, or of address 0. */
static void make_view(struct lm_c2c *c2c, struct lm_view *views, const struct lm_observation *seen,
		      uint64_t address)
{
	const struct lm_range *range =
		lm_resolver_find_range(c2c->resolver, seen->cpumode, seen->pid, address);
	uint64_t viewer = lm_viewer(seen->pid, seen->cpumode, c2c->changes_applied), start;
	struct lm_line_key origin;

	if (!range || lm_line_origin_of(&c2c->keys, &range->mapped->mapping, seen, &origin))
		return;
	start = MAX(range->start, 1);
	*lm_view_slot(views, viewer, address,
		      range->end - start < LM_VIEW_BIG ? LM_VIEW_FINE : LM_VIEW_COARSE) =
		(struct lm_view){ viewer, start, range->end - start, &range->mapped->mapping,
				  origin };
}

/* Sifts a sample that the caches do not know, and teaches them what it can. */
static int sift_slowly(struct lm_c2c *c2c, const struct lm_sample_run *run, size_t index,
		       struct sifted *sifted)
{
	const struct lm_fixed_layout *at = &run->plan->fixed;
	const uint64_t *words = lm_run_sample(run, index), source = words[at->data_source];
	struct located *found = &sifted->all[index];
	struct lm_observation seen;

	seen.access.ip = words[at->ip];
	seen.access.address = words[at->address];
	seen.pid = lm_fixed_half(words, at->thread, 0);
	seen.cpumode = lm_fixed_cpumode(words);
	if (!lm_c2c_kind_slot(c2c, source) || lm_c2c_locate_sampled(c2c, source, &seen) ||
	    lm_stats_add(&c2c->stats, seen.class, words[at->weight] & weight_mask(run->plan)))
		return -ENOMEM;
	make_view(c2c, c2c->code_views, &seen, seen.access.ip);
	make_view(c2c, c2c->data_views, &seen, seen.access.address);
	*found = (struct located){ .kind = lm_c2c_kind_of(c2c, seen.class),
				   .code = seen.code,
				   .data = seen.data,
				   .words = words };
	if (lm_line_key_of(&c2c->keys, &seen, &found->key))
		return -ENOMEM;
	if (lm_line_filter_may_hold(&c2c->notable, &found->key))
		*sifted->candidates.end++ = found;
	if (seen.access.address &&
	    lm_class_at(&c2c->classes, seen.class)->source == LM_C2C_FROM_FILL_BUFFER)
		*sifted->fill_buffer_hits.end++ = found;
	return 0;
}

/*
 * Locates the samples from @first on, adds them to the totals and selects them. Returns the index
 * of the first that the caches do not know. It calls nothing, so what it needs stays in registers.
 */
__attribute__((noinline)) static size_t sift(struct lm_c2c *c2c, const struct lm_sample_run *run,
					     size_t first, struct sifted *sifted)
{
	const struct lm_fixed_layout at = run->plan->fixed;
	const uint64_t epoch = lm_viewer(0, 0, c2c->changes_applied), mask = weight_mask(run->plan);
	const uint64_t *words = lm_run_sample(run, first), line_mask = c2c->keys.line_mask;
	struct located **candidate = sifted->candidates.end, **hit = sifted->fill_buffer_hits.end;
	struct located *found = &sifted->all[first], *const end = &sifted->all[run->count];
	const size_t stride = lm_run_stride(run);

	for (; found < end; found++, words += stride) {
		const uint64_t viewer = epoch | lm_viewer(lm_fixed_half(words, at.thread, 0),
							  lm_fixed_cpumode(words), 0);
		struct lm_kind_slot *slot = lm_kind_slot(c2c->kinds, words[at.data_source]);
		const struct lm_view *code, *data;
		struct lm_line_key key;

		if (slot->data_source != words[at.data_source] ||
		    !(code = lm_view_find(c2c->code_views, viewer, words[at.ip])) ||
		    !(data = lm_view_find(c2c->data_views, viewer, words[at.address])))
			break;
		key = data->origin;
		key.position = (key.position + words[at.address]) & line_mask;
		found->key = key;
		found->kind = slot->kind;
		found->code = code->mapping;
		found->data = data->mapping;
		found->words = words;
		found->line = NULL;
		slot->samples++;
		slot->latency += words[at.weight] & mask;
		*candidate = *hit = found;
		candidate += lm_line_filter_may_hold(&c2c->notable, &key);
		hit += slot->from_fill_buffer;
	}
	sifted->candidates.end = candidate;
	sifted->fill_buffer_hits.end = hit;
	return found - sifted->all;
}

static int sift_run(struct lm_c2c *c2c, const struct lm_sample_run *run, struct sifted *sifted)
{
	sifted->candidates.end = sifted->candidates.at;
	sifted->fill_buffer_hits.end = sifted->fill_buffer_hits.at;
	for (size_t i = 0; (i = sift(c2c, run, i, sifted)) < run->count; i++) {
		if (sift_slowly(c2c, run, i, sifted))
			return -ENOMEM;
	}
	c2c->totals.samples += run->count;
	c2c->first_time = MIN(c2c->first_time, run->oldest);
	c2c->last_time = MAX(c2c->last_time, run->newest);
	return 0;
}

/* Counts the candidates that are on no chosen line, and drops them. */
static int find_lines(struct lm_c2c *c2c, const struct lm_event_plan *plan,
		      struct selection *candidates)
{
	const struct lm_memo_part memo = lm_c2c_line_memo(c2c);
	struct located **kept = candidates->at, **const end = candidates->end;

	for (struct located **next = candidates->at; next < end; next++) {
		struct located *found = *next;
		const struct lm_line *line = found->line = lm_c2c_find_line(c2c, memo, &found->key);

		if (line && line->detail)
			*kept++ = found;
		else if (lm_c2c_count_unchosen(c2c, line, found->kind.class,
					       found->words[plan->fixed.weight] &
						       weight_mask(plan)))
			return -ENOMEM;
	}
	candidates->end = kept;
	return 0;
}

static int find_sites(struct lm_c2c *c2c, size_t ip, const struct selection *chosen)
{
	const struct lm_memo_part memo = lm_c2c_site_memo(c2c);

	for (struct located *const *next = chosen->at, *const *end = chosen->end; next < end;
	     next++) {
		struct located *found = *next;

		found->site = lm_c2c_decoded_site(
			c2c, memo, (struct lm_site_key){ found->code, found->words[ip] },
			lm_fixed_cpumode(found->words), found->kind.store);
		if (!found->site)
			return -ENOMEM;
	}
	return 0;
}

static int relay_chosen(struct lm_c2c *c2c, const struct lm_event_plan *plan,
			const struct selection *chosen)
{
	const struct lm_fixed_layout at = plan->fixed;
	const uint64_t mask = weight_mask(plan);

	for (struct located *const *next = chosen->at, *const *end = chosen->end; next < end;
	     next++) {
		const struct located *found = *next;
		const uint64_t *words = found->words;
		struct lm_hot_sample *hot = lm_c2c_place_hot(c2c, found->line, words[at.time]);

		if (!hot)
			return -ENOMEM;
		hot->site = found->site;
		hot->data = found->data;
		hot->address = words[at.address];
		hot->physical_address = at.physical ? words[at.physical] : 0;
		hot->weight = words[at.weight] & mask;
		hot->kind = found->kind;
		hot->pid = lm_fixed_half(words, at.thread, 0);
		hot->tid = lm_fixed_half(words, at.thread, 1);
		hot->cpu = lm_fixed_number(words, at.cpu, 0);
		hot->frame = 0;
	}
	return 0;
}

static void add_refills(struct lm_c2c *c2c, struct selection *hits)
{
	static const struct lm_line unknown;
	struct located **kept = hits->at;

	for (struct located **next = hits->at; next < hits->end; next++) {
		*kept = *next;
		kept += !((*next)->line ?: &unknown)->shared;
	}
	for (struct located **next = hits->at; next < kept; next++)
		lm_refills_add(&c2c->refills, &(*next)->key);
}

static int add_overlap(struct lm_overlap *overlap, const struct lm_sample_run *run)
{
	const struct lm_fixed_layout *at = &run->plan->fixed;

	for (size_t i = 0; !lm_overlap_is_settled(overlap) && i < run->count; i++) {
		const uint64_t *words = lm_run_sample(run, i);

		if (lm_overlap_add(overlap, words[at->time], LM_OVERLAP_HARDWARE_SLOT,
				   lm_fixed_number(words, at->cpu, 0),
				   lm_fixed_number(words, at->thread, 1)))
			return -ENOMEM;
	}
	return 0;
}

static int skim_for_count(void *user, const struct lm_sample_run *run)
{
	struct lm_c2c *c2c = user;
	struct sifted sifted;

	if (!lm_c2c_is_skimmable(c2c, &run->plan->fixed) ||
	    !lm_c2c_mappings_hold_at(c2c, run->oldest) ||
	    !lm_c2c_mappings_hold_at(c2c, run->newest) || lm_relay_is_full(c2c->relay))
		return 1;
	if (add_overlap(&c2c->overlap, run) || sift_run(c2c, run, &sifted) ||
	    find_lines(c2c, run->plan, &sifted.candidates) ||
	    find_sites(c2c, run->plan->fixed.ip, &sifted.candidates) ||
	    relay_chosen(c2c, run->plan, &sifted.candidates))
		return -ENOMEM;
	add_refills(c2c, &sifted.fill_buffer_hits);
	lm_relay_settle(c2c->relay, run->settled);
	return 0;
}

struct lm_skimmer lm_c2c_count_skimmer(void)
{
	return (struct lm_skimmer){ .take = skim_for_count };
}

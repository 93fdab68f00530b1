#include "c2c/passes/count.h"
#include "c2c/passes/locate.h"
#include "c2c/passes/skim.h"
#include "symbol/resolver.h"

/* What is known of each sample of a run. */
struct sifted {
	struct lm_line_key keys[LM_SAMPLE_RUN_LIMIT];
	const struct lm_mapping *code[LM_SAMPLE_RUN_LIMIT];
	const struct lm_mapping *data[LM_SAMPLE_RUN_LIMIT];
	int classes[LM_SAMPLE_RUN_LIMIT];
	const struct lm_line *lines[LM_SAMPLE_RUN_LIMIT]; /* of the candidates */
	struct lm_site_entry sites[LM_SAMPLE_RUN_LIMIT]; /* of those on chosen lines */
	bool shared[LM_SAMPLE_RUN_LIMIT]; /* its line */
	struct lm_selection candidates; /* they may be on a shared or chosen line */
	struct lm_selection fill_buffer_hits;
};

/* What the weight is of its word, which is the header where there is none. */
static uint64_t weight_mask(const struct lm_event_plan *plan)
{
	if (!plan->fixed.weight)
		return 0;
	return plan->sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? UINT32_MAX : UINT64_MAX;
}

/* What the sample at @words says of where it was. */
static inline void read_place(const struct lm_fixed_layout *at, const uint64_t *words,
			      struct lm_observation *seen)
{
	seen->access.ip = words[at->ip];
	seen->access.address = words[at->address];
	seen->pid = lm_fixed_half(words, at->thread, 0);
	seen->cpumode = lm_fixed_cpumode(words);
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

/* Locates a sample that no view has, by making its views if it has any. */
__attribute__((noinline)) static int locate_slowly(struct lm_c2c *c2c,
						   const struct lm_sample_run *run, size_t index,
						   struct sifted *found)
{
	const uint64_t *words = lm_run_sample(run, index);
	struct lm_observation seen;

	read_place(&run->plan->fixed, words, &seen);
	if (lm_c2c_locate_sampled(c2c, words[run->plan->fixed.data_source], &seen))
		return -ENOMEM;
	make_view(c2c, c2c->code_views, &seen, seen.access.ip);
	make_view(c2c, c2c->data_views, &seen, seen.access.address);
	found->code[index] = seen.code;
	found->data[index] = seen.data;
	found->classes[index] = seen.class;
	return lm_line_key_of(&c2c->keys, &seen, &found->keys[index]);
}

static int locate_run(struct lm_c2c *c2c, const struct lm_sample_run *run, struct sifted *found)
{
	const struct lm_fixed_layout at = run->plan->fixed;
	const size_t count = run->count, stride = lm_run_stride(run);
	const uint64_t *words = run->words, epoch = lm_viewer(0, 0, c2c->changes_applied);

	for (size_t i = 0; i < count; i++, words += stride) {
		uint64_t viewer = epoch | lm_viewer(lm_fixed_half(words, at.thread, 0),
						    lm_fixed_cpumode(words), 0);
		const struct lm_view *code = lm_view_find(c2c->code_views, viewer, words[at.ip]);
		const struct lm_view *data =
			lm_view_find(c2c->data_views, viewer, words[at.address]);

		if (!code || !data) {
			if (locate_slowly(c2c, run, i, found))
				return -ENOMEM;
			continue;
		}
		found->code[i] = code->mapping;
		found->data[i] = data->mapping;
		found->keys[i] = (struct lm_line_key){ (data->origin.position + words[at.address]) &
							       c2c->keys.line_mask,
						       data->origin.memory, data->origin.owner };
	}
	return 0;
}

static void select_candidates(const struct lm_c2c *c2c, size_t all, struct sifted *found)
{
	size_t count = 0;

	for (size_t i = 0; i < all; i++)
		count = lm_select_if(&found->candidates, count, i,
				     lm_line_filter_may_hold(&c2c->notable, &found->keys[i]));
	found->candidates.count = count;
}

static int add_to_totals(struct lm_c2c *c2c, const struct lm_sample_run *run, struct sifted *found)
{
	const struct lm_event_plan *plan = run->plan;
	const struct lm_sample_class *known = lm_class_at(&c2c->classes, 0);
	const uint64_t *weight = run->words + plan->fixed.weight, mask = weight_mask(plan);
	const size_t count = run->count, stride = lm_run_stride(run);
	size_t hits = 0;

	for (size_t i = 0; i < count; i++) {
		int class = found->classes[i];

		hits = lm_select_if(&found->fill_buffer_hits, hits, i,
				    known[class].source == LM_C2C_FROM_FILL_BUFFER);
		if (lm_stats_add(&c2c->stats, class, weight[i * stride] & mask))
			return -ENOMEM;
	}
	found->fill_buffer_hits.count = hits;
	c2c->totals.samples += count;
	c2c->first_time = MIN(c2c->first_time, run->oldest);
	c2c->last_time = MAX(c2c->last_time, run->newest);
	return 0;
}

/* Counts the candidates that are on no chosen line, and drops them. */
static int find_lines(struct lm_c2c *c2c, const struct lm_sample_run *run, struct sifted *found)
{
	struct lm_selection *candidates = &found->candidates;
	const size_t all = candidates->count;
	size_t count = 0;

	memset(found->shared, 0, sizeof(found->shared));
	for (size_t n = 0; n < all; n++) {
		const size_t i = candidates->indices[n];
		const struct lm_line *line = lm_c2c_find_line(c2c, &found->keys[i]);

		found->lines[i] = line;
		found->shared[i] = line && line->shared;
		if (line && line->detail)
			candidates->indices[count++] = i;
		else if (lm_c2c_count_unchosen(c2c, line, found->classes[i],
					       lm_run_sample(run, i)[run->plan->fixed.weight] &
						       weight_mask(run->plan)))
			return -ENOMEM;
	}
	candidates->count = count;
	return 0;
}

static int find_sites(struct lm_c2c *c2c, const struct lm_sample_run *run, struct sifted *found)
{
	const size_t count = found->candidates.count, ip = run->plan->fixed.ip;

	for (size_t n = 0; n < count; n++) {
		const size_t i = found->candidates.indices[n];
		const uint64_t *words = lm_run_sample(run, i);
		const struct lm_site_entry *site =
			lm_c2c_decoded_site(c2c, (struct lm_site_key){ found->code[i], words[ip] },
					    lm_fixed_cpumode(words), found->classes[i]);

		if (!site)
			return -ENOMEM;
		found->sites[i] = *site;
	}
	return 0;
}

static int relay_candidates(struct lm_c2c *c2c, const struct lm_sample_run *run,
			    const struct sifted *found)
{
	const struct lm_fixed_layout at = run->plan->fixed;
	const uint64_t *first = run->words, mask = weight_mask(run->plan);
	const size_t count = found->candidates.count, stride = lm_run_stride(run);

	for (size_t n = 0; n < count; n++) {
		const size_t i = found->candidates.indices[n];
		const uint64_t *words = first + i * stride;
		struct lm_observation seen;

		read_place(&at, words, &seen);
		seen.class = found->classes[i];
		seen.weight = words[at.weight] & mask;
		seen.data = found->data[i];
		seen.time = words[at.time];
		seen.physical_address = at.physical ? words[at.physical] : 0;
		seen.tid = lm_fixed_half(words, at.thread, 1);
		seen.cpu = lm_fixed_number(words, at.cpu, 0);
		seen.frame = 0;
		if (!lm_c2c_make_hot(c2c, &seen, found->lines[i], &found->sites[i]))
			return -ENOMEM;
	}
	return 0;
}

static void add_refills(struct lm_c2c *c2c, const struct lm_sample_run *run, struct sifted *found)
{
	struct lm_selection *hits = &found->fill_buffer_hits;
	size_t count = 0;

	for (size_t n = 0; n < hits->count; n++) {
		size_t i = hits->indices[n];

		count = lm_select_if(hits, count, i,
				     !found->shared[i] &
					     !!lm_run_sample(run, i)[run->plan->fixed.address]);
	}
	for (size_t n = 0; n < count; n++)
		lm_refills_add(&c2c->refills, &found->keys[hits->indices[n]]);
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
	struct sifted found;

	if (!lm_c2c_is_skimmable(c2c, &run->plan->fixed) ||
	    !lm_c2c_mappings_hold_at(c2c, run->oldest) ||
	    !lm_c2c_mappings_hold_at(c2c, run->newest) || lm_relay_is_full(c2c->relay))
		return 1;
	if (add_overlap(&c2c->overlap, run) || lm_c2c_classify_run(c2c, run, found.classes) ||
	    locate_run(c2c, run, &found) || add_to_totals(c2c, run, &found))
		return -ENOMEM;
	select_candidates(c2c, run->count, &found);
	if (find_lines(c2c, run, &found) || find_sites(c2c, run, &found) ||
	    relay_candidates(c2c, run, &found))
		return -ENOMEM;
	add_refills(c2c, run, &found);
	return lm_relay_settle(c2c->relay, run->settled);
}

struct lm_skimmer lm_c2c_count_skimmer(void)
{
	return (struct lm_skimmer){ .take = skim_for_count };
}

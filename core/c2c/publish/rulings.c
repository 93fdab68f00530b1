#include "c2c/publish/rulings.h"

#include "c2c/publish/blame.h"
#include "c2c/publish/naming.h"

/* A tick or two can land anywhere, and perf does not list a line under 0.1% either. */
#define LEAST_LISTED_TICKS 2.5
#define LISTED_ONE_IN 1000

/* Watchpoints cannot get round all the lines that one statement uses, so those answer as one. */
struct kin {
	const void *place; /* its source line, which an unrolled loop keeps, or else its site */
	struct lm_watched watched;
};

static struct kin *kin_of(const struct lm_c2c *c2c, struct lm_table *kins,
			  const struct lm_line_detail *detail)
{
	const struct lm_row *costliest = lm_costliest_row(detail);
	const struct lm_site *site = costliest ? costliest->site : NULL;
	const void *place =
		site && !lm_c2c_is_system_library(site->mapping)
			? lm_resolver_source(c2c->resolver, site->mapping, site->code.address)
			: NULL;

	place = place ?: site;
	return lm_table_add(kins, &place);
}

static int add_to_kin(struct lm_c2c *c2c, struct lm_table *kins, struct lm_line_detail *detail)
{
	const struct lm_watched *own = &detail->judgement.watched;
	struct kin *kin;

	if (!own->trials && !own->hits)
		return 0;
	kin = kin_of(c2c, kins, detail);
	if (!kin)
		return -ENOMEM;
	kin->watched.trials += own->trials;
	kin->watched.interleavings += own->interleavings;
	kin->watched.hits += own->hits;
	kin->watched.apart += own->apart;
	kin->watched.together += own->together;
	return 0;
}

static int judge_with_kin(struct lm_c2c *c2c)
{
	__attribute__((cleanup(lm_table_release))) struct lm_table kins =
		LM_TABLE(const void *, struct kin);

	for (size_t i = 0; i < c2c->detail_count; i++)
		if (add_to_kin(c2c, &kins, &c2c->details[i]))
			return -ENOMEM;
	for (size_t i = 0; kins.count && i < c2c->detail_count; i++) {
		const struct kin *kin = kin_of(c2c, &kins, &c2c->details[i]);

		if (!kin || lm_line_detail_judge(&c2c->details[i], &kin->watched))
			return -ENOMEM;
	}
	return 0;
}

/* Where all threads took turns, as on one CPU, those on one line may have meant to. */
static bool is_worth_listing(const struct lm_c2c *c2c, uint64_t cost, bool latent)
{
	return cost && (double)cost * c2c->totals.ticks >= LEAST_LISTED_TICKS * c2c->tick_time &&
	       cost >= c2c->tick_time / LISTED_ONE_IN && !(latent && c2c->totals.took_turns);
}

/* A line in a spread takes its verdict, unless the line has a quarrel of its own. */
static bool join_spread(const struct lm_c2c *c2c, struct lm_line *line)
{
	struct lm_line_detail *detail = line->detail;
	struct lm_spread *spread = detail->spread;

	if (!spread || !is_worth_listing(c2c, spread->cost, spread->weave.latent) ||
	    (line->shared && detail->judgement.verdict == LM_VERDICT_TRUE_SHARING) ||
	    (!line->shared && !line->example))
		return false;
	if (!line->shared)
		LM_FOREACH_ROW(row, detail)
			line->metric += row->metric;
	line->shared = true;
	detail->line.sharing = LM_C2C_FALSE_SHARING;
	detail->line.latent = spread->weave.latent;
	spread->listed = true;
	spread->listed_cost += line->metric;
	return true;
}

static void rule_on_inferred(const struct lm_c2c *c2c, struct lm_line *line)
{
	struct lm_line_detail *detail = line->detail;
	const struct lm_judgement *judgement = &detail->judgement;

	line->shared = is_worth_listing(c2c, judgement->contended_cost, judgement->latent);
	line->metric = line->shared ? judgement->contended_cost : 0;
	detail->line.sharing =
		line->shared ? lm_c2c_sharing_of(judgement->verdict) : LM_C2C_NOT_CONTENDED;
	detail->line.latent = line->shared && judgement->latent;
	if (!join_spread(c2c, line))
		detail->spread = NULL;
	line->listed = !c2c->options.totals_only && (line->shared || c2c->options.show_all);
}

static void rule_on_sampled(struct lm_line *line)
{
	enum lm_verdict verdict = line->detail->judgement.verdict;

	/* The hardware may have seen a transfer where the samples missed the other party. */
	line->detail->line.sharing = line->shared && verdict == LM_VERDICT_UNCONTENDED
					     ? LM_C2C_SHARING_UNKNOWN
					     : lm_c2c_sharing_of(verdict);
}

int lm_c2c_rule_on_lines(struct lm_c2c *c2c)
{
	if (judge_with_kin(c2c) || lm_c2c_blame_stores(c2c))
		return -ENOMEM;
	for (size_t i = 0; i < c2c->lines.count; i++) {
		struct lm_line *line = lm_table_at(&c2c->lines, i);

		if (line->detail && lm_c2c_is_inferred(c2c))
			rule_on_inferred(c2c, line);
		else if (line->detail)
			rule_on_sampled(line);
	}
	return 0;
}

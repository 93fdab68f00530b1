#include "c2c/passes/count.h"

#include "symbol/resolver.h"

#include <elf.h>

static struct lm_site_entry *find_site(struct lm_c2c *c2c, struct lm_site_key key, bool kernel)
{
	struct lm_site_entry *entry = lm_memo_add(lm_site_place(lm_c2c_site_memo(c2c), key),
						  &c2c->sites, &key, sizeof(key));

	if (!entry || entry->site)
		return entry;
	entry->site = lm_c2c_allocate(c2c, 1, sizeof(*entry->site));
	if (!entry->site)
		return NULL;
	*entry->site = (struct lm_site){ .code = { .address = key.ip, .kernel = kernel },
					 .mapping = key.mapping };
	return entry;
}

struct lm_site *lm_c2c_site(struct lm_c2c *c2c, const struct lm_mapping *mapping, uint64_t ip,
			    bool kernel)
{
	struct lm_site_entry *entry = find_site(c2c, (struct lm_site_key){ mapping, ip }, kernel);

	return entry ? entry->site : NULL;
}

void lm_c2c_expect_fields(struct lm_c2c *c2c, const struct lm_site *site)
{
	if (!c2c->options.totals_only && !lm_c2c_is_system_library(site->mapping))
		lm_resolver_read_ahead(c2c->resolver, site->mapping, site->code.address);
}

/*
 * A hardware sample does not say how wide its access was. The instruction does; where its pointer
 * came from takes the @whole function.
 */
static void decode_site(struct lm_c2c *c2c, struct lm_site *site, bool store, bool whole)
{
	const struct lm_code *code =
		lm_resolver_code(c2c->resolver, site->mapping, site->code.address);
	struct lm_machine_code function;
	uint64_t passed;

	if (!code || (code->machine != EM_X86_64 && code->machine != EM_AARCH64))
		return;
	passed = whole ? 0 : site->code.address - code->start;
	function = (struct lm_machine_code){ code->machine == EM_X86_64 ? LM_INSTRUCTIONS_X86_64
									: LM_INSTRUCTIONS_ARM64,
					     (const uint8_t *)code->bytes + passed,
					     code->size - passed, code->start + passed };
	if (!lm_decode_access(&function, site->code.address, store, &site->operands[store]))
		site->operands[store] = (struct lm_access){ 0 };
}

struct lm_site *lm_c2c_decode_site(struct lm_c2c *c2c, struct lm_site_key key, bool kernel,
				   bool store)
{
	struct lm_site_entry *entry = find_site(c2c, key, kernel);

	if (!entry)
		return NULL;
	if (!entry->decoded[store] && !lm_c2c_is_inferred(c2c)) {
		lm_c2c_expect_fields(c2c, entry->site);
		decode_site(c2c, entry->site, store, false);
	}
	entry->decoded[store] = true;
	return entry->site;
}

const struct lm_access *lm_c2c_traced_access(struct lm_c2c *c2c, const struct lm_row *row)
{
	struct lm_site *site = row->site;

	if (lm_c2c_is_inferred(c2c))
		return &row->access;
	if (!site->traced[row->store])
		decode_site(c2c, site, row->store, true);
	site->traced[row->store] = true;
	return &site->operands[row->store];
}

static int count_store(struct lm_c2c *c2c, const struct lm_observation *seen,
		       const struct lm_line *line)
{
	struct lm_wait_key key = { .ip = seen->access.ip, .tid = seen->tid, .kind = LM_STORE_SEEN };

	if (seen->access.role == LM_ACCESS_WATCHED ||
	    (seen->access.flags & (LM_ACCESS_WRITE | LM_ACCESS_LOCKED)) != LM_ACCESS_WRITE)
		return 0;
	if (lm_waits_add(&c2c->waits, &key, seen->time, 1))
		return -ENOMEM;
	key.kind = LM_STORE_SEEN_ON_LINE;
	key.line = line ? line->detail : NULL;
	return line ? lm_waits_add(&c2c->waits, &key, seen->time, 1) : 0;
}

/* An inferred stall bears on more than the line that it is on. */
static int count_inferred(struct lm_c2c *c2c, const struct lm_observation *seen,
			  const struct lm_line_key *key, const struct lm_line *line)
{
	unsigned int flags = seen->access.flags;
	const struct lm_wait_key wait = { .ip = seen->access.ip,
					  .caller = flags & LM_ACCESS_LOCKED ? 0 : seen->caller,
					  .line = line ? line->detail : NULL,
					  .tid = seen->tid,
					  .kind = flags & LM_ACCESS_LOCKED ? LM_WAIT_LOCK
									   : LM_WAIT_STORE };

	c2c->coverage.watched |= seen->access.role == LM_ACCESS_WATCHED;
	if (count_store(c2c, seen, line))
		return -ENOMEM;
	if (!seen->weight)
		return 0;
	if (flags & LM_ACCESS_RECALLED && line && line->shared && line->written)
		lm_coverage_doubt(&c2c->coverage, seen->tid);
	lm_spreads_charge(&c2c->spreads, seen, key);
	if (!(flags & (LM_ACCESS_LOCKED | LM_ACCESS_WRITE)) || lm_spread_of(&c2c->spreads, key))
		return 0;
	return lm_waits_add(&c2c->waits, &wait, seen->time, seen->weight);
}

int lm_c2c_count_totals(struct lm_c2c *c2c, const struct lm_observation *seen,
			struct lm_line **line)
{
	struct lm_line_key key;
	struct lm_line *found;

	if (lm_line_key_of(&c2c->keys, seen, &key))
		return -ENOMEM;
	found = lm_line_filter_may_hold(&c2c->notable, &key)
			? lm_c2c_find_line(c2c, lm_c2c_line_memo(c2c), &key)
			: NULL;
	*line = found && found->detail ? found : NULL;
	if (lm_c2c_count_anywhere(c2c, seen, &key, found) ||
	    (!*line && lm_c2c_count_unchosen(c2c, found, seen->class, seen->weight)))
		return -ENOMEM;
	return lm_c2c_is_inferred(c2c) ? count_inferred(c2c, seen, &key, *line) : 0;
}

int lm_c2c_count_detail(struct lm_c2c *c2c, const struct lm_observation *seen, struct lm_line *line)
{
	const struct lm_kind kind = lm_c2c_kind_of(c2c, seen->class);
	struct lm_site *site = lm_c2c_decoded_site(
		c2c, lm_c2c_site_memo(c2c), (struct lm_site_key){ seen->code, seen->access.ip },
		seen->cpumode, kind.store);
	struct lm_hot_sample *hot = site ? lm_c2c_place_hot(c2c, line, seen->time) : NULL;

	if (!hot)
		return -ENOMEM;
	hot->site = site;
	hot->data = seen->data;
	hot->address = seen->access.address;
	hot->physical_address = seen->physical_address;
	hot->weight = seen->weight;
	hot->kind = kind;
	hot->pid = seen->pid;
	hot->tid = seen->tid;
	hot->cpu = seen->cpu;
	hot->frame = seen->frame;
	if (lm_c2c_is_inferred(c2c))
		hot->inferred[0] = (struct lm_hot_inference){ seen->access, seen->heap_tag };
	lm_relay_settle(c2c->relay, seen->time);
	return 0;
}

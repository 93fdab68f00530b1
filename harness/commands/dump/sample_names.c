#include "commands/dump/sample_names.h"

#include "base/memory.h"

#include <string.h>

struct visitor {
	void (*visit)(void *user, const struct lm_record_value *value);
	void *user;
};

static void visit_text(struct visitor visitor, const char *name, const char *text)
{
	struct lm_record_value value = { .name = name, .kind = LM_VALUE_TEXT };

	if (!text)
		return;
	value.bytes = (struct lm_bytes){ text, strlen(text) };
	visitor.visit(visitor.user, &value);
}

static void visit_instruction(struct lm_resolver *resolver, const struct lm_sample *sample,
			      struct visitor visitor)
{
	const struct lm_mapping *mapping =
		lm_resolver_find(resolver, sample->misc, sample->pid, sample->ip);
	const struct lm_symbol *symbol = lm_resolver_symbol(resolver, mapping, sample->ip);
	const struct lm_source *source =
		lm_source_user(lm_resolver_source(resolver, mapping, sample->ip));
	AUTOFREE char *line = source ? xasprintf("%s:%u", source->file, source->line) : NULL;

	visit_text(visitor, "object", mapping ? mapping->name : NULL);
	if (symbol) {
		visit_text(visitor, "symbol", symbol->name);
		visitor.visit(visitor.user,
			      &(struct lm_record_value){ .name = "symbol_offset",
							 .kind = LM_VALUE_HEX,
							 .number = sample->ip - symbol->start });
	}
	visit_text(visitor, "source", line);
}

static void visit_target(struct lm_resolver *resolver, const struct lm_sample *sample,
			 struct visitor visitor)
{
	const struct lm_mapping *mapping =
		lm_resolver_find_target(resolver, sample->misc, sample->pid, sample->address);
	const struct lm_symbol *symbol = lm_resolver_symbol(resolver, mapping, sample->address);
	const struct lm_field *field;

	visit_text(visitor, "addr_object",
		   symbol    ? symbol->object
		   : mapping ? mapping->name
			     : NULL);
	if (lm_record_event_is_branch_trace(sample->event) || (symbol && symbol->function)) {
		visit_text(visitor, "addr_symbol", symbol ? symbol->name : NULL);
		return;
	}
	field = lm_resolver_field(resolver, mapping, sample->address, 0);
	visit_text(visitor, "addr_field", field ? field->name : NULL);
}

void visit_sample_names(struct lm_resolver *resolver, const struct lm_record *record,
			void (*visit)(void *user, const struct lm_record_value *value), void *user)
{
	const struct lm_sample *sample = &record->sample;
	struct visitor visitor = { visit, user };

	if (record->type != PERF_RECORD_SAMPLE)
		return;
	visit_text(visitor, "comm", lm_resolver_thread_name(resolver, sample->tid));
	if (sample->event->attr->sample_type & PERF_SAMPLE_IP)
		visit_instruction(resolver, sample, visitor);
	if (sample->address)
		visit_target(resolver, sample, visitor);
}

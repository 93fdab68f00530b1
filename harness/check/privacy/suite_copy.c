#include "check/privacy/suite_copy.h"

#include "base/memory.h"
#include "check/privacy/mask.h"
#include "output/file.h"

#include <fnmatch.h>
#include <string.h>
#include <yaml.h>

enum treatment {
	BY_KEY, /* it is the suite's own structure, whose keys say how to go on */
	OPTIONS,
	KEEP,
	MASK,
	HIDE_EACH,
	HIDE,
};

struct copier {
	yaml_emitter_t emitter;
	const struct secrets *secrets;
	bool failed;
};

static enum treatment treatment_of(const struct tree *node, enum treatment of_parent)
{
	static const struct {
		const char *keys;
		enum treatment treatment;
	} rules[] = {
		{ "@(defaults|checks|variants|control)", BY_KEY },
		{ "with", OPTIONS },
		{ "@(description|causes|try)", MASK },
		{ "env", HIDE_EACH },
		{ "@(command|args|ready|load)", HIDE },
	};

	if (of_parent == HIDE_EACH)
		return HIDE;
	/* The kernel applies a filter, so a replay does not read it. */
	if (of_parent == OPTIONS)
		return node->key && strcmp(node->key, "filter") == 0 ? HIDE : KEEP;
	if (of_parent != BY_KEY || !node->key)
		return of_parent;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if (fnmatch(rules[i].keys, node->key, FNM_EXTMATCH) == 0)
			return rules[i].treatment;
	}
	return KEEP;
}

/* @made is what the function that filled in @event returned. */
static void emit(struct copier *copier, int made, yaml_event_t *event)
{
	if (made && copier->failed)
		yaml_event_delete(event);
	else
		copier->failed |= !made || !yaml_emitter_emit(&copier->emitter, event);
}

static void emit_text(struct copier *copier, const char *text, bool quoted)
{
	yaml_event_t event;

	emit(copier,
	     yaml_scalar_event_initialize(
		     &event, NULL, NULL, (const yaml_char_t *)text, -1, true, true,
		     quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE),
	     &event);
}

static void emit_masked(struct copier *copier, const char *text)
{
	AUTOFREE char *masked = NULL;
	size_t length;
	FILE *out = xmemstream(&masked, &length);

	put_masked(out, copier->secrets, text, strlen(text));
	fclose(out);
	emit_text(copier, masked, true);
}

static void emit_node(struct copier *copier, const struct tree *node, enum treatment treatment);

static void emit_items(struct copier *copier, const struct tree *node, enum treatment treatment)
{
	bool map = node->kind == TREE_MAP;
	yaml_event_t event;

	emit(copier,
	     map ? yaml_mapping_start_event_initialize(&event, NULL, NULL, true,
						       YAML_BLOCK_MAPPING_STYLE)
		 : yaml_sequence_start_event_initialize(&event, NULL, NULL, true,
							YAML_BLOCK_SEQUENCE_STYLE),
	     &event);
	TREE_FOREACH(node, item) {
		if (map)
			emit_text(copier, item->key, false);
		emit_node(copier, item, treatment_of(item, treatment));
	}
	emit(copier,
	     map ? yaml_mapping_end_event_initialize(&event)
		 : yaml_sequence_end_event_initialize(&event),
	     &event);
}

static void emit_node(struct copier *copier, const struct tree *node, enum treatment treatment)
{
	if (treatment == HIDE)
		emit_text(copier, "hidden", false);
	else if (node->kind != TREE_SCALAR)
		emit_items(copier, node, treatment);
	else if (treatment == MASK)
		emit_masked(copier, node->text);
	else
		emit_text(copier, node->text, node->quoted);
}

int suite_copy_write(const struct suite *suite, const struct secrets *secrets, const char *path,
		     struct lm_error *err)
{
	struct copier copier = { .secrets = secrets };
	AUTO(lm_output) *output = NULL;
	int ret = result_file_open(path, &output, err);
	yaml_event_t event;

	if (ret)
		return ret;
	if (!yaml_emitter_initialize(&copier.emitter))
		return LM_FAIL(err, -ENOMEM, "out of memory");
	yaml_emitter_set_output_file(&copier.emitter, lm_output_stream(output));
	yaml_emitter_set_unicode(&copier.emitter, true);
	yaml_emitter_set_width(&copier.emitter, -1);
	emit(&copier, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING), &event);
	emit(&copier, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true), &event);
	emit_node(&copier, suite->tree, secrets ? BY_KEY : KEEP);
	emit(&copier, yaml_document_end_event_initialize(&event, true), &event);
	emit(&copier, yaml_stream_end_event_initialize(&event), &event);
	yaml_emitter_delete(&copier.emitter);
	if (copier.failed)
		return lm_output_flush(output, err)
			       ?: LM_FAIL(err, -ENOMEM, "cannot write %s: out of memory", path);
	return lm_output_commit(output, err);
}

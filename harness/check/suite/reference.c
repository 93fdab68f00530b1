#include "check/suite/reference.h"

#include "base/memory.h"
#include "probe/probe.h"

#include <linesman/capability.h>

#include <string.h>

/* The texts are our own and may hold `code`, so only what would break the table is escaped. */
static void put_cell(FILE *out, const char *text)
{
	bool in_code = false;

	fputc(' ', out);
	for (; text && *text; text++) {
		in_code ^= *text == '`';
		if (*text == '|' || (!in_code && strchr("*<", *text)))
			fputc('\\', out);
		fputc(*text == '\n' ? ' ' : *text, out);
	}
	fputs(" |", out);
}

static void write_needs(FILE *out)
{
	const struct lm_capability_kind *kind;

	fputs("## Needs\n\n| Need | Holds when, or counts |\n|---|---|\n", out);
	for (size_t i = 0; (kind = lm_capability_kind_at(i)); i++) {
		fprintf(out, "| `%s%s%s%s` |", kind->name, kind->argument ? ":" : "",
			kind->argument ?: "", kind->counted ? " >= N" : "");
		put_cell(out, kind->description);
		fputc('\n', out);
	}
}

static void write_option(FILE *out, const struct probe_option *option)
{
	static const char *const kinds[] = {
		[WITH_TEXT] = "text",	    [WITH_FLAG] = "true or false",
		[WITH_INTEGER] = "integer", [WITH_NUMBER] = "number",
		[WITH_LIST] = "list",	    [WITH_MAP] = "mapping",
		[WITH_ANY] = "see meaning",
	};
	AUTOFREE char *range = xasprintf(", %.15g to %.15g", option->minimum, option->maximum);
	AUTOFREE char *takes = xasprintf("%s%s%s", option->choices ?: kinds[option->kind],
					 option->minimum != option->maximum ? range : "",
					 option->required ? ", required" : "");

	fprintf(out, "| `%s` |", option->name);
	put_cell(out, takes);
	put_cell(out, option->description);
	fputc('\n', out);
}

static void write_metric(void *out, const struct probe_metric *metric)
{
	fprintf(out, "| `%s` |", metric->name);
	put_cell(out, metric->description);
	put_cell(out, metric->unit);
	put_cell(out, better_name(metric->better));
	fputc('\n', out);
}

static void write_probe(FILE *out, const struct probe *probe)
{
	static const char *const commands[] = { "It needs a `command` or a `workload`.",
						"A `command` or a `workload` is optional.",
						"It takes no `command` or `workload`." };

	fprintf(out, "\n## Probe `%s`\n\nThis probe %s. %s\n", probe->name, probe->summary,
		commands[probe->command]);
	if (probe->options)
		fputs("\n| `with` | Takes | Meaning |\n|---|---|---|\n", out);
	for (const struct probe_option *option = probe->options; option && option->name; option++)
		if (option->description)
			write_option(out, option);
	if (probe->metrics || probe->list_metrics)
		fputs("\n| Metric | Meaning | Unit | Better |\n|---|---|---|---|\n", out);
	probe_visit_metrics(probe, NULL, write_metric, out);
}

void write_reference(FILE *out)
{
	write_needs(out);
	/* The registry has no order, so take the probes by name. */
	for (const char *after = "";;) {
		const struct probe *next = NULL;

		REGISTRY_FOREACH(probe, probe) {
			if (strcmp(probe->name, after) > 0 &&
			    (!next || strcmp(probe->name, next->name) < 0))
				next = probe;
		}
		if (!next)
			return;
		write_probe(out, next);
		after = next->name;
	}
}

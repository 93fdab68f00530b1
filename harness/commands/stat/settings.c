#include "commands/stat/settings.h"

#include "base/memory.h"

#include <string.h>

#define NO_METRICS "it has no tables of metrics; count their events with -e, and see --json"
#define NO_BPF "it loads no BPF programs; its counters are the kernel's own"
#define NO_CACHES "it sums by CPU, core, die, socket, node and thread"

const struct absent_option stat_absent_options[] = {
	{ 'M', "metrics", NO_METRICS },
	{ 0, "metric-only", NO_METRICS },
	{ 0, "metric-no-group", NO_METRICS },
	{ 0, "metric-no-merge", NO_METRICS },
	{ 0, "topdown", NO_METRICS },
	{ 0, "td-level", NO_METRICS },
	{ 0, "iostat", NO_METRICS },
	{ 0, "smi-cost", "count its events with -e msr/aperf/,msr/smi/,cycles" },
	{ 'T', "transaction", "count its events, such as cpu/tx-start/, with -e" },
	{ 'g', "group", "put the events in braces, as in -e '{cycles,instructions}'" },
	{ 0, "cputype", "name the kind of core with each event, as in -e cpu_core/cycles/" },
	{ 0, "hybrid-merge", "each kind of core has its own line, and they add up" },
	{ 0, "percore-show-thread", "--per-core sums a core's threads, and -A shows each" },
	{ 0, "metric-no-threshold", NO_METRICS },
	{ 0, "per-cache", NO_CACHES },
	{ 0, "per-cluster", NO_CACHES },
	{ 'b', "bpf-prog", NO_BPF },
	{ 0, "bpf-counters", NO_BPF },
	{ 0, "bpf-attr-map", NO_BPF },
	{ 0, "pfm-events", "-e takes libpfm4's names too" },
	{ 0 },
};

int stat_choose_aggregation(const struct settings *settings, enum lm_aggregation *aggregation)
{
	size_t chosen = 0;

	for (size_t i = 0; i < ARRAY_SIZE(settings->by); i++) {
		if (settings->by[i]) {
			*aggregation = i;
			chosen++;
		}
	}
	if (chosen > 1)
		return FAIL(EXIT_BAD_INPUT, "give only one of -A, --global and the --per- options");
	return EXIT_FINE;
}

int stat_prepare_printer(const struct settings *settings, FILE *usual, struct stat_printer *printer)
{
	const char *separator = settings->separator;
	struct lm_error err;

	if (separator && settings->json)
		return FAIL(EXIT_BAD_INPUT, "give either -x or --json");
	if (separator && !*separator)
		return FAIL(EXIT_BAD_INPUT, "-x needs a separator, such as a comma");
	if (settings->append && !settings->output)
		return FAIL(EXIT_BAD_INPUT, "--append needs -o FILE");
	printer->out = settings->json ? stdout : usual;
	printer->json = settings->json;
	printer->lists_runs = settings->table;
	printer->clears_screen = settings->interval_clear;
	printer->unlabelled_summary = settings->no_csv_summary;
	printer->separator = separator && strcmp(separator, "\\t") == 0 ? "\t" : separator;
	printer->plain_numbers = settings->plain_numbers && !settings->grouped_numbers;
	if (settings->log_fd && settings->output)
		return FAIL(EXIT_BAD_INPUT, "give either -o or --log-fd");
	if (settings->log_fd && !(printer->out = fdopen(settings->log_fd, "w")))
		return FAIL(EXIT_BAD_INPUT, "--log-fd %ld is not open for writing; redirect it",
			    settings->log_fd);
	if (settings->output &&
	    stat_printer_open(printer, settings->output, settings->append, &err))
		return fail_output(&err);
	return EXIT_FINE;
}

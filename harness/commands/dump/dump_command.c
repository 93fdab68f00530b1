/* linesman dump: the records of a perf.data file, their counts, or its header. */
#include "base/memory.h"
#include "cli/command.h"
#include "commands/dump/counts.h"
#include "commands/dump/header.h"
#include "commands/dump/record_printer.h"

#include <errno.h>

DEFINE_AUTO(lm_reader);
DEFINE_AUTO(lm_resolver);

struct settings {
	const char *input;
	bool stats;
	bool header;
	bool json;
	bool file_order;
	bool symbols;
	const char *symfs;
	const char *vmlinux;
	const char *kallsyms;
};

static bool wants_symbols(const struct settings *settings)
{
	return settings->symbols || settings->symfs || settings->vmlinux || settings->kallsyms;
}

static int dump_records(struct lm_context *context, struct lm_reader *reader,
			const struct settings *settings, struct lm_error *err)
{
	LM_OPTIONS(lm_resolver_options, options, .recording = lm_reader_recording(reader),
		   .symfs = settings->symfs, .vmlinux = settings->vmlinux,
		   .kallsyms = settings->kallsyms);
	AUTO(lm_resolver) *resolver = NULL;
	int ret = wants_symbols(settings) ? lm_resolver_new(context, &options, &resolver, err) : 0;
	struct record_printer printer = { .out = stdout,
					  .json = settings->json,
					  .resolver = resolver };

	ret = ret ?: lm_reader_read(reader, record_printer_sink(&printer), err);
	record_printer_release(&printer);
	/* main() reports a failed write. */
	return ferror(stdout) ? 0 : ret;
}

static int run(struct lm_context *context, const void *chosen, const struct word_list *operands)
{
	const struct settings *settings = chosen;
	LM_OPTIONS(lm_reader_options, options,
		   .file_order = settings->file_order || settings->stats);
	AUTO(lm_reader) *reader = NULL;
	struct lm_error err;
	int ret;

	(void)operands;
	if (settings->stats && settings->header)
		return FAIL(EXIT_BAD_INPUT, "--stats and --header do not go together; give one");
	if (wants_symbols(settings) &&
	    (settings->stats || settings->header || settings->file_order))
		return FAIL(EXIT_BAD_INPUT, "symbols are for records in time order; leave out "
					    "--stats, --header and --file-order");
	ret = lm_reader_open(context, settings->input, &options, &reader, &err);
	if (!ret && settings->header)
		put_recording(stdout, lm_reader_recording(reader), settings->json);
	else if (!ret && settings->stats)
		ret = put_record_counts(stdout, reader, settings->json, &err);
	else if (!ret)
		ret = dump_records(context, reader, settings, &err);
	if (ret)
		return FAIL(ret == -ENOMEM ? EXIT_NOT_MEASURED : EXIT_BAD_INPUT, "%s", err.message);
	return EXIT_FINE;
}

static const struct command_option options[] = {
	OPTION('i', "input", "FILE", STRING, input,
	       "read FILE, or - for stdin (default perf.data)"),
	OPTION(0, "stats", NULL, FLAG, stats, "count the records by type and the samples by event"),
	OPTION(0, "header", NULL, FLAG, header, "describe the events and the machine"),
	OPTION(0, "json", NULL, FLAG, json,
	       "print JSON: one line for each record, or one document"),
	OPTION(0, "file-order", NULL, FLAG, file_order, "print records as stored, not by time"),
	OPTION(0, "symbols", NULL, FLAG, symbols,
	       "add each sample's object, symbol and source line"),
	OPTION(0, "symfs", "DIR", STRING, symfs, "look for binaries under DIR"),
	OPTION('k', "vmlinux", "FILE", STRING, vmlinux, "the kernel's image"),
	OPTION(0, "kallsyms", "FILE", STRING, kallsyms,
	       "a copy of the recorded machine's kallsyms"),
	{ 0 },
};

static const struct command dump = {
	.name = "dump",
	.summary = "print the records of a perf.data file",
	.usage = "[-i FILE] [--stats | --header | --symbols] [--json]",
	.description =
		"Prints each record on one line, in time order, after its offset in the file.\n"
		"It reads files and pipes from any perf, compressed or not. A damaged file gives\n"
		"every whole record, and a warning with the offset.",
	.examples = "linesman dump -i perf.data --stats\n"
		    "perf record -o - -- ./app | linesman dump -i - --json",
	.options = options,
	.defaults = &(const struct settings){ .input = "perf.data" },
	.settings_size = sizeof(struct settings),
	.run = run,
};
REGISTER(command, dump);

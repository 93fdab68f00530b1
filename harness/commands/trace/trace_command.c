/* linesman trace: the fields of tracepoints, live or from a recording. */
#include "base/memory.h"
#include "commands/trace/printer.h"
#include "output/file.h"
#include "recorder/foreground.h"
#include "recorder/tracing.h"

#include <errno.h>
#include <stdio_ext.h>
#include <string.h>

/* How long a record may wait in a ring that is far from full. */
#define DRAIN_INTERVAL_MS 100

DEFINE_AUTO(lm_event_list);
DEFINE_AUTO(lm_reader);
DEFINE_AUTO(lm_writer);
DEFINE_AUTO(trace_printer);

struct settings {
	struct trace_choice choice;
	struct foreground_request target;
	const char *filter;
	const char *input;
	const char *output;
	const char *record;
	long ring_kibibytes;
};

static int follow(struct foreground *foreground, struct lm_sampler *sampler, struct lm_sink sink)
{
	struct lm_error err;
	int ret = lm_sampler_start(sampler, sink, &err);
	int status = ret ? EXIT_FINE : foreground_start(foreground);

	if (status)
		return status;
	while (!ret && foreground_wait(foreground, lm_sampler_fd(sampler), DRAIN_INTERVAL_MS))
		ret = lm_sampler_drain(sampler, &err);
	ret = ret ?: lm_sampler_finish(sampler, &err);
	/* A reader that has left, as `head` does, is no fault. */
	return ret && ret != -EPIPE ? FAIL(EXIT_NOT_MEASURED, "%s", err.message) : EXIT_FINE;
}

static int save_live(struct lm_context *context, const struct settings *settings,
		     struct foreground *foreground, struct tracing *tracing)
{
	AUTO(lm_writer) *writer = NULL;
	struct lm_error err;
	int status;

	if (tracing_open_writer(tracing, context, settings->record, &writer, &err))
		return fail_output(&err);
	status = follow(foreground, tracing->sampler, lm_writer_sink(writer));
	if (!status && lm_writer_finish(writer, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	warn_of_lost_records(lm_sampler_totals(tracing->sampler)->lost_records);
	return status;
}

static int print_live(struct lm_context *context, const struct settings *settings,
		      struct foreground *foreground, struct tracing *tracing, FILE *out)
{
	struct trace_choice choice = { .fields = settings->choice.fields,
				       .json = settings->choice.json };
	AUTO(trace_printer) *printer = NULL;
	struct lm_error err;
	int status;

	if (trace_printer_new(context, tracing->recording, &choice, out, &printer, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	status = follow(foreground, tracing->sampler, trace_printer_sink(printer));
	trace_printer_warn(printer);
	return status;
}

static int parse_events(struct lm_context *context, const struct word_list *names,
			struct lm_event_list **events)
{
	struct lm_error err;
	int ret = lm_event_list_new(context, events, &err);

	for (size_t i = 0; !ret && i < names->count; i++)
		ret = tracing_parse(*events, names->words[i], &err);
	if (ret)
		return FAIL(ret == -EINVAL || ret == -ENOENT ? EXIT_BAD_INPUT : EXIT_NOT_MEASURED,
			    "%s", err.message);
	return EXIT_FINE;
}

/* Returns our own status, and leaves the command's in @outcome. */
static int trace_live(struct lm_context *context, const struct settings *settings,
		      char *const *command, FILE *out, int *outcome)
{
	struct tracing_request request = { .filter = settings->filter,
					   .ring_size = settings->ring_kibibytes * 1024 };
	struct foreground_request target = settings->target;
	AUTO(lm_event_list) *events = NULL;
	FOREGROUND(foreground);
	__attribute__((cleanup(tracing_close))) struct tracing tracing = { 0 };
	struct lm_error err;
	int status = parse_events(context, &settings->choice.events, &events);

	target.command = command;
	target.stdout_is_ours = settings->record ? names_standard_output(settings->record)
						 : settings->choice.json && out == stdout;
	status = status ?: foreground_open(&foreground, context, &target);
	if (status)
		return status;
	request.events = events;
	if (tracing_open(&tracing, context, foreground.target, &request, &err))
		return FAIL(err.code == -EINVAL && request.filter ? EXIT_BAD_INPUT
								  : EXIT_NOT_MEASURED,
			    "%s", err.message);
	status = settings->record ? save_live(context, settings, &foreground, &tracing)
				  : print_live(context, settings, &foreground, &tracing, out);
	if (!status && !ferror(out))
		*outcome = foreground_conclude(&foreground);
	return status;
}

static int trace_file(struct lm_context *context, const struct settings *settings, FILE *out)
{
	AUTO(lm_reader) *reader = NULL;
	AUTO(trace_printer) *printer = NULL;
	struct lm_error err;
	int ret;

	if (lm_reader_open(context, settings->input, NULL, &reader, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	if (trace_printer_new(context, lm_reader_recording(reader), &settings->choice, out,
			      &printer, &err))
		return FAIL(EXIT_BAD_INPUT, "%s: %s", settings->input, err.message);
	ret = lm_reader_read(reader, trace_printer_sink(printer), &err);
	if (ret && ret != -EPIPE)
		return FAIL(ferror(out) ? EXIT_NOT_MEASURED : EXIT_BAD_INPUT, "%s", err.message);
	trace_printer_warn(printer);
	return EXIT_FINE;
}

static const char *misuse(const struct settings *settings, const struct word_list *command)
{
	const struct foreground_request *target = &settings->target;
	bool has_target = command->count || target->processes || target->threads || target->cpus ||
			  target->all_cpus;

	if (settings->input &&
	    (has_target || settings->record || settings->filter || target->seconds))
		return "-i reads a recording, and takes no command, target, --duration, --filter "
		       "or --record";
	if (settings->record &&
	    (settings->output || settings->choice.json || settings->choice.fields.count))
		return "--record saves every field and prints nothing; give -o, --json and "
		       "--fields to `linesman trace -i` afterwards";
	if (!settings->input && !settings->choice.events.count)
		return "name a tracepoint with -e, such as -e sched:sched_switch, or a recording "
		       "with -i";
	if (!settings->input && !has_target)
		return "say what to trace: a command after --, or -p, -t, -a or -C";
	return NULL;
}

static const LM_OPTIONS(
	lm_output_options, trace_file_options, .kind = "a printed trace",
	.signature = "^[0-9]+[.][0-9]{9} [^\n]* -?[0-9]+/-?[0-9]+ [^ ]+:|" JSON_SIGNATURE("trace"));

static int run(struct lm_context *context, const void *chosen, const struct word_list *command)
{
	static char buffer[64 << 10];
	const struct settings *settings = chosen;
	AUTO(lm_output) *file = NULL;
	bool to_file = settings->output && strcmp(settings->output, "-") != 0;
	int status, outcome = EXIT_FINE;
	struct lm_error err;
	FILE *out;

	if (misuse(settings, command))
		return FAIL(EXIT_BAD_INPUT, "%s", misuse(settings, command));
	if (to_file && lm_output_open(settings->output, &trace_file_options, &file, &err))
		return fail_output(&err);
	out = file ? lm_output_stream(file) : stdout;
	/* The printer flushes after each batch, so a large buffer delays nothing. */
	setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	if (settings->input)
		status = trace_file(context, settings, out);
	else
		status = trace_live(context, settings, command->words, out, &outcome);
	/*
	 * A failed write has been reported by now, unless it only meant that the reader had left.
	 */
	if (ferror(stdout)) {
		__fpurge(stdout);
		clearerr(stdout);
	}
	if (!status && to_file && lm_output_commit(file, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return status ?: outcome;
}

static const struct command_option options[] = {
	OPTION('e', "event", "SYSTEM:EVENT", LIST, choice.events,
	       "the tracepoints: names or globs, separated by commas"),
	OPTION('F', "fields", "A,B", LIST, choice.fields,
	       "print these fields (default: all but the common ones)"),
	OPTION(0, "filter", "EXPRESSION", STRING, filter,
	       "have the kernel keep only what matches, such as 'fd == 3'"),
	OPTION(0, "json", NULL, FLAG, choice.json, "print a JSON line for each record"),
	OPTION('o', "output", "FILE", STRING, output, "print to FILE"),
	OPTION('i', "input", "FILE", STRING, input, "read a perf.data file, or - for stdin"),
	OPTION(0, "record", "FILE", STRING, record, "save a perf.data file instead of printing"),
	OPTION('p', "pid", "PIDS", STRING, target.processes, "trace running processes"),
	OPTION('t', "tid", "TIDS", STRING, target.threads, "trace running threads"),
	OPTION('a', "all-cpus", NULL, FLAG, target.all_cpus, "trace the whole machine"),
	OPTION('C', "cpu", "LIST", STRING, target.cpus, "trace these CPUs"),
	OPTION(0, "duration", "SECONDS", NUMBER, target.seconds, "stop after this long",
	       .minimum = 0.001, .maximum = 1e7),
	OPTION(0, "ring-size", "KIB", INTEGER, ring_kibibytes,
	       "the buffer for each CPU (default: up to 16384)", .minimum = 4, .maximum = 1 << 20),
	{ 0 },
};

static const struct command trace = {
	.name = "trace",
	.summary = "print the fields of tracepoints",
	.usage = "-e SYSTEM:EVENT [OPTIONS] [-- COMMAND] | -i FILE [OPTIONS]",
	.description =
		"Prints a line for each hit of the tracepoints in a command and its children, in\n"
		"time order: the time, CPU, thread, tracepoint and fields. With -i it reads them\n"
		"from a recording, on any machine. With --json on standard output, the command's\n"
		"own output goes to standard error.",
	.examples = "linesman trace -e syscalls:sys_enter_write --fields fd,count -- ls\n"
		    "linesman trace -e 'sched:sched_process_*' --json -o build.jsonl -- make\n"
		    "linesman trace -i perf.data -e sched:sched_switch --fields prev_pid,next_pid",
	.options = options,
	.settings_size = sizeof(struct settings),
	.operands = OPERANDS_COMMAND,
	.run = run,
};
REGISTER(command, trace);

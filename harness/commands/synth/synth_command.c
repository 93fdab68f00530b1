/* linesman synth: a perf.data file that describes what is running now. */
#include "base/command_line.h"
#include "base/memory.h"
#include "cli/command.h"
#include "clock.h"
#include "input/id_list.h"
#include "output/file.h"

#include <linesman/symbol.h>
#include <linesman/synth.h>

#include <errno.h>
#include <string.h>

DEFINE_AUTO(lm_recording);
DEFINE_AUTO(lm_resolver);
DEFINE_AUTO(lm_thread_map);
DEFINE_AUTO(lm_writer);

struct settings {
	const char *output;
	long pid;
	struct word_list tids;
	bool all;
	bool data;
	bool kernel;
	bool no_kernel;
	bool no_namespaces;
	long threads;
	double time_limit;
	long passes;
};

/* A perf.data file needs an event, whose attributes say what its records look like. */
static int describe_recording(const struct lm_context *context, const struct settings *settings,
			      struct lm_recording **recording, struct lm_error *err)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.comm = 1,
		.task = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = settings->data,
		.namespaces = !settings->no_namespaces,
	};

	return lm_recording_new(recording, err) ?:
	       lm_recording_describe_machine(*recording, context, 0, err) ?:
	       lm_recording_set_command_line(*recording, command_line(), err) ?:
	       lm_recording_add_event(*recording, &attr, "dummy", NULL, err);
}

/* Returns an exit status. */
static int find_threads(const struct lm_context *context, const struct word_list *lists,
			struct lm_thread_map **threads)
{
	AUTOFREE pid_t *tids = NULL;
	struct lm_error err;
	size_t count = 0;
	int ret;

	for (size_t i = 0; i < lists->count; i++)
		if (parse_id_list("-t", lists->words[i], &tids, &count))
			return EXIT_BAD_INPUT;
	ret = lm_thread_map_new(threads, &err);
	for (size_t i = 0; !ret && i < count; i++)
		ret = lm_thread_map_add_thread(*threads, context, tids[i], &err);
	return ret ? FAIL(EXIT_BAD_INPUT, "%s", err.message) : EXIT_FINE;
}

static int synthesize(const struct lm_context *context, const struct settings *settings,
		      const struct lm_thread_map *threads, struct lm_sink sink,
		      struct lm_error *err)
{
	LM_OPTIONS(lm_synth_options, options, .data = settings->data,
		   .no_namespaces = settings->no_namespaces, .workers = settings->threads,
		   .time_limit_ns = (uint64_t)(settings->time_limit * 1e6));
	bool whole_machine = !settings->pid && !settings->tids.count;
	int ret = 0;

	if (settings->kernel || (whole_machine && !settings->no_kernel))
		ret = lm_synth_kernel(context, sink, err) ?: lm_synth_modules(context, sink, err);
	if (ret)
		return ret;
	if (whole_machine)
		return lm_synth_machine(context, &options, sink, err);
	if (settings->pid)
		return lm_synth_process(context, (pid_t)settings->pid, &options, sink, err);
	return lm_synth_threads(context, threads, &options, sink, err);
}

struct destination {
	struct lm_resolver *resolver;
	struct lm_writer *writer;
};

static int identify_and_write(void *user, const struct lm_record *record, struct lm_error *err)
{
	const struct destination *destination = user;

	return lm_resolver_add(destination->resolver, record, err)
		       ?: lm_sink_deliver(lm_writer_sink(destination->writer), record, err);
}

static int save(const struct lm_context *context, const struct settings *settings,
		const struct lm_thread_map *threads, struct lm_recording *recording,
		struct lm_writer *writer, struct lm_error *err)
{
	LM_OPTIONS(lm_resolver_options, options, .live = true, .identify_in = recording);
	AUTO(lm_resolver) *resolver = NULL;
	int ret = lm_resolver_new(context, &options, &resolver, err);
	struct destination destination = { resolver, writer };
	struct lm_sink sink = { identify_and_write, &destination };

	ret = ret ?: synthesize(context, settings, threads, sink, err);
	return ret ?: lm_writer_finish(writer, err);
}

static int count_record(void *count, const struct lm_record *record, struct lm_error *err)
{
	(void)record, (void)err;
	++*(uint64_t *)count;
	return 0;
}

/* As `perf bench internals synthesize` does: in one process, and with no file to write. */
static int time_passes(const struct lm_context *context, const struct settings *settings,
		       const struct lm_thread_map *threads, struct lm_error *err)
{
	double start = monotonic_seconds();
	uint64_t records = 0;
	int ret = 0;

	for (long i = 0; !ret && i < settings->passes; i++)
		ret = synthesize(context, settings, threads,
				 (struct lm_sink){ count_record, &records }, err);
	if (!ret)
		printf("mean of %ld passes: %.0f microseconds, %.0f records\n", settings->passes,
		       (monotonic_seconds() - start) * 1e6 / settings->passes,
		       (double)records / settings->passes);
	return ret;
}

static int check_settings(const struct settings *settings)
{
	if (settings->all + !!settings->pid + !!settings->tids.count > 1)
		return FAIL(EXIT_BAD_INPUT, "-a, -p and -t do not go together; give one");
	if (settings->kernel && settings->no_kernel)
		return FAIL(EXIT_BAD_INPUT,
			    "--kernel and --no-kernel do not go together; give one");
	if (settings->output && settings->passes)
		return FAIL(EXIT_BAD_INPUT, "--time writes no records; leave out -o");
	if (!settings->output && !settings->passes)
		return FAIL(EXIT_BAD_INPUT, "no output is named; give -o FILE, or -o - for a pipe");
	if (settings->output && strcmp(settings->output, "-") == 0 && isatty(STDOUT_FILENO))
		return FAIL(EXIT_BAD_INPUT,
			    "records are not text; pipe them to `linesman dump -i -`");
	return EXIT_FINE;
}

static int run(struct lm_context *context, const void *chosen, const struct word_list *operands)
{
	const struct settings *settings = chosen;
	AUTO(lm_thread_map) *threads = NULL;
	AUTO(lm_recording) *recording = NULL;
	AUTO(lm_writer) *writer = NULL;
	struct lm_error err;
	int ret;

	(void)operands;
	if (check_settings(settings) || find_threads(context, &settings->tids, &threads))
		return EXIT_BAD_INPUT;
	if (describe_recording(context, settings, &recording, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	if (settings->output && lm_writer_open(settings->output, recording, NULL, &writer, &err))
		return fail_output(&err);
	if (!writer)
		ret = time_passes(context, settings, threads, &err);
	else
		ret = save(context, settings, threads, recording, writer, &err);
	if (ret)
		return FAIL(ret == -ESRCH ? EXIT_BAD_INPUT : EXIT_NOT_MEASURED, "%s", err.message);
	return EXIT_FINE;
}

static const struct command_option options[] = {
	OPTION('o', "output", "FILE", STRING, output, "write FILE, or - for stdout"),
	OPTION('p', "pid", "PID", INTEGER, pid, "describe one process", .minimum = 1,
	       .maximum = INT32_MAX),
	OPTION('t', "tid", "TIDS", LIST, tids,
	       "describe these threads and their processes' mappings"),
	OPTION('a', "all", NULL, FLAG, all, "describe every process and the kernel (the default)"),
	OPTION('d', "data", NULL, FLAG, data, "include the mappings that are not executable"),
	OPTION(0, "threads", "N", INTEGER, threads, "with -a, read /proc on N threads (default 1)",
	       .minimum = 1, .maximum = 256),
	OPTION(0, "time-limit", "MS", NUMBER, time_limit,
	       "cut each process's mappings short after MS milliseconds", .minimum = 0.001,
	       .maximum = 1e9),
	OPTION(0, "kernel", NULL, FLAG, kernel, "add the kernel and its modules to -p or -t"),
	OPTION(0, "no-kernel", NULL, FLAG, no_kernel, "leave them out of -a"),
	OPTION(0, "no-namespaces", NULL, FLAG, no_namespaces, "leave out each thread's namespaces"),
	OPTION(0, "time", "N", INTEGER, passes, "in place of -o, print the mean time of N passes",
	       .minimum = 1, .maximum = 1e6),
	{ 0 },
};

static const struct command synth = {
	.name = "synth",
	.summary = "describe running processes as perf records",
	.usage = "[-p PID | -t TIDS | -a] [--data] [--threads N] -o FILE",
	.description =
		"Reads /proc and writes the records that the kernel would have sent, had it been\n"
		"recording all along: each thread's fork, namespaces and name, and each process's\n"
		"mappings. The result is a perf.data file.",
	.examples = "linesman synth -p 1234 --data -o process.data\n"
		    "linesman synth -a -o - | linesman dump -i - --stats",
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run,
};
REGISTER(command, synth);

/* `linesman c2c record`: its options, and what it says before and after. */
#include "base/command_line.h"
#include "base/escape.h"
#include "base/memory.h"
#include "cli/command.h"
#include "comparison/c2c_digest.h"
#include "output/file.h"
#include "output/quantity.h"
#include "recorder/foreground.h"

#include <linesman/c2c_recorder.h>

#include <math.h>
#include <string.h>

#define DEFAULT_FILE "perf.data"
#define DEFAULT_STACK_SIZE 8192 /* as in perf */
#define STACK_SIZE_LIMIT 65528 /* the kernel's */
#define FREQUENCY_LIMIT 1000000
#define TIMER_FREQUENCY_LIMIT 100000 /* the kernel's timer does not go faster */

struct settings {
	const char *output;
	const char *unwinding;
	enum lm_c2c_record_with source;
	struct foreground_request target;
	struct word_list events;
	long load_latency;
	const char *frequency;
	long delay_ms;
	long proc_map_timeout;
	long period;
	long ring_pages;
	bool user_only;
	bool kernel_only;
	bool call_chains;
	bool physical;
	bool no_physical;
	bool no_watchpoints;
	bool no_allocations;
	bool always_recorded;
	bool verbose;
	bool quiet;
};

/* perf's names, which are taken on any machine so that one script serves a mixed fleet. */
static const struct lm_memory_event known_events[] = {
	{ "ldlat-loads", .loads = true },
	{ "ldlat-stores", .stores = true },
	{ "mem-ldst", .loads = true, .stores = true },
	{ "spe-load", .loads = true },
	{ "spe-store", .stores = true },
	{ "spe-ldst", .loads = true, .stores = true },
};

DEFINE_AUTO(lm_c2c_recorder);
DEFINE_AUTO(lm_memory_source);

static int list_events(const struct lm_context *context)
{
	AUTO(lm_memory_source) *source = NULL;
	struct lm_error err;

	if (lm_memory_source_find(context, &source, &err)) {
		printf("No memory events: %s.\n", err.message);
		puts("The timer source needs none, and is what `linesman c2c record` uses here.");
		return EXIT_FINE;
	}
	for (size_t i = 0; i < source->event_count; i++)
		printf("%-13s: %s (%s)\n", source->events[i].name,
		       source->events[i].available ? "available" : "not available", source->name);
	if (source->blind_spot)
		printf("Note: %s.\n", source->blind_spot);
	return EXIT_FINE;
}

static int choose_event(const char *name, struct lm_memory_options *memory)
{
	struct nearest nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(known_events); i++) {
		if (strcmp(name, known_events[i].name) == 0) {
			memory->no_loads &= !known_events[i].loads;
			memory->no_stores &= !known_events[i].stores;
			return EXIT_FINE;
		}
		nearest_consider(&nearest, known_events[i].name);
	}
	return FAIL(EXIT_BAD_INPUT,
		    "there is no memory event '%s'; the nearest is '%s', and -e list shows this "
		    "machine's",
		    name, nearest.name ?: known_events[0].name);
}

static int choose_events(const struct word_list *events, struct lm_memory_options *memory)
{
	memory->no_loads = memory->no_stores = events->count > 0;
	for (size_t i = 0; i < events->count; i++) {
		AUTOFREE char *list = xstrdup(events->words[i]);

		for (char *rest = list; rest;)
			if (choose_event(strsep(&rest, ","), memory))
				return EXIT_BAD_INPUT;
	}
	return EXIT_FINE;
}

static int choose_frequency(const struct lm_context *context, const struct settings *settings,
			    struct lm_memory_options *memory)
{
	static const char limit[] = "/proc/sys/kernel/perf_event_max_sample_rate";
	int64_t hertz;
	char *end;

	if (!settings->frequency)
		return EXIT_FINE;
	if (strcmp(settings->frequency, "max") == 0) {
		if (lm_context_read_number(context, &hertz, "%s", limit) || hertz < 1)
			return FAIL(EXIT_NOT_MEASURED, "-F max: cannot read %s", limit);
		if (settings->source != LM_C2C_WITH_HARDWARE)
			hertz = MIN(hertz, TIMER_FREQUENCY_LIMIT);
	} else {
		hertz = strtoll(settings->frequency, &end, 10);
		if (*end || hertz < 1 || hertz > FREQUENCY_LIMIT)
			return FAIL(EXIT_BAD_INPUT,
				    "--freq takes max or a whole number from 1 to %d, not '%s'",
				    FREQUENCY_LIMIT, settings->frequency);
	}
	memory->frequency = (uint64_t)hertz;
	return EXIT_FINE;
}

/* perf c2c always asks for them, and fails without the right. Here they come when they can. */
static bool wants_physical_addresses(const struct lm_context *context,
				     const struct settings *settings)
{
	if (settings->physical || settings->no_physical || settings->source == LM_C2C_WITH_TIMER)
		return settings->physical;
	return lm_memory_physical_permitted(context);
}

static int choose_unwinding(const char *method, struct lm_memory_options *memory)
{
	char *end;

	if (!method || strcmp(method, "fp") == 0)
		return EXIT_FINE;
	memory->stack_size = DEFAULT_STACK_SIZE;
	if (strcmp(method, "dwarf") == 0)
		return EXIT_FINE;
	if (!starts_with(method, "dwarf,"))
		return FAIL(EXIT_BAD_INPUT, "--call-graph takes fp or dwarf, not '%s'", method);
	memory->stack_size = strtoul(method + strlen("dwarf,"), &end, 0);
	if (*end || !memory->stack_size || memory->stack_size > STACK_SIZE_LIMIT)
		return FAIL(EXIT_BAD_INPUT, "--call-graph dwarf copies 1 to %d bytes, not '%s'",
			    STACK_SIZE_LIMIT, method + strlen("dwarf,"));
	memory->stack_size = roundup(memory->stack_size, sizeof(uint64_t));
	return EXIT_FINE;
}

static int check_settings(const struct settings *settings, const struct word_list *operands)
{
	const struct foreground_request *target = &settings->target;

	if (!operands->count && !target->processes && !target->threads && !target->all_cpus &&
	    !target->cpus)
		return FAIL(EXIT_BAD_INPUT, "nothing to record; give `-- COMMAND`, -p PID or -a");
	if (settings->user_only && settings->kernel_only)
		return FAIL(EXIT_BAD_INPUT, "-u and -k exclude each other; give neither for both");
	if (settings->frequency && settings->period)
		return FAIL(EXIT_BAD_INPUT, "-F and -c exclude each other; give one");
	if (target->seconds && (double)settings->delay_ms >= target->seconds * 1000)
		return FAIL(EXIT_BAD_INPUT, "--duration includes --delay, so it must be longer");
	if (settings->physical && settings->no_physical)
		return FAIL(EXIT_BAD_INPUT, "--phys-data and --no-phys-data exclude each other");
	if (strcmp(settings->output, "-") == 0 && isatty(STDOUT_FILENO))
		return FAIL(EXIT_BAD_INPUT,
			    "a recording is not for a terminal; redirect it, or give -o FILE");
	return EXIT_FINE;
}

static void print_sampled_events(const struct lm_recording *sampled)
{
	const struct lm_record_event *event;

	for (size_t i = 0; (event = lm_recording_event_at(sampled, i)); i++)
		print_message("event %s: type %u, config %#llx, config1 %#llx, config2 %#llx, "
			      "precise_ip %u, %s %llu, sample_type %#llx%s%s",
			      event->name, event->attr->type, event->attr->config,
			      event->attr->config1, event->attr->config2, event->attr->precise_ip,
			      event->attr->freq ? "frequency" : "period",
			      event->attr->sample_period, event->attr->sample_type,
			      event->attr->exclude_kernel ? ", no kernel" : "",
			      event->attr->exclude_user ? ", no user space" : "");
}

static void introduce(const struct settings *settings,
		      const struct lm_c2c_recorder_summary *summary)
{
	const struct {
		bool given;
		const char *name;
	} for_hardware[] = {
		{ settings->events.count, "-e" },
		{ settings->load_latency, "-l" },
		{ settings->period, "-c" },
		{ settings->physical, "--phys-data" },
	};

	if (summary->fallback_reason && !settings->quiet)
		print_message("using the timer source, which infers accesses and sees no HITM: %s",
			      summary->fallback_reason);
	if (summary->blind_spot)
		print_warning("%s; --source timer finds contended lines here", summary->blind_spot);
	for (size_t i = 0; summary->inferred && i < ARRAY_SIZE(for_hardware); i++)
		if (for_hardware[i].given)
			print_warning("%s is for hardware sources, and has no effect on the timer",
				      for_hardware[i].name);
	if (settings->verbose)
		print_sampled_events(summary->sampled);
}

static struct quantity count_of(uint64_t count)
{
	return format_quantity((double)count, "number");
}

static void warn_of_losses(const struct lm_c2c_recorder_summary *summary)
{
	const struct lm_sampler_totals *totals = summary->totals;

	if (totals->lost_records)
		print_warning("%s records were lost, because ring buffers of %s filled up; sample "
			      "less often (-F, -c) or enlarge them (-m)",
			      count_of(totals->lost_records).text,
			      format_quantity((double)totals->ring_size, "bytes").text);
	if (totals->lost_samples)
		print_warning("the hardware dropped %s samples",
			      count_of(totals->lost_samples).text);
	if (totals->aux_gaps)
		print_warning("the SPE data has %s gaps; sample less often (-c)",
			      count_of(totals->aux_gaps).text);
	if (totals->throttles)
		print_warning("the kernel paused sampling %s times for being too frequent; sample "
			      "less often (-F, -c)",
			      count_of(totals->throttles).text);
	if (summary->inferred && summary->inferred->watchpoint_error)
		print_warning(
			"no watchpoints (%s), so threads that seldom touch a line may be missed",
			strerror(-summary->inferred->watchpoint_error));
}

static char *describe_contents(const struct lm_c2c_recorder_summary *summary)
{
	const struct lm_infer_totals *inferred = summary->inferred;
	uint64_t samples = summary->totals->samples;

	if (summary->inferred)
		return xasprintf("%s timer sample%s, %s inferred access%s and %s watchpoint hit%s",
				 count_of(inferred->ticks).text, plural(inferred->ticks),
				 count_of(inferred->accesses).text,
				 inferred->accesses == 1 ? "" : "es",
				 count_of(inferred->watchpoint_hits).text,
				 plural(inferred->watchpoint_hits));
	if (summary->totals->aux_bytes)
		return xasprintf("%s of packets from %s",
				 format_quantity((double)summary->totals->aux_bytes, "bytes").text,
				 summary->source_name);
	return xasprintf("%s sample%s from %s", count_of(samples).text, plural(samples),
			 summary->source_name);
}

static void sum_up(const struct settings *settings, const struct lm_c2c_recorder_summary *summary,
		   double seconds)
{
	const struct lm_sampler_totals *totals = summary->totals;
	AUTOFREE char *contents = describe_contents(summary);
	bool whole = !totals->lost_records && !totals->lost_samples && !totals->aux_gaps &&
		     !summary->detachment;

	if (!settings->quiet)
		print_message("recorded %s in %s%s, to %s (%s)", contents,
			      format_quantity(seconds, "seconds").text, whole ? ", none lost" : "",
			      strcmp(settings->output, "-") ? settings->output : "standard output",
			      format_quantity((double)summary->file_size, "bytes").text);
	if (!settings->quiet && !summary->detachment && !totals->samples && !totals->aux_bytes)
		print_message("nothing was sampled: the target ran too briefly, or was idle");
	warn_of_losses(summary);
}

/* Drains the recorder until it is time to stop, and enables it once @delay_ms are over. */
static int follow(struct lm_c2c_recorder *recorder, struct foreground *foreground, long delay_ms,
		  struct lm_error *err)
{
	double left_ms = (double)delay_ms;
	int result = 0;

	while (!result) {
		int timeout_ms = lm_c2c_recorder_timeout_ms(recorder);
		bool delayed = left_ms > 0;

		if (!foreground_wait(foreground, lm_c2c_recorder_fd(recorder),
				     delayed ? (int)fmin(ceil(left_ms), timeout_ms) : timeout_ms))
			break;
		left_ms = (double)delay_ms - foreground->elapsed * 1000;
		result = delayed && left_ms <= 0 ? lm_c2c_recorder_enable(recorder, err)
						 : lm_c2c_recorder_drain(recorder, err);
	}
	if (!result && left_ms > 0)
		print_warning("the recording ended before the delay of -D did");
	return result;
}

/* A recording of nothing is not worth the one that it would push out of PATH.old. */
static bool would_cost_a_recording(const char *path, const struct lm_c2c_recorder_summary *summary)
{
	AUTOFREE char *old = xasprintf("%s.old", path);

	return !summary->totals->samples && !summary->totals->aux_bytes &&
	       !summary->totals->detached && access(old, F_OK) == 0;
}

static int record(const struct lm_context *context, const struct settings *settings,
		  const struct lm_c2c_recorder_options *options, struct foreground *foreground)
{
	AUTO(lm_c2c_recorder) *recorder = NULL;
	const struct lm_c2c_recorder_summary *summary;
	bool had_file = access(settings->output, F_OK) == 0;
	struct lm_error err;
	int status;

	if (lm_c2c_recorder_new(context, foreground->target, options, &recorder, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	summary = lm_c2c_recorder_summary(recorder);
	if (lm_c2c_recorder_start(recorder, &err))
		return summary->bad_options ? fail_output(&err)
					    : FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	introduce(settings, summary);
	if (!settings->quiet && !lm_target_command_pid(foreground->target) && !foreground->seconds)
		print_message("recording; Ctrl-C ends it");
	status = foreground_start(foreground);
	if (status)
		return status;
	if (follow(recorder, foreground, settings->delay_ms, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	if (had_file && lm_target_status(foreground->target) &&
	    !lm_c2c_recorder_drain(recorder, &err) &&
	    would_cost_a_recording(settings->output, summary))
		return FAIL(foreground_conclude(foreground),
			    "the command failed before anything was sampled, so %s and its .old "
			    "stay as they were",
			    settings->output);
	if (lm_c2c_recorder_finish(recorder, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	status = foreground_conclude(foreground);
	sum_up(settings, summary, foreground->elapsed);
	if (!names_standard_output(settings->output) && c2c_digest_attach(settings->output, &err))
		print_warning("`c2c diff` will need the recorded binaries: %s", err.message);
	return summary->detachment ? FAIL(EXIT_NOT_MEASURED, "%s", summary->detachment) : status;
}

static int run(struct lm_context *context, const void *given, const struct word_list *operands)
{
	const struct settings *settings = given;
	struct foreground_request request = settings->target;
	LM_OPTIONS(lm_memory_options, memory, .load_latency = (unsigned int)settings->load_latency,
		   .period = (uint64_t)settings->period, .user_only = settings->user_only,
		   .kernel_only = settings->kernel_only,
		   .call_chains = settings->call_chains || settings->unwinding);
	LM_OPTIONS(lm_c2c_recorder_options, options, .path = settings->output,
		   .source = settings->source, .memory = &memory, .command_line = command_line(),
		   .no_watchpoints = settings->no_watchpoints,
		   .no_allocations = settings->no_allocations,
		   .start_disabled = settings->delay_ms > 0,
		   .ring_size = (size_t)(settings->ring_pages * sysconf(_SC_PAGESIZE)));
	FOREGROUND(foreground);
	int status;

	for (size_t i = 0; i < settings->events.count; i++)
		if (strcmp(settings->events.words[i], "list") == 0)
			return list_events(context);
	request.unmeasured = true; /* the recorder itself notices a detachment */
	request.command = operands->words;
	request.stdout_is_ours = names_standard_output(settings->output);
	status = choose_events(&settings->events, &memory) ?: choose_unwinding(settings->unwinding, &memory) ?: check_settings(settings, operands);
	status = status ?: choose_frequency(context, settings, &memory);
	if (status)
		return status;
	memory.physical_addresses = wants_physical_addresses(context, settings);
	return foreground_open(&foreground, context, &request)
		       ?: record(context, settings, &options, &foreground);
}

static const struct command_option options[] = {
	OPTION('o', "output", "FILE", STRING, output,
	       "write to FILE, or with - to standard output (default " DEFAULT_FILE ")"),
	OPTION(0, "source", "auto|hardware|timer", CHOICE, source,
	       "auto takes hardware that can show contention, and else the timer"),
	OPTION('p', "pid", "PID,...", STRING, target.processes, "record running processes"),
	OPTION('t', "tid", "TID,...", STRING, target.threads, "record running threads"),
	OPTION('a', "all-cpus", NULL, FLAG, target.all_cpus, "record the whole machine"),
	OPTION('C', "cpu", "LIST", STRING, target.cpus, "record these CPUs, such as 0-3,8"),
	OPTION(0, "duration", "S", NUMBER, target.seconds, "stop after S seconds, and end COMMAND",
	       .minimum = 0.001, .maximum = 1e7),
	OPTION('D', "delay", "MS", INTEGER, delay_ms, "start sampling after so many milliseconds",
	       .maximum = 1e9),
	OPTION('e', "event", "EVENT", LIST, events,
	       "sample only these memory events; `-e list` shows them"),
	OPTION('l', "ldlat", "CYCLES", INTEGER, load_latency,
	       "sample loads that take at least so long (default 30)", .minimum = 1,
	       .maximum = 65535),
	OPTION('u', "all-user", NULL, FLAG, user_only, "sample user space only"),
	OPTION('k', "all-kernel", NULL, FLAG, kernel_only, "sample the kernel only"),
	OPTION('g', NULL, NULL, FLAG, call_chains, "record call chains, by frame pointers"),
	OPTION(0, "call-graph", "fp|dwarf[,BYTES]", STRING, unwinding,
	       "the same; dwarf unwinds a copy of the stack (8192)"),
	OPTION('F', "freq", "HZ", STRING, frequency,
	       "take so many samples a second; max is the kernel's limit"),
	OPTION('c', "count", "N", INTEGER, period, "sample every Nth hardware event instead",
	       .minimum = 1, .maximum = 1e15),
	OPTION('m', "mmap-pages", "N", INTEGER, ring_pages, "pages of ring buffer for each CPU",
	       .minimum = 1, .maximum = 262144),
	OPTION(0, "phys-data", NULL, FLAG, physical,
	       "insist on physical addresses (default: when permitted)"),
	OPTION(0, "no-phys-data", NULL, FLAG, no_physical, "record no physical addresses"),
	OPTION(0, "no-watchpoints", NULL, FLAG, no_watchpoints,
	       "keep the timer source from watching hot lines"),
	OPTION(0, "no-allocations", NULL, FLAG, no_allocations,
	       "preload nothing into COMMAND to name its heap objects"),
	OPTION('v', "verbose", NULL, FLAG, verbose, "show the events as they were opened"),
	OPTION('q', "quiet", NULL, FLAG, quiet, "print only warnings and errors"),
	OPTION('d', "data", NULL, FLAG, always_recorded,
	       "accepted for perf's sake: addresses are always recorded"),
	OPTION('W', "weight", NULL, FLAG, always_recorded,
	       "likewise, for the latencies that hardware gives"),
	OPTION('T', "timestamp", NULL, FLAG, always_recorded, "likewise, for times"),
	OPTION(0, "sample-cpu", NULL, FLAG, always_recorded, "likewise, for CPUs"),
	OPTION(0, "proc-map-timeout", "MS", INTEGER, proc_map_timeout,
	       "likewise: a process's mappings are always read whole", .maximum = 1e10),
	{ 0 },
};

#define NO_BRANCHES "it records no branches; -g records call chains"
#define NO_CLOCKS "it cannot choose the clock"
#define NO_USERS "name the processes with -p"
#define ONE_FILE "it writes one file, from start to end; --delay and --duration bound it"

static const struct absent_option absent_options[] = {
	{ 'b', "branch-any", NO_BRANCHES },
	{ 'j', "branch-filter", NO_BRANCHES },
	{ 0, "clockid", NO_CLOCKS },
	{ 0, "uid", NO_USERS },
	{ 'G', "cgroup", NO_USERS },
	{ 'i', "no-inherit", "new threads and children are always recorded" },
	{ 'z', "compression-level", "compress the file afterwards" },
	{ 'r', "realtime", "run it under chrt" },
	{ 0, "control", ONE_FILE },
	{ 0, "overwrite", ONE_FILE },
	{ 'S', "snapshot", ONE_FILE },
	{ 0, "switch-output", ONE_FILE },
	{ 0 },
};

/* perf c2c passes what follows `--` to perf record, which has other uses for these letters. */
static const struct absent_option absent_after_dashes[] = {
	{ 'k', "clockid", NO_CLOCKS "; for the kernel only, write --all-kernel" },
	{ 'u', "uid", NO_USERS "; for user space only, write --all-user" },
	{ 0 },
};

static const struct command c2c_record = {
	.name = "c2c record",
	.summary = "record which threads touch which cache lines",
	.usage = "[OPTIONS] [-p PID | -a] [-- COMMAND]",
	.description =
		"Samples the memory accesses of a command, of running processes or of the whole\n"
		"machine into a perf.data file, for `linesman c2c report`. It uses Intel PEBS,\n"
		"AMD IBS, Arm SPE or POWER's marked events where it can. Elsewhere the timer\n"
		"source infers accesses from timer samples: it needs no PMU and no privilege,\n"
		"and sees no HITM.\n"
		"\n"
		"Recording ends with the command, after --duration, or on Ctrl-C or SIGTERM. Only\n"
		"then is an earlier file replaced. The exit status is the command's. Beside\n"
		"-p, -t, -a or -C, the command only says how long to record. As in perf, options\n"
		"may also follow a first --.",
	.examples = "linesman c2c record -- ./server --bench\n"
		    "linesman c2c record -p 4242 --duration 10 -o server.data\n"
		    "linesman c2c record --source hardware -a -g -l 60 -- sleep 5",
	.options = options,
	.absent = absent_options,
	.absent_after_dashes = absent_after_dashes,
	.defaults = &(const struct settings){ .output = DEFAULT_FILE },
	.settings_size = sizeof(struct settings),
	.operands = OPERANDS_COMMAND,
	.run = run,
};

REGISTER(command, c2c_record);

#include "commands/events/sweep.h"

#include "base/escape.h"
#include "base/memory.h"
#include "base/resources.h"
#include "commands/events/finding.h"
#include "recorder/event_kind.h"

#include <linesman/count.h>
#include <linesman/target.h>

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

/* The kernel's events need no counter, so many share a run. A PMU's get one each. */
#define EVENTS_AT_ONCE 256
#define TRUTH_FD 3

DEFINE_AUTO(lm_target);

struct candidate {
	struct lm_event_list *event; /* just the one */
	struct lm_counters *counters;
	char *refusal;
	double *counts; /* one for each region so far */
	size_t count;
};

struct sweep {
	const struct lm_context *context;
	json_t *findings; /* NULL for text */
	size_t reported;
	size_t counted;
	struct candidate candidates[EVENTS_AT_ONCE];
	size_t candidate_count;
	struct sweep_point *points;
	size_t point_count;
};

static const char *const verdicts[] = {
	[SWEEP_TRACKS] = "tracks", [SWEEP_PARTIAL] = "partial", [SWEEP_IDLE] = "idle",
	[SWEEP_NOISY] = "noisy",   [SWEEP_DEAD] = "dead",	[SWEEP_UNAVAILABLE] = "unavailable",
};

struct sweep *sweep_new(const struct lm_context *context, bool json)
{
	struct sweep *sweep = xcalloc(1, sizeof(*sweep));

	sweep->context = context;
	sweep->findings = json ? json_array() : NULL;
	return sweep;
}

static void clear_run(struct sweep *sweep)
{
	while (sweep->candidate_count) {
		struct candidate *candidate = &sweep->candidates[--sweep->candidate_count];

		lm_counters_free(candidate->counters);
		lm_event_list_free(candidate->event);
		free(candidate->refusal);
		free(candidate->counts);
		*candidate = (struct candidate){ 0 };
	}
	free(TAKE(sweep->points));
	sweep->point_count = 0;
}

void sweep_free(struct sweep *sweep)
{
	if (!sweep)
		return;
	clear_run(sweep);
	json_decref(sweep->findings);
	free(sweep);
}

static json_t *finding_json(const char *name, const struct finding *finding, const char *reason)
{
	const struct sweep_fit *best = &finding->best;
	json_t *fits = json_array();

	for (const struct sweep_fit *fit = finding->fits;
	     fit && fit < finding->fits + finding->fit_count; fit++)
		json_array_append_new(fits,
				      json_pack("{ss so so so sb}", "quantity", fit->quantity,
						"slope", json_measure(fit->line.slope), "intercept",
						json_measure(fit->line.intercept), "r_squared",
						json_measure(fit->line.r_squared), "follows",
						fit->follows));
	return json_pack("{so ss ss? ss? so so so so}", "event", json_text(name), "verdict",
			 verdicts[finding->verdict], "tracks", best->quantity, "way", best->way,
			 "slope", best->follows ? json_measure(best->line.slope) : json_null(),
			 "r_squared",
			 best->follows ? json_measure(best->line.r_squared) : json_null(), "reason",
			 json_text(reason), "fits", fits);
}

static void report(struct sweep *sweep, const char *name, const struct finding *finding,
		   const char *reason)
{
	const struct sweep_fit *best = &finding->best;
	AUTOFREE char *shown = escape_text(name);

	if (sweep->findings) {
		json_array_append_new(sweep->findings, finding_json(name, finding, reason));
		return;
	}
	if (!sweep->reported++)
		printf("%-44s %-11s %-28s %9s %7s\n", "EVENT", "VERDICT", "QUANTITY", "SLOPE",
		       "FIT");
	printf(best->follows || reason ? "%-44s %-11s " : "%-44s %s", shown,
	       verdicts[finding->verdict]);
	if (best->follows) {
		AUTOFREE char *quantity = best->way
						  ? xasprintf("%s (%s)", best->quantity, best->way)
						  : xstrdup(best->quantity);

		printf("%-28s %9.3f %7.4f", quantity, best->line.slope, best->line.r_squared);
	} else if (reason) {
		put_text(stdout, reason);
	}
	putchar('\n');
	fflush(stdout);
}

void sweep_add_unavailable(struct sweep *sweep, const char *name, const char *reason)
{
	report(sweep, name, &(struct finding){ .verdict = SWEEP_UNAVAILABLE }, reason);
}

/* An uncore event counts on its own CPUs for as long as the benchmarks run. */
static void open_candidate(const struct sweep *sweep, struct candidate *candidate,
			   const struct lm_target *target)
{
	const struct lm_event *event = lm_event_list_at(candidate->event, 0);
	LM_OPTIONS(lm_counters_options, options, .inherit = !event->uncore,
		   .threads = event->uncore ? NULL : lm_target_threads(target),
		   .cpus = event->uncore ? event->cpus : NULL);
	struct lm_error err;

	if (lm_counters_open(sweep->context, candidate->event, &options, &candidate->counters,
			     &err) ||
	    lm_counters_enable(candidate->counters, &err))
		candidate->refusal = xstrdup(err.message);
	else if (lm_counters_user_only(candidate->counters, 0) && is_kernel_only_event(event))
		candidate->refusal = xstrdup(KERNEL_ONLY_REFUSAL);
}

/* The counters never stop: a region's count is the difference of the readings at its ends. */
static int read_candidates(struct sweep *sweep, bool ends_region, struct lm_error *err)
{
	for (size_t i = 0; i < sweep->candidate_count; i++) {
		struct candidate *candidate = &sweep->candidates[i];
		const struct lm_counts *counts;
		struct lm_count total;
		int ret;

		if (candidate->refusal)
			continue;
		ret = lm_counters_read(candidate->counters, &counts, err);
		if (ret)
			return ret;
		if (!ends_region)
			continue;
		lm_counts_total(lm_counters_interval(candidate->counters), 0, &total);
		*APPEND(candidate->counts, candidate->count) = total.scaled;
		if (total.status != LM_COUNTED)
			candidate->refusal =
				xstrdup("it opens, but other users of the PMU leave it "
					"no counter; stop them, or the NMI watchdog");
	}
	return 0;
}

static void take_point(struct sweep *sweep, char *words)
{
	struct sweep_point *point = APPEND(sweep->points, sweep->point_count);

	snprintf(point->quantity, sizeof(point->quantity), "%s", strsep(&words, " "));
	snprintf(point->way, sizeof(point->way), "%s", strsep(&words, " ") ?: "");
	point->level = strtol(strsep(&words, " ") ?: "", NULL, 10);
	point->amount = strtod(words ?: "", NULL);
}

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

static int follow_benchmarks(struct sweep *sweep, FILE *truth, struct lm_error *err)
{
	char line[256];
	int ret = 0;

	while (!ret && fgets(line, sizeof(line), truth)) {
		bool ends = strcmp(line, "end\n") == 0;

		if (starts_with(line, "point "))
			take_point(sweep, line + strlen("point "));
		if (!ends && strcmp(line, "begin\n") != 0)
			continue;
		ret = read_candidates(sweep, ends, err);
		send(fileno(truth), "\n", 1, MSG_NOSIGNAL);
	}
	return ret;
}

static int launch(const struct sweep *sweep, struct lm_target **target, FILE **truth,
		  struct lm_error *err)
{
	const struct lm_event *first = lm_event_list_at(sweep->candidates[0].event, 0);
	AUTOFREE char *program = workload_path("sweep");
	AUTOFREE char *variable = xasprintf("LINESMAN_FD=%d", TRUTH_FD);
	char *command[] = { program, NULL }, *environment[] = { variable, NULL };
	struct lm_redirection socket = { .to = TRUTH_FD };
	LM_OPTIONS(lm_target_options, options, .command = command, .environment = environment,
		   .redirections = &socket, .redirection_count = 1,
		   .affinity = first->uncore ? NULL : first->cpus);
	int ends[2], ret;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return LM_FAIL_SYSTEM(err, errno, "cannot make a socket for the benchmarks");
	socket.from = ends[1];
	*truth = fdopen(ends[0], "r");
	ret = *truth ? lm_target_open(sweep->context, &options, target, err)
		     : LM_FAIL(err, -ENOMEM, "out of memory");
	close(ends[1]);
	return ret;
}

static int run_benchmarks(struct sweep *sweep, struct lm_error *err)
{
	__attribute__((cleanup(close_stream))) FILE *truth = NULL;
	AUTO(lm_target) *target = NULL;
	int ret = launch(sweep, &target, &truth, err);
	bool any = false;

	for (size_t i = 0; !ret && i < sweep->candidate_count; i++) {
		open_candidate(sweep, &sweep->candidates[i], target);
		any |= !sweep->candidates[i].refusal;
	}
	if (ret || !any)
		return ret;
	ret = lm_target_start(target, err) ?: follow_benchmarks(sweep, truth, err);
	if (!ret && (!lm_target_wait(target, -1) || lm_target_status(target)))
		return LM_FAIL(err, -ECHILD, "the sweep's benchmarks ended with status %d",
			       lm_target_status(target));
	return ret;
}

static int run_queue(struct sweep *sweep, struct lm_error *err)
{
	int ret = sweep->candidate_count ? run_benchmarks(sweep, err) : 0;

	for (size_t i = 0; !ret && i < sweep->candidate_count; i++) {
		const struct candidate *candidate = &sweep->candidates[i];
		struct finding finding = { .verdict = SWEEP_UNAVAILABLE };

		if (!candidate->refusal) {
			finding = judge_counts(sweep->points, candidate->counts,
					       MIN(candidate->count, sweep->point_count));
			sweep->counted++;
		}
		report(sweep, lm_event_list_at(candidate->event, 0)->name, &finding,
		       candidate->refusal);
		free(finding.fits);
	}
	clear_run(sweep);
	return ret;
}

int sweep_add(struct sweep *sweep, const struct lm_event *event, struct lm_error *err)
{
	bool alone = is_hardware_event(event) || event->attr->type == PERF_TYPE_BREAKPOINT;
	int ret = alone ? run_queue(sweep, err) : 0;
	struct candidate *candidate;

	if (ret)
		return ret;
	candidate = &sweep->candidates[sweep->candidate_count++];
	ret = lm_event_list_new(sweep->context, &candidate->event, err)
		      ?: lm_event_list_add(candidate->event, event, err);
	if (!ret && (alone || sweep->candidate_count == EVENTS_AT_ONCE))
		ret = run_queue(sweep, err);
	return ret;
}

int sweep_finish(struct sweep *sweep, struct lm_error *err)
{
	int ret = run_queue(sweep, err);

	if (!ret && sweep->findings) {
		json_auto_t *document = json_pack("{ss si sO}", "format", "linesman-sweep",
						  "version", 1, "events", sweep->findings);

		put_json(stdout, document);
	}
	if (!ret && !sweep->counted)
		return LM_FAIL(
			err, -ENODATA,
			"none of the chosen events can be counted here; see `linesman doctor`");
	return ret;
}

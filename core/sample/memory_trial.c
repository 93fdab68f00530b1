/*
 * Whether an advertised source delivers. A guest is shown the events of a PEBS that it was not
 * given, and an old IBS driver opens and samples without decoding anything.
 */
#include "base/error.h"
#include "clock.h"
#include "machine/cpu_map.h"
#include "old_headers.h"
#include "sample/memory_source.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>

/* Hundreds of samples at the default rate. A source that works ends it with the first. */
#define TRIAL_NS (200 * NS_PER_MS)
#define LOADS_BETWEEN_DRAINS 100000
#define TRIAL_RING_SIZE ((size_t)32 * 1024)

DEFINE_AUTO(lm_recording);
DEFINE_AUTO(lm_sampler);
DEFINE_AUTO(lm_target);

struct trial {
	const struct lm_context *context;
	const struct lm_memory_source *source;
	const struct lm_cpu_map *cpus;
	struct lm_error *err;
	int result;
	uint64_t samples;
	bool addressed;
	bool passed;
};

static bool names_a_level(union perf_mem_data_src word)
{
	return (word.mem_lvl & ~(PERF_MEM_LVL_NA | PERF_MEM_LVL_MISS)) ||
	       (word.mem_lvl_num && word.mem_lvl_num != PERF_MEM_LVLNUM_NA &&
		!(word.mem_lvl & PERF_MEM_LVL_MISS));
}

/* SPE's packets always hold both, and its driver lists no PMU that the CPU lacks. */
static int examine(void *user, const struct lm_record *record, struct lm_error *err)
{
	union perf_mem_data_src word = { .val = record->sample.data_source };
	struct trial *trial = user;

	(void)err;
	trial->passed |= record->type == LM_RECORD_AUXTRACE;
	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	trial->samples++;
	trial->addressed |= record->sample.address != 0;
	trial->passed |= record->sample.address && names_a_level(word);
	return 0;
}

static void load_for_a_while(void)
{
	static volatile uint64_t words[64];

	for (size_t i = 0; i < LOADS_BETWEEN_DRAINS; i++)
		(void)words[i % ARRAY_SIZE(words)];
}

/* The least thresholds, since these loads all hit the first cache. */
static int add_loads(struct lm_sampler *sampler, const struct lm_memory_source *source,
		     struct lm_error *err)
{
	bool filters = source->kind == LM_MEMORY_PEBS || source->kind == LM_MEMORY_SPE;
	LM_OPTIONS(lm_memory_options, options, .user_only = true,
		   .no_stores = source->kind != LM_MEMORY_IBS,
		   .load_latency = filters ? LM_PEBS_LEAST_LATENCY : 0);

	return lm_sampler_add_source(sampler, source, &options, err);
}

static int sample_own_loads(struct trial *trial, struct lm_error *err)
{
	pid_t self = gettid();
	LM_OPTIONS(lm_target_options, aim, .threads = &self, .thread_count = 1);
	LM_OPTIONS(lm_sampler_options, options, .ring_size = TRIAL_RING_SIZE, .no_inherit = true);
	AUTO(lm_target) *target = NULL;
	AUTO(lm_recording) *recording = NULL;
	AUTO(lm_sampler) *sampler = NULL;
	uint64_t end;
	int result = lm_cpu_map_bind(trial->cpus, 0, err);

	result = result ?: lm_target_open(trial->context, &aim, &target, err);
	result = result ?: lm_recording_new(&recording, err);
	result = result
			 ?: lm_sampler_new(trial->context, target, recording, &options, &sampler,
					   err);
	result = result ?: add_loads(sampler, trial->source, err);
	result = result ?: lm_sampler_open(sampler, err);
	result = result ?: lm_sampler_start(sampler, (struct lm_sink){ examine, trial }, err);
	end = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) + TRIAL_NS;
	while (!result && !trial->passed && clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end) {
		load_for_a_while();
		result = lm_sampler_drain(sampler, err);
	}
	return result ?: lm_sampler_finish(sampler, err);
}

static void *run_trial(void *user)
{
	struct trial *trial = user;

	trial->result = sample_own_loads(trial, trial->err);
	return NULL;
}

/* On a thread of its own, so that the caller keeps its CPUs and its signals. */
static int run_aside(struct trial *trial)
{
	sigset_t all, before;
	pthread_t thread;
	int failure;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	failure = pthread_create(&thread, NULL, run_trial, trial);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failure)
		return LM_FAIL_SYSTEM(trial->err, failure, "cannot start a thread");
	pthread_join(thread, NULL);
	return trial->result;
}

int lm_memory_source_try(const struct lm_context *context, const struct lm_memory_source *source,
			 const struct lm_cpu_map *cpus, struct lm_error *err)
{
	AUTO(lm_cpu_map) *allowed = NULL;
	AUTO(lm_cpu_map) *served = NULL;
	struct trial trial = { .context = context, .source = source, .err = err };
	int result = cpus ? 0 : lm_cpu_map_allowed(context, &allowed, err);

	result = result ?: lm_memory_source_cpus(source, cpus ?: allowed, true, &served, err);
	if (result)
		return result;
	if (!lm_cpu_map_count(served))
		return LM_FAIL(err, -ENXIO, "none of the CPUs in use has %s; use the others",
			       source->name);
	trial.cpus = served;
	result = run_aside(&trial);
	if (result || trial.passed)
		return result;
	if (!trial.samples)
		return LM_FAIL(err, -ENODATA, "%s is advertised, but gave no sample in a trial",
			       source->name);
	return LM_FAIL(
		err, -ENODATA, "%s is advertised, but none of a trial's %" PRIu64 " samples has %s",
		source->name, trial.samples, trial.addressed ? "a data source" : "an address");
}

#include "recorder/recorder.h"

#include "base/memory.h"
#include "clock.h"
#include "recorder/descendants.h"
#include "recorder/server.h"

#include <errno.h>
#include <sys/socket.h>

static void run_release(struct run *run)
{
	witness_close(&run->witness);
	lm_target_free(run->target);
	command_output_close(&run->output);
	close_cleanup(&run->socket);
}

/* Leaves the command held, with the instrument open on it. */
static int prepare(struct run *run, struct lm_error *err)
{
	const struct recorder *recorder = run->recorder;
	struct instrument *instrument = run->instrument;
	AUTOFREE char *path = xasprintf("%s/" OUTPUT_FILE, recorder->folder);
	int ends[2];
	int ret = command_output_open(&run->output, path, recorder->launch->ready_output, err);

	if (ret)
		return ret;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return LM_FAIL_SYSTEM(err, errno, "cannot make a socket for the ground truth");
	run->socket = ends[0];
	ret = run_open_command(run, recorder->launch->argv, ends[1], &run->target, err);
	close(ends[1]);
	instrument->target = run->target;
	if (!ret && instrument->open)
		ret = instrument->open(instrument, err);
	if (instrument->sampler) {
		instrument->fd = lm_sampler_fd(instrument->sampler);
		instrument->totals = lm_sampler_totals(instrument->sampler);
	}
	return ret;
}

static int finish(struct run *run, struct lm_error *err)
{
	struct instrument *instrument = run->instrument;
	struct account *account = &run->recorder->account;
	struct lm_error detached;
	int ret = run_set_region(run, false, err);

	if (witness_finish(&run->witness, &detached))
		ACCOUNT_NOTE(account->detached, detached.message);
	if (!ret && instrument->sampler)
		ret = lm_sampler_finish(instrument->sampler, err);
	if (!ret && instrument->finish)
		ret = instrument->finish(instrument, err);
	if (!ret && instrument->totals)
		account->lost += instrument->totals->lost_records;
	return ret || !instrument->writer ? ret : lm_writer_finish(instrument->writer, err);
}

int record_command(struct recorder *recorder, struct instrument *instrument, struct lm_error *err)
{
	struct instrument none = { 0 };
	__attribute__((cleanup(run_release))) struct run run = {
		.recorder = recorder,
		.instrument = instrument ?: &none,
		.output = COMMAND_OUTPUT_CLOSED,
		.socket = -1,
	};
	int ret = prepare(&run, err);
	double start;

	if (ret)
		return ret;
	/* A known answer is no place for events that the check did not ask for. */
	if (instrument && !recorder->bundled)
		witness_open(&run.witness, recorder->context, run.target, false);
	start = monotonic_seconds();
	ret = recorder->server ? run_server(&run, err)
			       : lm_target_start(run.target, err) ?: run_to_end(&run, err);
	if (run.instrument->over_regions)
		recorder->account.never_began |= run.region_start == 0;
	else
		recorder->account.seconds += monotonic_seconds() - start;
	return ret ?: finish(&run, err);
}

int recorder_add_threads(const struct recorder *recorder, const struct lm_target *target,
			 struct lm_thread_map *threads, struct lm_error *err)
{
	AUTOFREE struct descendant *found = NULL;
	size_t count;

	if (recorder->bundled)
		return lm_thread_map_add_process(threads, recorder->context,
						 lm_target_command_pid(target), err);
	found = list_descendants(0, &count);
	/* Any of them may have gone since. */
	for (size_t i = 0; i < count; i++)
		lm_thread_map_add_process(threads, recorder->context, found[i].pid, NULL);
	if (!lm_thread_map_count(threads))
		return LM_FAIL(err, -ESRCH, "%s had ended when it was to be measured",
			       recorder->launch->argv[0]);
	return 0;
}

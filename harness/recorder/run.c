#include "recorder/run.h"

#include "base/memory.h"
#include "clock.h"
#include "input/words.h"
#include "recorder/descendants.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define TICK_MILLISECONDS 10
/* For helpers that leave when they see the command go, as the ends of a pipeline do. */
#define STRAGGLER_SECONDS 0.25

int run_open_command(struct run *run, char *const *argv, int truth_fd, struct lm_target **target,
		     struct lm_error *err)
{
	const struct launch *launch = run->recorder->launch;
	const struct lm_redirection redirections[] = {
		{ run->output.writer, STDOUT_FILENO },
		{ run->output.writer, STDERR_FILENO },
		{ truth_fd, TRUTH_FD },
	};
	AUTOFREE char *variable = xasprintf("LINESMAN_FD=%d", TRUTH_FD);
	AUTOWORDS char **environment = NULL;
	LM_OPTIONS(lm_target_options, options, .command = argv, .directory = launch->directory,
		   .redirections = redirections, .redirection_count = truth_fd < 0 ? 2 : 3,
		   .own_group = run->recorder->server);

	for (size_t i = 0; i < words_count(launch->environment); i++)
		words_add(&environment, launch->environment[i]);
	words_add(&environment, truth_fd < 0 ? "LINESMAN_FD" : variable);
	options.environment = environment;
	return lm_target_open(run->recorder->context, &options, target, err);
}

int check_ending(const struct lm_target *target, const char *name, struct lm_error *err)
{
	int signal = lm_target_fatal_signal(target);

	if (signal)
		return LM_FAIL(err, -ECHILD, "%s was killed by signal %d (%s)", name, signal,
			       strsignal(signal));
	if (lm_target_status(target))
		return LM_FAIL(err, -ECHILD, "%s exited with status %d", name,
			       lm_target_status(target));
	return 0;
}

int run_set_region(struct run *run, bool inside, struct lm_error *err)
{
	struct instrument *instrument = run->instrument;
	struct account *account = &run->recorder->account;
	instrument_hook *hook = inside ? instrument->enable : instrument->disable;

	if (!instrument->over_regions || run->in_region == inside)
		return 0;
	run->in_region = inside;
	if (inside)
		run->region_start = monotonic_seconds();
	else
		account->seconds += monotonic_seconds() - run->region_start;
	if (hook || !instrument->sampler)
		return hook ? hook(instrument, err) : 0;
	return (inside ? lm_sampler_enable : lm_sampler_disable)(instrument->sampler, err);
}

static int take_line(struct run *run, const char *line, struct lm_error *err)
{
	struct ground_truth *truth = run->recorder->truth;
	size_t index = truth->line_count;
	int ret = ground_truth_add(truth, err, "%s", line);
	/* A blank line is not kept. */
	const char *kind = index < truth->line_count ? truth->lines[index].words[0] : "";
	bool begins = strcmp(kind, "begin") == 0;

	if (ret || (!begins && strcmp(kind, "end") != 0))
		return ret;
	if (!run->recorder->server)
		ret = run_set_region(run, begins, err);
	/* If the command has gone, its status tells. A newline lets a script `read` the reply. */
	if (!ret)
		send(run->socket, "\n", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	return ret;
}

/* Returns 1 after taking in some ground truth, 0 when none is waiting, or a negative errno. */
static int serve_truth(struct run *run, struct lm_error *err)
{
	char *start = run->line, *newline;
	ssize_t size;

	if (run->socket < 0)
		return 0;
	size = recv(run->socket, start + run->line_length, sizeof(run->line) - run->line_length,
		    MSG_DONTWAIT);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	if (size <= 0) {
		close(run->socket);
		run->socket = -1;
		return ground_truth_add(run->recorder->truth, err, "%.*s", (int)run->line_length,
					run->line);
	}
	run->line_length += size;
	while ((newline = memchr(start, '\n', run->line + run->line_length - start))) {
		int ret;

		*newline = '\0';
		ret = take_line(run, start, err);
		if (ret)
			return ret;
		start = newline + 1;
	}
	run->line_length -= start - run->line;
	memmove(run->line, start, run->line_length);
	if (run->line_length == sizeof(run->line))
		return LM_FAIL(err, -E2BIG, "a line of ground truth is longer than %zu bytes",
			       sizeof(run->line));
	return 1;
}

static void wait_for_news(const struct run *run)
{
	const struct instrument *instrument = run->instrument;
	bool drains = instrument->sampler || instrument->drain;
	struct pollfd waits[] = {
		{ .fd = run->ended ? -1 : lm_target_fd(run->target), .events = POLLIN },
		{ .fd = run->socket, .events = POLLIN },
		{ .fd = run->output.reader, .events = POLLIN },
		{ .fd = witness_fd(&run->witness), .events = POLLIN },
		{ .fd = drains ? instrument->fd : -1, .events = POLLIN },
	};
	int timeout = drains ? instrument->drain_milliseconds ?: TICK_MILLISECONDS : -1;

	poll(waits, ARRAY_SIZE(waits),
	     run->recorder->server || run->ended ? TICK_MILLISECONDS : timeout);
}

int run_step(struct run *run, struct lm_error *err)
{
	struct instrument *instrument = run->instrument;
	int ret;

	wait_for_news(run);
	/* Looked at first, so that all it wrote before its end is read below. */
	run->ended = lm_target_wait(run->target, 0);
	command_output_drain(&run->output);
	witness_drain(&run->witness);
	do
		ret = serve_truth(run, err);
	while (ret > 0 && run->ended);
	if (ret < 0)
		return ret;
	if (instrument->drain)
		return instrument->drain(instrument, err);
	return instrument->sampler ? lm_sampler_drain(instrument->sampler, err) : 0;
}

static int await_stragglers(struct run *run, struct lm_error *err)
{
	double deadline = monotonic_seconds() + STRAGGLER_SECONDS;
	int ret = 0;

	while (!ret) {
		size_t count;
		AUTOFREE struct descendant *left = list_descendants(0, &count);

		if (!count)
			break;
		if (monotonic_seconds() >= deadline) {
			ACCOUNT_NOTE(run->recorder->account.left_running, left->name);
			break;
		}
		ret = run_step(run, err);
	}
	return ret;
}

int run_to_end(struct run *run, struct lm_error *err)
{
	const struct instrument *instrument = run->instrument;
	bool looking;
	int ret = 0;

	while (!ret && !run->ended)
		ret = run_step(run, err);
	ret = ret ?: check_ending(run->target, run->recorder->launch->argv[0], err);
	looking = instrument->over_regions ? run->in_region : instrument->open != NULL;
	return ret || !looking || run->recorder->bundled ? ret : await_stragglers(run, err);
}

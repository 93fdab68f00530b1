/* Known switches, faults, signals, renamings, forks and execs. */
#include "old_headers.h"
#include "support/arguments.h"
#include "support/memory.h"
#include "support/threads.h"
#include "support/truth.h"
#include "tracepoints/scenarios.h"

#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILDREN 4

struct player {
	const char *name;
	int in, out;
	pid_t tid;
};

static void pass_token(const struct player *player)
{
	char token = 0;

	if (write(player->out, &token, 1) != 1 || read(player->in, &token, 1) < 0)
		die("cannot pass the token: %m");
}

static void *run_partner(void *argument)
{
	struct player *player = argument;

	player->tid = gettid();
	prctl(PR_SET_NAME, player->name);
	for (long turn = 0; turn <= calls + 1; turn++)
		pass_token(player);
	return NULL;
}

static void state_switches(const struct player *from, const struct player *to)
{
	const char *prefix = id_prefix();
	char leaving[128];

	snprintf(leaving, sizeof(leaving),
		 "sched:sched_switch sample.tid=%d prev_pid=%s%d prev_comm=%s", from->tid, prefix,
		 from->tid, from->name);
	for (long turn = 0; turn < calls; turn++)
		truth_line("record %s next_pid=%s%d next_comm=%s", leaving, prefix, to->tid,
			   to->name);
	/* The CPU may go to any other task in between. */
	truth_line("allow %s", leaving);
}

/* Two threads on one CPU pass a token, so that each turn needs a switch to the other and back. */
void switches(void)
{
	struct player ping = { .name = "ping", .tid = gettid() }, pong = { .name = "pong" };
	int there[2], back[2];
	char token;

	if (pipe(there) || pipe(back))
		die("cannot make a pipe: %m");
	ping.out = there[1];
	pong.in = there[0];
	pong.out = back[1];
	ping.in = back[0];
	pin_to_cpu(sched_getcpu());
	prctl(PR_SET_NAME, ping.name);
	pthread_detach(start_thread(run_partner, &pong));
	/* The partner serves first, once it has its name, and is left waiting at the end. */
	if (read(ping.in, &token, 1) != 1)
		die("cannot take the token: %m");
	truth_begin();
	for (long turn = 0; turn < calls; turn++)
		pass_token(&ping);
	truth_end();
	state_switches(&ping, &pong);
	state_switches(&pong, &ping);
}

void faults(void)
{
	size_t page = page_bytes(), size = calls * page;
	volatile char *pages = map_pages(size);
	uintptr_t start = (uintptr_t)pages;

	truth_begin();
	/* Backwards, and at a different place in each page. */
	for (long i = calls - 1; i >= 0; i--)
		pages[i * page + i * 37 % page] = 1;
	truth_end();
	/* The error code says: a write, from user space, to a page that was not present. */
	for (long i = calls - 1; i >= 0; i--)
		truth_line("record exceptions:page_fault_user address=%#" PRIxPTR " error_code=6",
			   start + i * page + i * 37 % page);
	/* Code and stack may fault too. The range wraps round, past the pages. */
	truth_line("allow exceptions:page_fault_user address=%#" PRIxPTR "..%#" PRIxPTR,
		   start + size, start - 1);
}

static void on_signal(int number)
{
	(void)number;
}

void signals(void)
{
	static const int numbers[] = { SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int i = 0; i < 3; i++)
		signal(numbers[i], on_signal);
	truth_begin();
	for (long call = 0; call < calls; call++)
		syscall(SYS_tgkill, getpid(), gettid(), numbers[call % 3]);
	truth_end();
	for (long call = 0; call < calls; call++)
		truth_line("record signal:signal_deliver sig=%d code=%d sa_handler=%#" PRIxPTR,
			   numbers[call % 3], SI_TKILL, (uintptr_t)on_signal);
}

void renames(void)
{
	static const char *const names[] = { "a", "fifteen-letters", "short", "x=y" };

	prctl(PR_SET_NAME, names[0]);
	truth_begin();
	for (long call = 1; call <= calls; call++)
		prctl(PR_SET_NAME, names[call % 4]);
	truth_end();
	for (long call = 1; call <= calls; call++)
		truth_line("record task:task_rename oldcomm=%s newcomm=%s", names[(call - 1) % 4],
			   names[call % 4]);
}

/* Each child runs this program again, by a path of a different length. */
void children(void)
{
	static const char slashes[] =
		"////////////////////////////////////////////////////////////";
	const char *prefix = id_prefix();
	char paths[CHILDREN][128];
	pid_t pids[CHILDREN];

	for (int i = 0; i < CHILDREN; i++)
		snprintf(paths[i], sizeof(paths[i]), "/proc/self/%.*sexe", 19 * i, slashes);
	truth_begin();
	for (int i = 0; i < CHILDREN; i++) {
		int status;

		pids[i] = fork();
		if (!pids[i]) {
			execle(paths[i], "tracepoints", "nothing", NULL, (char *[]){ NULL });
			_exit(127);
		}
		if (pids[i] < 0 || waitpid(pids[i], &status, 0) < 0 || status)
			die("cannot run %s", paths[i]);
	}
	truth_end();
	for (int i = 0; i < CHILDREN; i++) {
		truth_line("record sched:sched_process_fork parent_pid=%s%d child_pid=%s%d", prefix,
			   getpid(), prefix, pids[i]);
		truth_line("record sched:sched_process_exec sample.pid=%d pid=%s%d filename=%s",
			   pids[i], prefix, pids[i], paths[i]);
	}
}

#include "support/run.h"
#include "support/scratch.h"

#include <linesman/target.h>

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORDS(...) ((char *const[]){ __VA_ARGS__, NULL })

static struct lm_error err;

static struct lm_target *open_target(struct lm_target_options options)
{
	struct lm_target *target;

	options.size = sizeof(options);
	assert_ok(lm_target_open(live_context(), &options, &target, &err));
	return keep(target);
}

static int refusal_of(struct lm_target_options options)
{
	struct lm_target *target;

	options.size = sizeof(options);
	return lm_target_open(live_context(), &options, &target, &err);
}

static int run_to_end(struct lm_target *target)
{
	assert_ok(lm_target_start(target, &err));
	cr_assert(lm_target_wait(target, -1));
	return lm_target_status(target);
}

static struct lm_cpu_map *cpus_of(const char *list)
{
	struct lm_cpu_map *cpus;

	assert_ok(lm_cpu_map_parse(list, &cpus, &err));
	return keep(cpus);
}

Test(target, a_command_does_nothing_until_it_is_started)
{
	char *mark = scratch_path("mark");
	struct lm_target *target =
		open_target((struct lm_target_options){ .command = WORDS("touch", mark) });

	cr_assert(lm_target_awaits_exec(target) && !lm_target_cpus(target));
	cr_assert(lm_thread_map_at(lm_target_threads(target), 0)->tid ==
		  lm_target_command_pid(target));
	cr_assert(!lm_target_wait(target, 30) && access(mark, F_OK) != 0);
	cr_assert(run_to_end(target) == 0 && access(mark, F_OK) == 0);
	cr_assert(!lm_target_awaits_exec(target) && lm_target_usage(target)->ru_minflt > 0);
}

Test(target, a_command_that_is_freed_unstarted_never_runs)
{
	char *mark = scratch_path("mark");
	LM_OPTIONS(lm_target_options, options, .command = WORDS("touch", mark));
	struct lm_target *target;
	pid_t pid;

	assert_ok(lm_target_open(live_context(), &options, &target, &err));
	pid = lm_target_command_pid(target);
	lm_target_free(target);
	cr_assert(kill(pid, 0) != 0 && access(mark, F_OK) != 0);
}

Test(target, the_status_is_the_one_a_shell_would_give)
{
	struct lm_target *killed = open_target(
		(struct lm_target_options){ .command = WORDS("sh", "-c", "kill -PIPE $$") });

	cr_assert(run_to_end(open_target((struct lm_target_options){
			  .command = WORDS("sh", "-c", "exit 7") })) == 7);
	cr_assert(run_to_end(killed) == 128 + SIGPIPE && lm_target_fatal_signal(killed) == SIGPIPE);
}

Test(target, a_status_that_is_lost_is_no_success)
{
	signal(SIGCHLD, SIG_IGN);
	cr_assert_eq(
		run_to_end(open_target((struct lm_target_options){ .command = WORDS("false") })),
		255);
	assert_contains(warnings_heard(), "the exit status of false is lost");
}

Test(target, a_command_that_cannot_run_gives_127_or_126)
{
	struct lm_target *missing =
		open_target((struct lm_target_options){ .command = WORDS("no-such-command") });
	struct lm_target *plain =
		open_target((struct lm_target_options){ .command = WORDS(scratch_file("a", "")) });

	cr_assert(lm_target_start(missing, &err) == -ENOENT && lm_target_status(missing) == 127);
	assert_contains(err.message, "no-such-command: command not found");
	cr_assert(lm_target_start(plain, &err) == -EACCES && lm_target_status(plain) == 126);
}

Test(target, a_command_gets_its_environment_folder_descriptors_and_cpus)
{
	int first = open(scratch_file("first", ""), O_WRONLY | O_CLOEXEC);
	int second = open(scratch_file("second", ""), O_WRONLY | O_CLOEXEC);
	/* The source of the last is the destination of the one before. */
	struct lm_redirection redirections[] = { { second, 3 }, { second, first }, { first, 1 } };
	int cpu = sched_getcpu();
	char *script = "echo $A ${HOME-unset} *; grep allowed_list /proc/$$/status; echo 3 >&3";

	setenv("A", "old", 1);
	run_to_end(open_target(
		(struct lm_target_options){ .command = WORDS("sh", "-c", script),
					    .environment = WORDS("A=early", "HOME", "A=new"),
					    .directory = scratch_path("%s", ""),
					    .redirections = redirections,
					    .redirection_count = 3,
					    .affinity = cpus_of(text_of("%d", cpu)) }));
	assert_contains(read_file(scratch_path("first"), NULL),
			text_of("new unset first second\nCpus_allowed_list:\t%d\n", cpu));
	cr_assert_str_eq(read_file(scratch_path("second"), NULL), "3\n");
}

Test(target, what_is_not_there_is_refused_by_name)
{
	struct lm_redirection closed = { 999, 1 };
	pid_t nobody = 0x7fffffff;

	cr_assert(refusal_of((struct lm_target_options){ 0 }) == -EINVAL);
	cr_assert(refusal_of((struct lm_target_options){ .processes = &nobody,
							 .process_count = 1 }) == -ESRCH);
	cr_assert(refusal_of((struct lm_target_options){
			  .threads = &nobody, .thread_count = 1, .all_cpus = true }) == -EINVAL);
	cr_assert(refusal_of((struct lm_target_options){ .command = WORDS("true"),
							 .redirections = &closed,
							 .redirection_count = 1 }) == -EBADF);
	cr_assert(refusal_of((struct lm_target_options){ .cpus = cpus_of("60000") }) == -EINVAL);
	assert_contains(err.message, "CPU 60000 is not online");
	cr_assert(refusal_of((struct lm_target_options){ .command = WORDS("true"),
							 .directory = "/no/where" }) == -ENOENT);
	assert_contains(err.message, "/no/where");
}

Test(target, beside_cpus_a_command_only_says_how_long)
{
	struct lm_target *target = open_target(
		(struct lm_target_options){ .command = WORDS("true"), .all_cpus = true });

	cr_assert(!lm_target_threads(target) && !lm_target_awaits_exec(target));
	cr_assert((long)lm_cpu_map_count(lm_target_cpus(target)) == sysconf(_SC_NPROCESSORS_ONLN));
	cr_assert(run_to_end(target) == 0);
}

static void *attach_by_own_id(void *target)
{
	pid_t ids[] = { gettid(), getpid() };

	*(struct lm_target **)target =
		open_target((struct lm_target_options){ .processes = ids, .process_count = 2 });
	return NULL;
}

Test(target, a_thread_that_is_named_as_a_process_stands_for_its_process)
{
	struct lm_target *target = NULL;
	pthread_t thread;

	cr_assert(!pthread_create(&thread, NULL, attach_by_own_id, &target) &&
		  !pthread_join(thread, NULL));
	cr_assert_eq(lm_target_process_at(target, 0), getpid());
	cr_assert_eq(lm_target_process_at(target, 1), 0);
}

static void assert_ends_with_the_last_process(void)
{
	pid_t pids[] = { START("sleep", "60").pid, START("sleep", "60").pid };
	struct lm_target *target =
		open_target((struct lm_target_options){ .processes = pids, .process_count = 2 });
	struct pollfd ending = { .fd = lm_target_fd(target), .events = POLLIN };

	cr_assert(lm_target_process_at(target, 1) == pids[1] && !lm_target_process_at(target, 2));
	kill(pids[0], SIGKILL);
	cr_assert(!lm_target_wait(target, 50));
	kill(pids[1], SIGKILL);
	cr_assert(poll(&ending, 1, 30000) == 1 && lm_target_wait(target, 30000));
}

Test(target, attached_processes_end_with_the_last_of_them)
{
	assert_ends_with_the_last_process();
}

Test(target, without_pidfd_the_end_is_still_seen)
{
	struct sock_filter program[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pidfd_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { .len = 4, .filter = program };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		cr_skip_test("needs seccomp");
	assert_ends_with_the_last_process();
	cr_assert(run_to_end(open_target((struct lm_target_options){ .command = WORDS("false") })));
}

Test(target, a_command_that_ignores_the_request_to_stop_is_killed)
{
	struct lm_target *target;

	signal(SIGTERM, SIG_IGN);
	target = open_target(
		(struct lm_target_options){ .command = WORDS("sleep", "60"), .own_group = true });
	assert_ok(lm_target_start(target, &err));
	cr_assert(getpgid(lm_target_command_pid(target)) == lm_target_command_pid(target));
	lm_target_stop(target, SIGTERM, 20);
	cr_assert(lm_target_fatal_signal(target) == SIGKILL);
}

Test(target, a_program_that_exists_is_not_said_to_be_missing)
{
	const char *const cases[][2] = {
		{ "#!/bin/sh\r\ntrue\r\n", "CRLF" },
		{ "#! /absent/sh -e\n", "interpreter /absent/sh is missing" },
	};
	char *path = text_of("PATH=/absent:%s", scratch_path("."));

	for (size_t i = 0; i < 4; i++) {
		char *script = scratch_file("script", cases[i / 2][0]);
		struct lm_target *target = open_target((struct lm_target_options){
			.command = WORDS(i % 2 ? script : "script"), .environment = WORDS(path) });

		RUN("chmod", "+x", script);
		cr_assert(lm_target_start(target, &err) == -ENOENT);
		cr_assert(strstr(err.message, cases[i / 2][1]), "%s", err.message);
	}
}

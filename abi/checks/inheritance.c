/* What children get of an event, and what exec does to it. */
#include "rig/rig.h"

/* Handing the CPU to and fro is what makes the kernel swap the events of parent and child. */
static void take_turns(struct task *child, long parents, long childs)
{
	for (int round = 0; round < 5; round++) {
		hit(parents);
		run_in(child, hit, childs);
	}
}

CHECK(inherit, MANUAL,
      "With attr.inherit, a count is that of the task and of the children that it starts "
      "afterwards",
      .kinds = EXACT)
{
	struct task *elder = spawn(PROCESS), *child, *thread;
	int fd = open_event(EVENT(.inherit = 1));

	child = spawn(PROCESS);
	thread = spawn(THREAD);
	take_turns(elder, 1, 100);
	take_turns(child, 1, 2);
	take_turns(thread, 1, 4);
	expect_eq(count_of(fd), 45);
	finish(child);
	expect_eq(count_of(fd), 45);
	finish(thread);
	run_once(PROCESS, hit, 5);
	expect_eq(count_of(fd), 50);
}

CHECK(inherit_by_fork, MANUAL, "A child with memory of its own inherits an event too",
      .kinds = TRACEPOINT | WATCHPOINT)
{
	int fd = open_event(EVENT(.inherit = 1));
	struct task *child = spawn(FORKED);

	take_turns(child, 1, 2);
	expect_eq(count_of(fd), 15);
	finish(child);
	expect_eq(count_of(fd), 15);
}

CHECK(inherit_some, MANUAL, "An event without attr.inherit stays with its task when others do not",
      .kinds = FAULTS | BREAKPOINT)
{
	int own = open_event(EVENT()), all = open_event(EVENT(.inherit = 1));

	take_turns(spawn(PROCESS), 1, 10);
	expect_eq(count_of(own), 5);
	expect_eq(count_of(all), 55);
}

CHECK(inherit_pinned, MANUAL, "A pinned group is inherited like any other, alone or beside one")
{
	int pinned = open_event(EVENT(.inherit = 1, .pinned = 1));
	int sibling = open_event(EVENT(.inherit = 1), .group = pinned), flexible;

	run_once(PROCESS, hit, 3);
	flexible = open_event(EVENT(.inherit = 1));
	take_turns(spawn(PROCESS), 1, 10);
	expect_eq(count_of(pinned), 58);
	expect_eq(count_of(sibling), 58);
	expect_eq(count_of(flexible), 55);
}

CHECK(later_event_stays_with_parent, MANUAL,
      "An event that is opened after a fork never counts the child, whatever the child inherited")
{
	int all = open_event(EVENT(.inherit = 1));
	struct task *child = spawn(PROCESS);
	int later = open_event(EVENT(.inherit = 1));

	take_turns(child, 1, 10);
	expect_eq(count_of(later), 5);
	expect_eq(count_of(all), 55);
}

CHECK(later_event_stays_with_child, MANUAL,
      "An event that is opened on a child counts neither its parent nor its siblings")
{
	int all = open_event(EVENT(.inherit = 1));
	struct task *child = spawn(PROCESS), *other = spawn(PROCESS);
	int later = open_event(EVENT(), .pid = child->pid);

	take_turns(child, 10, 1);
	take_turns(other, 0, 20);
	expect_eq(count_of(later), 5);
	expect_eq(count_of(all), 155);
}

static struct task *second_child;

static void turns_with_second_child(long times)
{
	take_turns(second_child, times, 10);
}

CHECK(children_of_two_ages, MANUAL, "Two children that inherited different events keep their own")
{
	struct task *first_child;
	int early = open_event(EVENT(.inherit = 1)), later;

	first_child = spawn(PROCESS);
	later = open_event(EVENT(.inherit = 1));
	second_child = spawn(PROCESS);
	run_in(first_child, turns_with_second_child, 1);
	expect_eq(count_of(early), 55);
	expect_eq(count_of(later), 50);
}

static void work_in_child(long times)
{
	run_once(PROCESS, hit, times);
}

static void start_second_child(long flags)
{
	second_child = spawn((int)flags);
}

CHECK(grandchild_outlives_child, MANUAL,
      "A grandchild is counted and controlled after the child between has exited")
{
	int fd = open_event(EVENT(.inherit = 1));

	open_event(DUMMY()); /* so that the child passes on its own copy, and not ours */
	run_once(PROCESS, start_second_child, PROCESS);
	run_in(second_child, hit, 3);
	disable(fd);
	run_in(second_child, hit, 4);
	expect_eq(count_of(fd), 3);
}

CHECK(close_while_inherited, PRACTICE, "Closing an event takes it from the children, and no other",
      .kinds = EXACT)
{
	int closed = open_event(EVENT(.inherit = 1)), kept = open_event(EVENT(.inherit = 1));
	struct task *child = spawn(PROCESS);

	take_turns(child, 1, 1);
	close_event(closed);
	take_turns(child, 1, 1);
	run_in(child, work_in_child, 3);
	finish(child);
	expect_eq(count_of(kept), 23);
}

CHECK(inherit_thread, HEADER,
      "With attr.inherit_thread, threads inherit the event and processes do not", .since = "5.13")
{
	int fd = open_event(EVENT(.inherit = 1, .inherit_thread = 1));

	take_turns(spawn(THREAD), 1, 2);
	take_turns(spawn(PROCESS), 1, 100);
	expect_eq(count_of(fd), 20);
	expect_error(try_open(EVENT(.inherit_thread = 1)), EINVAL);
}

/* Two children work in turns, and then each loses its copy of the event in @end. */
static void expect_own_counts(void (*end)(struct task *task))
{
	struct moment start = now();
	int fd = open_event(EVENT(.inherit = 1, .inherit_stat = 1, .remove_on_exec = end == exec_in,
				  .read_format = PERF_FORMAT_ID | TIMES),
			    .cpu = home_cpu);
	struct ring ring = map_ring(fd);
	struct task *children[2];

	/* The two swap their copies. If we took part, ours might end in place of theirs. */
	open_event(DUMMY());
	children[0] = spawn(PROCESS);
	run_in(children[0], start_second_child, PROCESS | CLONE_PARENT);
	children[1] = second_child;
	run_in(children[0], turns_with_second_child, 2);
	run_in(children[1], spin, 2 * MS);
	for (int i = 0; i < 2; i++) {
		const struct record *record;

		end(children[i]);
		record = take(&ring, PERF_RECORD_READ);
		expect(record->ids->pid == record->ids->tid);
		expect_eq(record->ids->tid, children[i]->tid);
		expect_eq(record->reading.value[0], i ? 50 : 10);
		expect_eq(record->reading.id[0], id_of(fd));
		expect_in(record->reading.enabled, at_least(2 * MS * i), at_most_since(start));
	}
	expect_eq(count_of(fd), 60);
}

CHECK(inherit_stat, MANUAL,
      "With attr.inherit_stat, a child that exits leaves a PERF_RECORD_READ with its own count",
      .bug = "perf/core: Fix missing read event generation on task exit", .fixed_in = "6.19")
{
	expect_own_counts(finish);
}

CHECK(inherit_stat_at_exec, PRACTICE,
      "With attr.inherit_stat, a child whose exec removes the event leaves its own count",
      .since = "5.13")
{
	expect_own_counts(exec_in);
}

CHECK(no_read_record_unasked, MANUAL, "Without attr.inherit_stat, a child's exit writes no count")
{
	struct ring ring = map_ring(open_event(EVENT(.inherit = 1), .cpu = home_cpu));

	run_once(PROCESS, hit, 1);
	expect_eq(head_of(&ring), 0);
}

/* How much @fd counts of some work in @task. Exec itself takes page faults. */
static uint64_t counted(int fd, struct task *task, job *what, long times)
{
	uint64_t before = count_of(fd);

	run_in(task, what, times);
	return count_of(fd) - before;
}

CHECK(enable_on_exec, MANUAL, "attr.enable_on_exec enables the event at exec, and no other event",
      .kinds = EXACT)
{
	struct task *child = spawn(PROCESS);
	int unasked = open_event(EVENT(.disabled = 1), .pid = child->pid);
	int fd = open_event(EVENT(.disabled = 1, .enable_on_exec = 1), .pid = child->pid);
	int last = open_event(EVENT(.disabled = 1), .pid = child->pid);

	expect_eq(counted(fd, child, hit, 1), 0);
	exec_in(child);
	expect_eq(counted(fd, child, hit, 4), 4);
	expect_eq(count_of(unasked) + count_of(last), 0);
}

CHECK(enabled_at_once_by_exec, MANUAL,
      "An event that exec enables counts the new program from its first instruction")
{
	struct task *child = spawn(PROCESS);
	int always = open_event(EVENT(), .pid = child->pid);
	int flexible = open_event(EVENT(.disabled = 1, .enable_on_exec = 1), .pid = child->pid);
	int pinned = open_event(EVENT(.disabled = 1, .enable_on_exec = 1, .pinned = 1),
				.pid = child->pid);

	exec_in(child);
	expect(count_of(always) > 0);
	expect_eq(count_of(flexible), count_of(always));
	expect_eq(count_of(pinned), count_of(always));
}

CHECK(runs_from_exec, MANUAL, "An event that exec enables is running for all of its enabled time")
{
	struct task *child = spawn(PROCESS);
	int fd = open_event(EVENT(.disabled = 1, .enable_on_exec = 1, .read_format = TIMES),
			    .pid = child->pid);
	struct reading reading;

	exec_in(child);
	reading = read_event(fd);
	expect_in(reading.running, at_least(reading.enabled), reading.enabled);
}

CHECK(enable_on_exec_once, PRACTICE, "attr.enable_on_exec is used up by the first exec")
{
	struct task *child = spawn(PROCESS);
	int fd = open_event(EVENT(.disabled = 1, .enable_on_exec = 1), .pid = child->pid);
	int running = open_event(EVENT(.enable_on_exec = 1), .pid = child->pid);

	exec_in(child);
	expect_eq(counted(running, child, hit, 2), 2);
	disable(fd);
	disable(running);
	exec_in(child);
	expect_eq(counted(fd, child, hit, 4), 0);
	expect_eq(counted(running, child, hit, 4), 0);
}

CHECK(enable_on_exec_group, MANUAL, "attr.enable_on_exec on a leader starts its whole group")
{
	struct task *child = spawn(PROCESS);
	int leader = open_event(DUMMY(.disabled = 1, .enable_on_exec = 1), .pid = child->pid);
	int sibling = open_event(EVENT(), .pid = child->pid, .group = leader);

	expect_eq(counted(sibling, child, hit, 1), 0);
	exec_in(child);
	expect_eq(counted(sibling, child, hit, 4), 4);
}

CHECK(enable_on_exec_in_child, MANUAL,
      "A child's exec enables its own copy of an event and those of its children, not its parent's")
{
	int fd = open_event(EVENT(.inherit = 1, .disabled = 1, .enable_on_exec = 1));
	struct task *child = spawn(PROCESS), *other = spawn(PROCESS);
	uint64_t before;

	exec_in(child);
	before = count_of(fd);
	take_turns(child, 10, 1);
	take_turns(other, 10, 10);
	expect_eq(count_of(fd) - before, 5);
	expect_eq(counted(fd, child, work_in_child, 3), 3);
	exec_in(other);
	expect_eq(counted(fd, other, hit, 2), 2);
}

CHECK(remove_on_exec, HEADER,
      "attr.remove_on_exec ends the event for good at exec, and no other event",
      .kinds = FAULTS | BREAKPOINT, .since = "5.13")
{
	struct task *child = spawn(PROCESS);
	int kept = open_event(EVENT(), .pid = child->pid);
	int fd = open_event(EVENT(.remove_on_exec = 1), .pid = child->pid);
	int second = open_event(EVENT(.remove_on_exec = 1), .pid = child->pid);

	run_in(child, hit, 3);
	exec_in(child);
	enable(fd);
	expect_eq(counted(kept, child, hit, 4), 4);
	expect_eq(count_of(fd), 3);
	expect_eq(count_of(second), 3);
}

CHECK(remove_on_exec_in_child, HEADER,
      "A child's exec removes its own copy of the event, whose count is kept, and not its parent's",
      .since = "5.13")
{
	int fd = open_event(EVENT(.inherit = 1, .remove_on_exec = 1));
	struct task *child;

	open_event(DUMMY(.inherit = 1));
	child = spawn(PROCESS);
	run_in(child, hit, 3);
	exec_in(child);
	take_turns(child, 1, 10);
	run_in(child, work_in_child, 20);
	expect_eq(count_of(fd), 8);
}

CHECK(remove_on_exec_leader, PRACTICE, "The sibling of a leader that exec removes counts on alone",
      .needs = DISPOSABLE, .since = "5.13",
      .bug = "perf/core: Detach event groups during remove_on_exec", .fixed_in = "6.12.96 7.3")
{
	struct task *child = spawn(PROCESS);
	int leader = open_event(DUMMY(.remove_on_exec = 1), .pid = child->pid);
	int sibling = open_event(EVENT(), .pid = child->pid, .group = leader);

	open_event(DUMMY(), .pid = child->pid);
	exec_in(child);
	expect_eq(counted(sibling, child, hit, 4), 4);
}

CHECK(exec_flags_conflict, PRACTICE, "attr.remove_on_exec with attr.enable_on_exec gives EINVAL")
{
	expect_error(try_open(DUMMY(.disabled = 1, .enable_on_exec = 1, .remove_on_exec = 1)),
		     EINVAL);
}

static void become_nobody(long user)
{
	if (TRY(syscall(SYS_setresuid, -1, user, -1)) < 0)
		skip("needs the right to change its user");
}

CHECK(privileged_exec_detaches, PRACTICE,
      "A task that may not be dumped after exec, as with a set-user-ID program, loses its events",
      .needs = ROOT)
{
	struct task *child = spawn(FORKED);
	int fd = open_event(EVENT(), .pid = child->pid);

	if (strcmp(text_of_file(AT_FDCWD, "/proc/sys/fs/suid_dumpable") ?: "1", "1") == 0)
		skip("needs fs.suid_dumpable other than 1");
	run_in(child, become_nobody, 65534);
	exec_in(child);
	expect_eq(counted(fd, child, hit, 4), 0);
}

#include "rig/signals.h"

#include "rig/clock.h"
#include "rig/source.h"

volatile struct traps traps;

static int poll_for(int fd, int milliseconds)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };
	int ready = poll(&entry, 1, milliseconds);

	granted(logged(ready, "poll(%d, %d ms, [revents %#x])", fd, milliseconds, entry.revents));
	return entry.revents;
}

int poll_now(int fd)
{
	return poll_for(fd, 0);
}

int poll_soon(int fd)
{
	return poll_for(fd, PATIENCE_MS);
}

/* Only a real-time signal is queued, and only with F_SETSIG does one say why it came. */
static sigset_t io_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	return set;
}

void ask_for_signals(int fd)
{
	struct f_owner_ex owner = { F_OWNER_TID, gettid() };
	sigset_t set = io_signals();

	sigprocmask(SIG_BLOCK, &set, NULL);
	MUST(fcntl(fd, F_SETOWN_EX, &owner));
	MUST(fcntl(fd, F_SETSIG, SIGRTMIN));
	MUST(fcntl(fd, F_SETFL, O_ASYNC));
}

int signal_within(int fd, int milliseconds)
{
	struct timespec limit = { milliseconds / 1000, milliseconds % 1000 * MS };
	sigset_t set = io_signals();
	siginfo_t signal = { 0 };
	int number = sigtimedwait(&set, &signal, &limit);

	if (logged(number, "sigtimedwait(%d ms, [si_code %d, si_fd %d])", milliseconds,
		   signal.si_code, signal.si_fd) < 0)
		return 0;
	expect_eq(signal.si_fd, fd);
	return signal.si_code;
}

int signal_now(int fd)
{
	return signal_within(fd, 0);
}

int signal_soon(int fd)
{
	return signal_within(fd, PATIENCE_MS);
}

static void on_trap(int number, siginfo_t *signal, void *interrupted)
{
	/* The C library may lack the names of the fields that follow si_addr. */
	struct {
		void *address;
		unsigned long data;
		uint32_t type, flags;
	} perf;

	(void)number, (void)interrupted;
	memcpy(&perf, (char *)signal + offsetof(siginfo_t, si_addr), sizeof(perf));
	traps = (struct traps){ traps.count + 1, gettid(),
				signal->si_code, (uintptr_t)perf.address,
				perf.data,	 perf.type,
				perf.flags };
}

void catch_traps(void)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_RESTART };

#ifdef __aarch64__
	/* The step over the instruction would end in the handler, so the trap would come for ever.
	 */
	if (kind & (BREAKPOINT | WATCHPOINT))
		skip("needs a CPU whose breakpoints can deliver signals, which Arm's cannot");
#endif
	MUST(sigaction(SIGTRAP, &action, NULL));
}

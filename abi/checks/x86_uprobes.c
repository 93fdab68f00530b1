/* uprobes on instructions that C cannot be made to emit. Other architectures lack these checks. */
#include "rig/rig.h"

#include <setjmp.h>

#ifdef __x86_64__

#define PLACED(function) EVENT(.probe_offset = file_offset_of(function))

__asm__(".text\n"
	"tail_caller: lea 1(%rdi), %rdi; jmp probed_function\n"
	"own_trap: int3; ret\n"
	"load: mov (%rdi), %rax; ret\n");
long tail_caller(long value);
void own_trap(void);
uintptr_t load(const void *address);

CHECK(return_after_tail_call, PRACTICE,
      "One return fires the probes of a function and of its tail call", .kinds = URETPROBE)
{
	int first = open_event(PLACED(tail_caller)), second = open_event(EVENT());

	for (int i = 0; i < 3; i++)
		expect_eq(tail_caller(i), i + 2);
	expect_eq(count_of(first), 3);
	expect_eq(count_of(second), 3);
}

CHECK(own_traps_pass, PRACTICE,
      "A program's own breakpoint instruction still traps, and takes no uprobe", .kinds = UPROBE)
{
	catch_traps();
	open_event(EVENT());
	own_trap();
	expect_eq(traps.count, 1);
	expect(try_open(PLACED(own_trap)) < 0);
}

static sigjmp_buf recovery;
static uintptr_t faulted_at;

static void recover(int number, siginfo_t *signal, void *interrupted)
{
	(void)number, (void)signal;
	faulted_at = ((ucontext_t *)interrupted)->uc_mcontext.gregs[REG_RIP];
	siglongjmp(recovery, 1);
}

CHECK(probed_instruction_faults, PRACTICE,
      "A probed instruction that faults does so at its own address", .kinds = UPROBE)
{
	struct sigaction action = { .sa_sigaction = recover, .sa_flags = SA_SIGINFO };
	int fd = open_event(PLACED(load));

	MUST(sigaction(SIGSEGV, &action, NULL));
	if (!sigsetjmp(recovery, 1))
		load(NULL);
	expect_eq(faulted_at, (uintptr_t)load);
	expect_eq(load(&faulted_at), faulted_at);
	expect_eq(count_of(fd), 2);
}

#endif

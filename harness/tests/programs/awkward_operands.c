/* Loops on one kind of operand, and prints the address that the timer source should find. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static __thread volatile long thread_local_count;
static char lines[128] __attribute__((aligned(64)));

static void thread_local_operand(void)
{
	for (int i = 0; i < 100000; i++)
		thread_local_count++;
}

static void straddling_operand(void)
{
	typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

	for (int i = 0; i < 100000; i++)
		++*(volatile unaligned_word *)(lines + 61);
}

static void (*generated)(char *counter);

static void generated_operand(void)
{
	generated(lines);
}

static void (*generate_code(void))(void)
{
#ifdef __x86_64__
	/* mov $0x10000,%eax; 1: incq (%rdi); dec %eax; jnz 1b; ret */
	static const uint8_t code[] = { 0xb8, 0,    0,	  1,	0,    0x48, 0xff,
					0x07, 0xff, 0xc8, 0x75, 0xf9, 0xc3 };
#else
	/* mov w1,#0x10000; 1: str x1,[x0]; subs w1,w1,#1; b.ne 1b; ret */
	static const uint32_t code[] = { 0x52a00021, 0xf9000001, 0x71000421, 0x54ffffc1,
					 0xd65f03c0 };
#endif
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return NULL;
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	generated = (void (*)(char *))page;
	printf("%p %d %p", (void *)lines, getpid(), (void *)page);
	return generated_operand;
}

int main(int argc, char **argv)
{
	void (*loop)(void) = NULL;

	if (argc == 2 && !strcmp(argv[1], "thread-local")) {
		printf("%p", (void *)&thread_local_count);
		loop = thread_local_operand;
	} else if (argc == 2 && !strcmp(argv[1], "straddling")) {
		printf("%p", (void *)lines);
		loop = straddling_operand;
	} else if (argc == 2 && !strcmp(argv[1], "generated")) {
		loop = generate_code();
	}
	while (loop && clock() < CLOCKS_PER_SEC / 12)
		loop();
	return !loop;
}

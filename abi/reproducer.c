#include "reproducer.h"

#include "rig/machine.h"

/* mk/abi.mk joins the files, each after a line "@PATH". */
__asm__(".pushsection .rodata\n"
	"embedded_sources: .incbin \"" SOURCES "\"\n"
	".byte 0\n"
	".popsection");
extern const char embedded_sources[] __attribute__((visibility("hidden")));

static bool begins(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *next_line(const char *line)
{
	return strchr(line, '\n') + 1;
}

/* Prints the file whose "@PATH" line is @line, without any check but @kept. */
static void print_file(const char *line, const char *kept)
{
	bool hidden = false, blank = false;
	char opening[128];

	snprintf(opening, sizeof(opening), "CHECK(%s,", kept);
	printf("\n/* ---- %.*s ---- */\n", (int)strcspn(line + 1, "\n"), line + 1);
	for (line = next_line(line); *line && *line != '@'; line = next_line(line)) {
		hidden |= begins(line, "CHECK(") && !begins(line, opening);
		if (!hidden && !begins(line, "#include \"") && !(blank && *line == '\n')) {
			fwrite(line, 1, next_line(line) - line, stdout);
			blank = *line == '\n';
		}
		hidden &= *line != '}';
	}
}

/* Those whose path begins with @prefix and ends with @suffix. */
static void print_files(const char *prefix, const char *suffix, const char *kept)
{
	for (const char *line = embedded_sources; *line; line = next_line(line)) {
		if (*line == '@' && begins(line + 1, prefix) &&
		    begins(next_line(line) - 1 - strlen(suffix), suffix))
			print_file(line, kept);
	}
}

void print_reproducer(const struct check *check, enum kind chosen)
{
	bool numa = is_of_placement(check);

	printf("/*\n"
	       " * %s/%s, from linesman. It exits 1 if the kernel breaks this promise:\n"
	       " *\n"
	       " *   %s\n"
	       " *\n"
	       " * Build and run:  cc reproducer.c && ./a.out\n"
	       " * The check is at CHECK(%s, ...). What follows it only makes and logs its calls.\n"
	       " * LINESMAN_DISPOSABLE=1 allows what could change or crash the machine.\n"
	       " */\n"
	       "#define _GNU_SOURCE 1\n",
	       numa ? "numa" : "abi", result_name(check, chosen), check->promise, check->name);
	print_files("include/", ".h", "");
	print_files("abi/rig/", ".h", "");
	print_files(numa ? "abi/numa/" : "abi/checks/", ".h", "");
	print_files(check->file, "", check->name);
	if (numa) {
		print_files("abi/numa/nodes.c", "", "");
		print_files("abi/numa/pages.c", "", "");
	}
	print_files("abi/rig/", ".c", "");
	printf("\nint main(int argc, char **argv)\n"
	       "{\n"
	       "\tenum verdict verdict;\n"
	       "\n"
	       "\trig_start(argc, argv);\n"
	       "\tverdict = run_check(all_checks, %#x /* %s */, 0);\n"
	       "\treturn verdict == PASSED ? 0 : verdict == SKIPPED ? 4 : 1;\n"
	       "}\n",
	       chosen, kind_name(chosen));
}

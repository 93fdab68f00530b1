/* The checks of the abi suite as one program, which `linesman check` runs once for each. */
#include "reproducer.h"
#include "rig/machine.h"

#include <fnmatch.h>
#include <getopt.h>

static const char usage[] =
	"Usage: abi [OPTIONS] [GLOB ...]\n"
	"\n"
	"Runs the checks of the perf_event interface that match, or all of them.\n"
	"\n"
	"  --numa          the checks of page placement instead\n"
	"  --first         stop at the first failure\n"
	"  --context NAME  only in this context; may be repeated\n"
	"  --list          print the checks as those of a suite, and run nothing\n"
	"  --reproducer    print the first that matches as a C program\n"
	"\n"
	"LINESMAN_DISPOSABLE=1 allows the checks that could change or crash the machine.\n"
	"The exit status is 1 if a check failed, 2 for bad usage and 4 if all skipped.\n";

enum action {
	RUN,
	LIST,
	REPRODUCE
};

struct options {
	enum action action;
	bool first;
	bool numa;
	unsigned int contexts;
	char **globs; /* ends with NULL */
};

static unsigned int context_by_name(const char *name)
{
	for (unsigned int which = 1; which & EVERYWHERE; which <<= 1) {
		if (strcmp(context_name(which), name) == 0)
			return which;
	}
	fprintf(stderr, "abi: there is no context '%s'; there are", name);
	for (unsigned int which = 1; which & EVERYWHERE; which <<= 1)
		fprintf(stderr, " %s", context_name(which));
	fputc('\n', stderr);
	exit(2);
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "first", no_argument, NULL, 'f' },
		{ "context", required_argument, NULL, 'c' },
		{ "list", no_argument, NULL, 'l' },
		{ "reproducer", no_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{ "numa", no_argument, NULL, 'n' },
		{ 0 },
	};
	struct options options = { .action = RUN };

	for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
		if (letter == 'h' || letter == '?') {
			fputs(usage, letter == 'h' ? stdout : stderr);
			exit(letter == 'h' ? 0 : 2);
		}
		if (letter == 'f')
			options.first = true;
		else if (letter == 'n')
			options.numa = true;
		else if (letter == 'c')
			options.contexts |= context_by_name(optarg);
		else
			options.action = letter == 'l' ? LIST : REPRODUCE;
	}
	options.globs = argv + optind;
	return options;
}

/* The name of a check stands for each of its kinds. */
static bool matches(const char *glob, const struct check *check, enum kind chosen)
{
	const char *name = result_name(check, chosen);

	return fnmatch(glob, name, 0) == 0 ||
	       (strlen(glob) == strcspn(name, ".") && strncmp(glob, name, strlen(glob)) == 0);
}

static bool is_wanted(char *const *globs, const struct check *check, enum kind chosen)
{
	for (size_t i = 0; globs[i]; i++) {
		if (matches(globs[i], check, chosen))
			return true;
	}
	return !globs[0];
}

static void refuse_idle_glob(const char *glob, bool numa)
{
	for (const struct check *check = all_checks; check; check = check->next) {
		for (unsigned int left = check->kinds ?: FAULTS; left; left &= left - 1) {
			if (is_of_placement(check) == numa && matches(glob, check, left & -left))
				return;
		}
	}
	fprintf(stderr, "abi: '%s' matches no check; see --list\n", glob);
	exit(2);
}

/* The needs are those that the harness can judge as we do, for its summary and for --require. */
static void list_check(const struct check *check, enum kind chosen)
{
	bool traced = (check->needs & TRACEFS) || chosen == TRACEPOINT;
	bool root = traced || (check->needs & (ROOT | CGROUPS | DISPOSABLE)) || (chosen & PROBES);

	printf("- name: %s\n", result_name(check, chosen));
	printf("  description: \"%s (%s)\"\n", check->promise, authority_name(check->authority));
	printf("  needs: [%s%s%s%s]\n", check->needs & TWO_NODES ? "memory-nodes >= 2, " : "",
	       check->needs & DISPOSABLE ? "disposable, " : "",
	       check->needs & TWO_CPUS ? "cpus >= 2, " : "", root ? "root" : "");
	/* On a disposable machine, any check may change a sysctl or watch a whole CPU. */
	printf("  parallel: %s\n", root || is_disposable() ? "false" : "true");
	printf("  with: {check: %s}\n", result_name(check, chosen));
}

int main(int argc, char **argv)
{
	size_t verdicts[SKIPPED + 1] = { 0 };
	struct options options;

	rig_start(argc, argv);
	options = parse_options(argc, argv);
	for (size_t i = 0; options.globs[i]; i++)
		refuse_idle_glob(options.globs[i], options.numa);
	for (const struct check *check = all_checks; check; check = check->next) {
		for (unsigned int left = check->kinds ?: FAULTS; left; left &= left - 1) {
			enum kind chosen = left & -left;

			if (is_of_placement(check) != options.numa ||
			    !is_wanted(options.globs, check, chosen))
				continue;
			if (options.action == REPRODUCE) {
				print_reproducer(check, chosen);
				return 0;
			}
			if (options.action == LIST)
				list_check(check, chosen);
			else
				verdicts[run_check(check, chosen, options.contexts)]++;
			if (options.first && verdicts[FAILED])
				return 1;
		}
	}
	if (verdicts[FAILED])
		return 1;
	return verdicts[SKIPPED] && !verdicts[PASSED] && !verdicts[KNOWN_FAILURE] ? 4 : 0;
}

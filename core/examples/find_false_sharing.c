/*
 * Runs a command and prints its false sharing: find_false_sharing ./server --bench
 * Exits 0 if there is none, 1 if there is some, and 2 if it cannot tell.
 */
#include <linesman/c2c_recorder.h>

#include <stdio.h>

static void print_finding(const struct lm_c2c_finding *finding)
{
	const struct lm_c2c_line *line = finding->lines[0];

	printf("false sharing on %s, %.0f%% of the contention\n",
	       line->object ? line->object : "a line", 100 * finding->share);
	for (size_t i = 0; i < line->access_count; i++) {
		const struct lm_c2c_access *access = line->accesses[i];

		printf("  +%u %s, %s at %s\n", access->offset, access->field ? access->field : "?",
		       access->writes ? "written" : "read",
		       access->code->source ? access->code->source : "?");
	}
}

static int print_findings(const struct lm_c2c *c2c, int command_status)
{
	const struct lm_c2c_verdict *verdict = lm_c2c_verdict(c2c);
	const char *doubt = command_status ? "the command failed" : verdict->reason;

	for (size_t rank = 0; lm_c2c_finding(c2c, rank); rank++)
		if (lm_c2c_shares_falsely(lm_c2c_finding(c2c, rank)->lines[0]))
			print_finding(lm_c2c_finding(c2c, rank));
	if (verdict->false_sharing_lines)
		return 1;
	printf("%s%s\n", doubt ? "cannot tell: " : "no false sharing", doubt ? doubt : "");
	return doubt ? 2 : 0;
}

int main(int argc, char **argv)
{
	LM_OPTIONS(lm_target_options, command, .command = argv + 1);
	struct lm_c2c_recorder *recorder = NULL;
	struct lm_context *context = NULL;
	struct lm_target *target = NULL;
	struct lm_c2c *c2c = NULL;
	struct lm_error err = { .message = "usage: find_false_sharing COMMAND [ARGUMENT...]" };
	int status = 2;

	if (argc < 2 || lm_context_new(NULL, &context, &err) ||
	    lm_target_open(context, &command, &target, &err) ||
	    lm_c2c_recorder_new(context, target, NULL, &recorder, &err) ||
	    lm_c2c_recorder_run(recorder, &err) || lm_c2c_recorder_read(recorder, NULL, &c2c, &err))
		fprintf(stderr, "%s\n", err.message);
	else
		status = print_findings(c2c, lm_target_status(target));
	lm_c2c_free(c2c);
	lm_c2c_recorder_free(recorder);
	lm_target_free(target);
	lm_context_free(context);
	return status;
}

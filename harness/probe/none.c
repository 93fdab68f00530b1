/* Probe `none`: the check stands on the workload's ground truth and the machine's capabilities. */
#include "probe/probe.h"

static int measure(struct measurement *measurement, struct lm_error *err)
{
	return measurement->argv ? record_command(measurement->recorder, NULL, err) : 0;
}

static int evaluate(struct evaluation *evaluation, struct lm_error *err)
{
	(void)evaluation, (void)err;
	return 0;
}

static const struct probe none_probe = {
	.name = "none",
	.summary = "runs the workload unobserved, for checks on truth.* and machine.* alone",
	.command = COMMAND_OPTIONAL,
	.evidence = EVIDENCE_TIMING,
	.measure = measure,
	.evaluate = evaluate,
};
REGISTER(probe, none_probe);

/* `linesman doctor`: what this machine offers, why the rest is missing, and what to do. */
#include "base/escape.h"
#include "base/memory.h"
#include "check/run/needs.h"
#include "cli/command.h"
#include "input/json_fields.h"
#include "machine/description.h"
#include "machine/kernel_log.h"
#include "output/quantity.h"

#include <string.h>

#define NAME_WIDTH 20
#define VALUE_WIDTH 5

DEFINE_AUTO(lm_capabilities);

struct settings {
	bool json;
};

static void print_remedy(const char *remedy)
{
	if (!remedy[0])
		return;
	printf("%*s-> ", NAME_WIDTH + VALUE_WIDTH, "");
	put_text(stdout, remedy);
	fputc('\n', stdout);
}

static void print_field(const char *label, const char *text)
{
	printf("%-*s", NAME_WIDTH, label);
	put_text(stdout, text);
	fputc('\n', stdout);
}

static void print_machine(const json_t *report)
{
	const json_t *machine = json_object_get(report, "machine");
	AUTOFREE char *cpu = xasprintf("%s (%s)", string_at(machine, "cpu"),
				       json_string_value(json_object_get(machine, "cpu_id"))
					       ?: string_at(machine, "architecture"));

	if (string_is(report, "origin", "staged"))
		puts("This describes a staged PMU on an emulated CPU, not a machine.");
	else if (!string_is(report, "origin", "live"))
		puts("This describes a fixture of /proc or /sys, not a machine.");
	print_field("CPU", cpu);
	if (string_at(machine, "microcode")[0])
		print_field("microcode", string_at(machine, "microcode"));
	print_field("kernel", string_at(machine, "kernel"));
	print_field("perf_event_paranoid",
		    format_quantity(number_at(machine, "paranoid"), "number").text);
	print_field("kernel log", json_is_true(json_object_get(report, "kernel_log"))
					  ? "watched for warnings during checks"
					  : "not watched: this user cannot read /dev/kmsg");
}

/* A remedy stands once, under the last of the neighbours that share it. */
static void print_capabilities(json_t *capabilities)
{
	const char *name, *owed = "";
	json_t *capability;

	json_object_foreach(capabilities, name, capability) {
		bool available = json_is_true(json_object_get(capability, "available"));
		const char *remedy = available ? "" : string_at(capability, "remedy");

		if (strcmp(owed, remedy) != 0)
			print_remedy(owed);
		owed = remedy;
		printf("%-*s", NAME_WIDTH, name);
		if (lm_capability_kind_find(name)->counted)
			printf("%-*.0f", VALUE_WIDTH, number_at(capability, "value"));
		else
			printf("%-*s", VALUE_WIDTH, available ? "yes" : "no");
		put_text(stdout, string_at(capability, "detail"));
		fputc('\n', stdout);
	}
	print_remedy(owed);
}

static int run_doctor(struct lm_context *context, const void *given,
		      const struct word_list *operands)
{
	const struct settings *settings = given;
	AUTOCLOSE int log = kernel_log_open(context);
	AUTO(lm_capabilities) *capabilities = NULL;
	json_auto_t *report = NULL;
	struct lm_error err;

	(void)operands;
	if (lm_capabilities_open(context, NULL, &capabilities, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	capabilities_probe_all(capabilities);
	report =
		json_pack("{s:s, s:i, s:s, s:s, s:o, s:b, s:o}", "format", "linesman-doctor",
			  "version", 1, "linesman", lm_version(), "origin", machine_origin(context),
			  "machine", machine_describe(context), "kernel_log", log >= 0,
			  "capabilities", capabilities_to_json(capabilities));
	if (settings->json) {
		put_json(stdout, report);
	} else {
		print_machine(report);
		fputc('\n', stdout);
		print_capabilities(json_object_get(report, "capabilities"));
	}
	return EXIT_FINE;
}

static const struct command_option options[] = {
	OPTION(0, "json", NULL, FLAG, json, "print JSON"),
	{ 0 },
};

static const struct command doctor_command = {
	.name = "doctor",
	.summary = "list what this machine can measure, and why not the rest",
	.usage = "[--json]",
	.description =
		"Lists each capability that the machine advertises and permits, and for one that "
		"is\n"
		"missing, the cause and the remedy. The names are those of `needs` in a suite and\n"
		"of `check --require`. Whether a capability really works is for `check` to say.",
	.examples = "linesman doctor\n"
		    "linesman doctor --json",
	.options = options,
	.settings_size = sizeof(struct settings),
	.run = run_doctor,
};
REGISTER(command, doctor_command);

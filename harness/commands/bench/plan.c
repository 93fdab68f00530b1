#include "commands/bench/plan.h"

#include "base/resources.h"
#include "commands/bench/discretion.h"
#include "commands/bench/placeholders.h"
#include "input/words.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define WARM_GROUP "start-up-warm"
#define COLD_GROUP "start-up-cold"
#define GOAL_GROUP "goal"

/* The one mode of the profilers that are given as templates. */
static const struct recipe template_mode = {
	.name = "custom",
	.description =
		"runs the templates given with --profiler, and any perf or linesman beside them",
	.start_up = true,
};

static const struct recipe_run no_profiler = { .variant = "" };

struct planner {
	struct plan *plan;
	const struct workbench *bench;
	const struct word_list *filters;
	bool *used; /* for each filter */
};

int plan_add_workload(struct plan *plan, char *argument, struct lm_error *err)
{
	struct catalogue *catalogue = plan->catalogue;
	const char *command = split_named(argument, "--workload takes NAME=COMMAND", err);
	struct bench_workload *workload;
	bool taken;

	if (!command)
		return -EINVAL;
	taken = strcmp(argument, WARM_GROUP) == 0 || strcmp(argument, COLD_GROUP) == 0 ||
		strcmp(argument, GOAL_GROUP) == 0;
	for (size_t i = 0; i < catalogue->workload_count; i++)
		taken |= strcmp(catalogue->workloads[i].name, argument) == 0;
	if (taken)
		return LM_FAIL(err, -EINVAL, "--workload %s: that name is taken", argument);
	workload = APPEND(catalogue->workloads, catalogue->workload_count);
	workload->name = argument;
	if (split_words(command, ".", &workload->command, err))
		return -EINVAL;
	workload->description = workload->shown = discreet_command(workload->command);
	return 0;
}

int plan_choose_peer_mode(struct plan *plan, const char *name, struct lm_error *err)
{
	for (size_t i = 0; i < plan->catalogue->recipe_count; i++) {
		const struct recipe *recipe = &plan->catalogue->recipes[i];

		if (!recipe->goal_count && strcmp(recipe->name, name ?: DEFAULT_PEER_MODE) == 0)
			plan->peer_mode = recipe;
	}
	if (name && !plan->peer_mode)
		return LM_FAIL(err, -ENOENT, "--peer-mode %s is no mode; --list shows the cases",
			       name);
	return 0;
}

static const struct recipe *recipe_for(const struct plan *plan, const struct bench_case *bench_case,
				       const struct profiler *profiler)
{
	if (bench_case->recipe == &template_mode && profiler && profiler->tool && plan->peer_mode)
		return plan->peer_mode;
	return bench_case->recipe;
}

static char **fill_located(const struct workbench *bench, char **words, char *const *template,
			   char *const *workload)
{
	AUTOFREE char *workloads = workload_path("");
	AUTOFREE char *scratch = xasprintf("%s/", bench->scratch);

	fill_words(&words, template,
		   &(struct placeholders){ workload, bench->out, workloads, scratch });
	return words;
}

char **locate_command(const struct workbench *bench, char *const *command)
{
	return fill_located(bench, NULL, command, NULL);
}

/* The workload as it is run, and as it is shown. */
struct subject {
	char **command;
	char **shown;
};

static void free_subject(struct subject *subject)
{
	words_free(subject->command);
	words_free(subject->shown);
}

static void add_contender(const struct planner *planner, struct bench_case *bench_case,
			  const struct profiler *profiler, const struct recipe_run *run,
			  const struct subject *subject)
{
	struct contender *contender = APPEND(bench_case->contenders, bench_case->contender_count);
	char *const *template = profiler ? run->arguments : (char *[]){ "{cmd}", NULL };
	AUTOWORDS char **shown = NULL;
	char **command = NULL;

	if (profiler && profiler->tool) {
		words_add(&command, profiler->program);
		words_add(&shown, profiler->tool->name);
	}
	fill_words(&shown, template, &(struct placeholders){ subject->shown, "OUT", "", "" });
	*contender = (struct contender){
		.name = run_label(profiler ? profiler->name : BARE, run),
		.profiler = profiler,
		.recipe = recipe_for(planner->plan, bench_case, profiler),
		.run = run,
		.command = fill_located(planner->bench, command, template, subject->command),
		.shown = discreet_command(shown),
	};
}

/* The @index-th way in which @profiler follows @recipe, or NULL. */
static const struct recipe_run *run_of(const struct recipe *recipe, const struct profiler *profiler,
				       size_t index)
{
	if (!profiler->tool)
		return recipe == &template_mode && index == 0 ? &profiler->template : NULL;
	for (size_t i = 0; i < recipe->run_count; i++)
		if (strcmp(recipe->runs[i].tool, profiler->tool->name) == 0 && index-- == 0)
			return &recipe->runs[i];
	return NULL;
}

static bool is_wanted(const struct planner *planner, const struct bench_case *bench_case)
{
	const struct profilers *profilers = &planner->plan->profilers;
	const char *names[] = { bench_case->name, bench_case->group, bench_case->recipe->name };
	bool wanted = planner->filters->count == 0;
	bool possible = false;

	for (size_t i = 0; i < profilers->count; i++)
		possible |= run_of(bench_case->recipe, &profilers->items[i], 0) &&
			    (bench_case->kind != CASE_GOAL || has_goals(&profilers->items[i]));
	for (size_t i = 0; possible && i < planner->filters->count; i++)
		for (size_t j = 0; j < ARRAY_SIZE(names); j++)
			if (fnmatch(planner->filters->words[i], names[j], 0) == 0)
				wanted = planner->used[i] = true;
	return possible && wanted;
}

static void add_case(const struct planner *planner, struct bench_case bench_case,
		     const struct bench_workload *workload)
{
	__attribute__((cleanup(free_subject))) struct subject subject = { 0 };
	AUTOFREE char *stopwatch = workload_path("stopwatch");
	struct plan *plan = planner->plan;

	bench_case.name = xasprintf("%s/%s", bench_case.group, bench_case.recipe->name);
	if (!is_wanted(planner, &bench_case)) {
		free(bench_case.name);
		return;
	}
	/* A tool that we do not know may not follow the stopwatch's child. */
	if (bench_case.kind == CASE_OVERHEAD && !workload->bundled &&
	    bench_case.recipe != &template_mode)
		words_add(&subject.command, stopwatch);
	bench_case.clocked = workload->bundled || subject.command;
	subject.command = fill_located(planner->bench, subject.command, workload->command, NULL);
	fill_words(&subject.shown, workload->command,
		   &(struct placeholders){ NULL, "OUT", "", "" });

	if (subject.command)
		add_contender(planner, &bench_case, NULL, &no_profiler, &subject);
	for (size_t i = 0; i < plan->profilers.count; i++) {
		const struct profiler *profiler = &plan->profilers.items[i];
		const struct recipe *recipe = recipe_for(plan, &bench_case, profiler);
		const struct recipe_run *run;

		for (size_t j = 0; (run = run_of(recipe, profiler, j)); j++)
			add_contender(planner, &bench_case, profiler, run, &subject);
	}
	*APPEND(plan->cases, plan->case_count) = bench_case;
}

static void add_modes(const struct planner *planner, enum case_kind kind,
		      const struct bench_workload *workload)
{
	const struct catalogue *catalogue = planner->plan->catalogue;

	for (size_t i = 0; i <= catalogue->recipe_count; i++) {
		const struct recipe *recipe =
			i < catalogue->recipe_count ? &catalogue->recipes[i] : &template_mode;

		if (!recipe->goal_count && (kind == CASE_OVERHEAD || recipe->start_up))
			add_case(planner,
				 (struct bench_case){ .group = workload->name,
						      .description = workload->description,
						      .kind = kind,
						      .recipe = recipe },
				 workload);
	}
}

static void add_goals(const struct planner *planner)
{
	const struct catalogue *catalogue = planner->plan->catalogue;

	for (size_t i = 0; i < catalogue->recipe_count; i++) {
		const struct recipe *recipe = &catalogue->recipes[i];

		if (recipe->goal_count)
			add_case(planner,
				 (struct bench_case){ .group = GOAL_GROUP,
						      .description = recipe->description,
						      .kind = CASE_GOAL,
						      .recipe = recipe },
				 &(struct bench_workload){ .command = recipe->workload,
							   .bundled = recipe->workload });
	}
}

static bool is_utf8(const char *text)
{
	uint32_t code_point;
	size_t used;

	for (size_t left = strlen(text); left; left -= used, text += used) {
		used = lm_utf8_decode(text, left, &code_point);
		if (!used)
			return false;
	}
	return true;
}

static int check_commands(const struct bench_case *bench_case, struct lm_error *err)
{
	for (size_t i = 0; i < bench_case->contender_count; i++)
		for (char **word = bench_case->contenders[i].command; *word; word++)
			if (!is_utf8(*word))
				return LM_FAIL(err, -EILSEQ,
					       "%s: hyperfine takes only UTF-8, and '%s' is not; "
					       "put the command in a script",
					       bench_case->name, *word);
	return 0;
}

static int check_unique(const struct plan *plan, size_t index, struct lm_error *err)
{
	for (size_t i = 0; i < index; i++)
		if (strcmp(plan->cases[i].name, plan->cases[index].name) == 0)
			return LM_FAIL(err, -EINVAL, "two cases are named %s", plan->cases[i].name);
	return 0;
}

int plan_cases(struct plan *plan, const struct workbench *bench, const struct word_list *filters,
	       struct lm_error *err)
{
	static char *nothing[] = { "true", NULL };
	static const struct bench_workload warm = {
		.name = WARM_GROUP,
		.description = "a program that does nothing, back to back",
		.command = nothing,
	};
	static const struct bench_workload cold = {
		.name = COLD_GROUP,
		.description = "a program that does nothing, after a second's idle",
		.command = nothing,
	};
	AUTOFREE bool *used = xcalloc(filters->count, sizeof(*used));
	struct planner planner = { plan, bench, filters, used };

	for (size_t i = 0; i < plan->catalogue->workload_count; i++)
		add_modes(&planner, CASE_OVERHEAD, &plan->catalogue->workloads[i]);
	add_modes(&planner, CASE_WARM_START, &warm);
	add_modes(&planner, CASE_COLD_START, &cold);
	add_goals(&planner);
	for (size_t i = 0; i < filters->count; i++)
		if (!used[i])
			return LM_FAIL(err, -ENOENT,
				       "--filter '%s' matches no case of these profilers; --list "
				       "shows the cases",
				       filters->words[i]);
	for (size_t i = 0; i < plan->case_count; i++)
		if (check_unique(plan, i, err) || check_commands(&plan->cases[i], err))
			return -EINVAL;
	return 0;
}

const struct contender *bare_run(const struct bench_case *bench_case)
{
	const struct contender *first = bench_case->contenders;

	return !first->profiler && first->status == CONTENDER_OK ? first : NULL;
}

static void free_contender(struct contender *contender)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		free(contender->runs[measure].values);
	words_free(contender->command);
	free(contender->name);
	free(contender->shown);
	free(contender->reason);
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->case_count; i++) {
		for (size_t j = 0; j < plan->cases[i].contender_count; j++)
			free_contender(&plan->cases[i].contenders[j]);
		free(plan->cases[i].contenders);
		free(plan->cases[i].name);
	}
	free(plan->cases);
	profilers_free(&plan->profilers);
	catalogue_free(plan->catalogue);
}

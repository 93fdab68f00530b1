/* The bash completion: tables of what may follow each word, and a function that reads them. */
#include "base/memory.h"
#include "cli/help.h"
#include "cli/manual.h"

#include <string.h>

static const char logic[] =
	"\n"
	"_linesman() {\n"
	"\tlocal word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
	"\tlocal command=${COMP_WORDS[1]} words=\n"
	"\t((COMP_CWORD > 2)) && [[ ${_linesman_options[$command ${COMP_WORDS[2]}]-} ]] &&\n"
	"\t\tcommand+=\" ${COMP_WORDS[2]}\"\n"
	"\tif [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *\" -- \"* ]]; then\n"
	"\t\t[[ $previous == -- ]] && mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
	"\t\treturn 0\n"
	"\telif ((COMP_CWORD == 1)); then\n"
	"\t\twords=\"--help --version ${_linesman_next[linesman]}\"\n"
	"\telif [[ $word == -* ]]; then\n"
	"\t\twords=${_linesman_options[$command]-}\n"
	"\telif ((COMP_CWORD == 2)); then\n"
	"\t\twords=${_linesman_next[$command]-}\n"
	"\telse\n"
	"\t\twords=${_linesman_next[$command $previous]-}\n"
	"\tfi\n"
	"\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\" | sort -u)\n"
	"}\n"
	"complete -o default -F _linesman linesman\n";

static void print_choices(FILE *out, const struct command *command,
			  const struct command_option *option)
{
	AUTOFREE char *choices = xstrdup(option->value);

	for (char *bar; (bar = strchr(choices, '|'));)
		*bar = ' ';
	if (option->name)
		fprintf(out, "_linesman_next['%s --%s']='%s'\n", command->name, option->name,
			choices);
	if (option->letter)
		fprintf(out, "_linesman_next['%s -%c']='%s'\n", command->name, option->letter,
			choices);
}

static void print_command(FILE *out, const struct command *command)
{
	int first = (int)strcspn(command->name, " ");
	const struct command_option *option;

	fprintf(out, "_linesman_next[linesman]+=' %.*s'\n", first, command->name);
	if (command->name[first])
		fprintf(out, "_linesman_next[%.*s]+='%s'\n", first, command->name,
			command->name + first);
	fprintf(out, "_linesman_options['%s']='--help", command->name);
	for (option = command->options; option && option->kind; option++) {
		if (option->name)
			fprintf(out, " --%s", option->name);
		else
			fprintf(out, " -%c", option->letter);
	}
	fputs("'\n", out);
	for (option = command->options; option && option->kind; option++)
		if (option->kind == OPTION_CHOICE)
			print_choices(out, command, option);
}

void print_bash_completion(FILE *out)
{
	AUTOFREE const struct command **commands = commands_by_name();

	fputs("# Made by 'linesman help --bash'.\n"
	      "declare -gA _linesman_options=() _linesman_next=()\n",
	      out);
	for (const struct command **command = commands; *command; command++)
		print_command(out, *command);
	fputs(logic, out);
}

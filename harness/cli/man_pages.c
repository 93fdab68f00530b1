#include "base/memory.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "output/file.h"

#include <string.h>

/* A blank line starts a paragraph. Nothing in @text is taken for a request or an escape. */
static void put_roff(FILE *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		bool starts_line = at == text || at[-1] == '\n';

		if (starts_line && *at == '\n')
			fputs(".PP", out);
		else if (starts_line && (*at == '.' || *at == '\''))
			fputs("\\&", out);
		if (*at == '\\')
			fputs("\\e", out);
		else if (*at == '-')
			fputs("\\-", out);
		else if (*at == '\'')
			fputs("\\(aq", out);
		else
			fputc(*at, out);
	}
	if (!*text || text[strlen(text) - 1] != '\n')
		fputc('\n', out);
}

static char *page_name(const struct command *command)
{
	char *name = xasprintf("linesman-%s", command->name);

	for (char *space; (space = strchr(name, ' '));)
		*space = '-';
	return name;
}

static void put_heading(FILE *out, const char *name, const char *summary, const char *usage)
{
	AUTOFREE char *line = xasprintf("%s - %s", name, summary);

	fprintf(out, ".TH %s 1 \"\" \"linesman %s\" \"User Commands\"\n.SH NAME\n", name,
		lm_version());
	put_roff(out, line);
	fputs(".SH SYNOPSIS\n.B linesman\n", out);
	put_roff(out, usage);
}

static void put_command_page(FILE *out, const char *name, const struct command *command)
{
	AUTOFREE char *usage = xasprintf("%s %s", command->name, command->usage);

	put_heading(out, name, command->summary, usage);
	fputs(".SH DESCRIPTION\n", out);
	put_roff(out, command->description);
	if (command->options)
		fputs(".SH OPTIONS\n", out);
	for (const struct command_option *option = command->options; option && option->kind;
	     option++) {
		AUTOFREE char *synopsis = option_synopsis(option);

		fputs(".TP\n.B\n", out);
		put_roff(out, synopsis);
		put_roff(out, option->help);
	}
	fputs(".SH EXAMPLES\n.nf\n", out);
	put_roff(out, command->examples);
	fputs(".fi\n.SH SEE ALSO\n.BR linesman (1)\n", out);
}

static void put_overview_page(FILE *out)
{
	AUTOFREE const struct command **commands = commands_by_name();

	put_heading(out, "linesman", "check performance monitoring, and find contended cache lines",
		    "COMMAND [OPTIONS]");
	fputs(".SH COMMANDS\n", out);
	for (const struct command **command = commands; *command; command++) {
		AUTOFREE char *name = page_name(*command);

		fprintf(out, ".TP\n.BR %s (1)\n", name);
		put_roff(out, (*command)->summary);
	}
	fputs(".SH EXIT STATUS\n"
	      ".TP\n0\nFine.\n"
	      ".TP\n1\nA check failed, or a regression was found.\n"
	      ".TP\n2\nBad usage or bad input.\n"
	      ".TP\n3\nCould not measure.\n"
	      ".PP\nA command that runs a program of yours passes its status on.\n"
	      ".SH SEE ALSO\nThe manual in share/doc/linesman, under the same prefix as the "
	      "program.\n",
	      out);
}

/* Without a @command, the overview. */
static int write_page(const char *folder, const struct command *command, struct lm_error *err)
{
	AUTOFREE char *name = command ? page_name(command) : xstrdup("linesman");
	AUTOFREE char *path = xasprintf("%s/%s.1", folder, name);
	AUTO(lm_output) *file = NULL;
	LM_OPTIONS(lm_output_options, options, .kind = "a manual page of linesman",
		   .signature = "^[.]TH linesman");
	int ret = lm_output_open(path, &options, &file, err);

	if (ret)
		return ret;
	if (command)
		put_command_page(lm_output_stream(file), name, command);
	else
		put_overview_page(lm_output_stream(file));
	return lm_output_commit(file, err);
}

int write_man_pages(const char *folder, struct lm_error *err)
{
	int ret = make_folders(folder, err) ?: write_page(folder, NULL, err);

	REGISTRY_FOREACH(command, command)
		ret = ret ?: write_page(folder, command, err);
	return ret;
}

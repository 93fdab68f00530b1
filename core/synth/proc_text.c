#include "synth/proc_text.h"

#include "language.h"
#include "machine/status.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int lm_each_line_of(int fd, int (*visit)(void *user, char *line), void *user)
{
	AUTOFREE char *line = NULL;
	FILE *file = fdopen(fd, "r");
	size_t capacity = 0;
	char buffer[16384];
	ssize_t length;
	int ret = 0;

	if (!file) {
		close(fd);
		return -ENOMEM;
	}
	/* stdio would read /proc 1,024 bytes at a time, and each read seeks the place again. */
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (!ret && (length = getline(&line, &capacity, file)) > 0) {
		if (line[length - 1] == '\n')
			line[length - 1] = '\0';
		ret = visit(user, line);
	}
	if (!ret && !feof(file))
		ret = errno ? -errno : -EIO;
	fclose(file);
	return ret;
}

int lm_each_line(const char *path, int (*visit)(void *user, char *line), void *user)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -errno : lm_each_line_of(fd, visit, user);
}

/* As struct lm_cursor, for text: @failed stays set, so a parser checks once. */
struct scanner {
	const char *at;
	bool failed;
};

static unsigned int digit_value(char character)
{
	if (character >= '0' && character <= '9')
		return character - '0';
	return character >= 'a' && character <= 'f' ? character - 'a' + 10 : 16;
}

static uint64_t scan_number(struct scanner *scanner, unsigned int base)
{
	const char *start = scanner->at;
	uint64_t value = 0;

	for (unsigned int digit; (digit = digit_value(*scanner->at)) < base; scanner->at++)
		scanner->failed |= __builtin_mul_overflow(value, base, &value) ||
				   __builtin_add_overflow(value, digit, &value);
	scanner->failed |= scanner->at == start;
	return value;
}

static char scan_character(struct scanner *scanner)
{
	if (*scanner->at)
		return *scanner->at++;
	scanner->failed = true;
	return '\0';
}

static void scan_literal(struct scanner *scanner, const char *text)
{
	while (*text)
		scanner->failed |= scan_character(scanner) != *text++;
}

static void skip_blanks(struct scanner *scanner)
{
	while (*scanner->at == ' ' || *scanner->at == '\t')
		scanner->at++;
}

bool lm_parse_maps_line(const char *line, struct lm_mmap_record *mapping)
{
	struct scanner scanner = { .at = line };
	uint64_t end;

	*mapping = (struct lm_mmap_record){ .start = scan_number(&scanner, 16) };
	scan_literal(&scanner, "-");
	end = scan_number(&scanner, 16);
	scan_literal(&scanner, " ");
	mapping->length = end - mapping->start;
	mapping->protection |= scan_character(&scanner) == 'r' ? PROT_READ : 0;
	mapping->protection |= scan_character(&scanner) == 'w' ? PROT_WRITE : 0;
	mapping->protection |= scan_character(&scanner) == 'x' ? PROT_EXEC : 0;
	mapping->flags = scan_character(&scanner) == 's' ? MAP_SHARED : MAP_PRIVATE;
	scan_literal(&scanner, " ");
	mapping->file_offset = scan_number(&scanner, 16);
	scan_literal(&scanner, " ");
	mapping->major = scan_number(&scanner, 16);
	scan_literal(&scanner, ":");
	mapping->minor = scan_number(&scanner, 16);
	scan_literal(&scanner, " ");
	mapping->inode = scan_number(&scanner, 10);
	skip_blanks(&scanner);
	mapping->path = scanner.at;
	return !scanner.failed && end > mapping->start;
}

static bool find_status_number(const char *text, const char *label, uint64_t *value)
{
	struct scanner scanner = { .at = lm_status_find(text, label) };

	if (!scanner.at)
		return false;
	*value = scan_number(&scanner, 10);
	return !scanner.failed;
}

/* It is the first line, and may start with blanks. */
static struct lm_bytes find_plain_name(const char *text)
{
	size_t length;

	if (!starts_with(text, "Name:\t"))
		return (struct lm_bytes){};
	text += strlen("Name:\t");
	length = strcspn(text, "\\\n");
	return (struct lm_bytes){ text[length] == '\n' ? text : NULL, length };
}

bool lm_parse_status(const char *text, struct lm_task_status *status)
{
	uint64_t pid, parent, size;

	if (!find_status_number(text, "Tgid", &pid) || pid > INT32_MAX ||
	    !find_status_number(text, "PPid", &parent) || parent > INT32_MAX)
		return false;
	*status = (struct lm_task_status){
		.name = find_plain_name(text),
		.pid = (pid_t)pid,
		.parent = (pid_t)parent,
		.has_memory = find_status_number(text, "VmSize", &size),
	};
	/* A long list of groups can push this out of what was read. */
	if (!find_status_number(text, "Threads", &status->thread_count)) {
		status->thread_count = UINT64_MAX;
		status->has_memory = true;
	}
	return true;
}

bool lm_parse_kallsyms_line(char *line, struct lm_kallsyms_line *symbol)
{
	struct scanner scanner = { .at = line };
	char *name, *rest;

	*symbol = (struct lm_kallsyms_line){ .address = scan_number(&scanner, 16) };
	scan_literal(&scanner, " ");
	symbol->type = scan_character(&scanner);
	scan_literal(&scanner, " ");
	if (scanner.failed)
		return false;
	symbol->name = name = line + (scanner.at - line);
	rest = name + strcspn(name, " \t\r");
	if (*rest) {
		*rest++ = '\0';
		rest = strchr(rest, '[');
	}
	if (rest && *rest) {
		symbol->module = ++rest;
		rest[strcspn(rest, "]")] = '\0';
	}
	return *name;
}

/* NAME SIZE USERS DEPENDENTS STATE 0xADDRESS, and perhaps its taints. */
bool lm_parse_modules_line(char *line, struct lm_modules_line *module)
{
	char *name_end = strchr(line, ' ');
	struct scanner scanner;

	if (!name_end || name_end == line)
		return false;
	*name_end = '\0';
	module->name = line;
	scanner = (struct scanner){ .at = name_end + 1 };
	module->size = scan_number(&scanner, 10);
	scanner.at = strstr(scanner.at, " 0x");
	if (!scanner.at)
		return false;
	scan_literal(&scanner, " 0x");
	module->address = scan_number(&scanner, 16);
	return !scanner.failed && module->size <= UINT64_MAX - module->address;
}

bool lm_parse_iomem_line(const char *line, uint64_t *start, uint64_t *end, const char **name)
{
	struct scanner scanner = { .at = line };

	skip_blanks(&scanner);
	*start = scan_number(&scanner, 16);
	scan_literal(&scanner, "-");
	*end = scan_number(&scanner, 16) + 1;
	scan_literal(&scanner, " : ");
	*name = scanner.at;
	return !scanner.failed && *end > *start;
}

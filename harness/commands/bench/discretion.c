#include "commands/bench/discretion.h"

#include "base/memory.h"
#include "input/words.h"

#include <regex.h>
#include <unistd.h>

#define HIDDEN "..."
#define SECRET_OPTION "-[-_[:alnum:]]*([Pp]ass(word|wd|phrase)?|[Ss]ecret|[Tt]oken|[Kk]ey)"
#define SECRET_VARIABLE \
	"^([^=]*_)?(PIN|PASS|[^=_]*(PASSW(OR)?D|PASSPHRASE|SECRET|TOKEN|KEY))(_[^=]*)?="
#define LEAST_LENGTH 4
/* What comes just before a private value: NAME=, --token= or scheme://user: */
#define BEFORE_A_SECRET                                                  \
	"(^|[[:space:]'\";=])([A-Z_][A-Z0-9_]*=|" SECRET_OPTION "[= ])|" \
	"([Pp]assword|[Ss]ecret|[Tt]oken|_proxy)=|Authorization: *|://[^/:@ ]*:[^/@ ]*@"

/* Where the first match of @pattern ends, or for a URL where its user begins; or 0. */
static size_t find_secret(const char *text, const char *pattern)
{
	regmatch_t match;
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED))
		abort();
	found = regexec(&compiled, text, 1, &match, 0) == 0;
	regfree(&compiled);
	if (!found)
		return 0;
	return text[match.rm_so] == ':' ? match.rm_so + strlen("://") : (size_t)match.rm_eo;
}

/* Where the value of a variable such as API_TOKEN begins, which a shell may have put there. */
static const char *find_private_value(const char *text)
{
	const char *first = text + strlen(text);

	for (char **variable = environ; *variable; variable++) {
		const char *value = strchrnul(*variable, '=');
		const char *found = strlen(value) > LEAST_LENGTH ? strstr(text, value + 1) : NULL;

		if (found && found < first && find_secret(*variable, SECRET_VARIABLE))
			first = found;
	}
	return first;
}

char *discreet_text(const char *text)
{
	const char *home = getenv("HOME") ?: "";
	size_t secret = find_secret(text, BEFORE_A_SECRET);
	const char *value = find_private_value(text);
	bool cut = secret || *value;
	const char *end = secret && text + secret < value ? text + secret : value;
	size_t length, home_length = strlen(home);
	char *kept;
	FILE *out = xmemstream(&kept, &length);

	for (const char *at = text; at < end;) {
		bool at_home = home_length > 1 && starts_with(at, home) && at[home_length] == '/' &&
			       (at == text || strchr(" '\"=:", at[-1]));

		fputc(at_home ? '~' : *at, out);
		at += at_home ? home_length : 1;
	}
	fputs(cut ? HIDDEN : "", out);
	fclose(out);
	return kept;
}

char *discreet_command(char *const *words)
{
	AUTOWORDS char **kept = NULL;

	for (size_t i = 0; words && words[i]; i++) {
		AUTOFREE char *word = discreet_text(words[i]);

		words_add(&kept,
			  i && find_secret(words[i - 1], "^" SECRET_OPTION "$") ? HIDDEN : word);
	}
	return words_quote(kept);
}

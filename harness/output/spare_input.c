#include "output/spare_input.h"

#include "base/diagnostics.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int spare_input(const char *input, const char *output)
{
	struct stat source, destination;

	if (!input || !output || strcmp(output, "-") == 0 || stat(output, &destination))
		return 0;
	if (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &source) : stat(input, &source))
		return 0;
	if (!S_ISREG(source.st_mode) || source.st_dev != destination.st_dev ||
	    source.st_ino != destination.st_ino)
		return 0;
	return FAIL(EXIT_BAD_INPUT, "%s is the recording being read; name another file to write",
		    output);
}

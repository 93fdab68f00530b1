/* Keeps a command's output from replacing the recording that it was made from. */
#ifndef LINESMAN_OUTPUT_SPARE_INPUT_H
#define LINESMAN_OUTPUT_SPARE_INPUT_H

/*
 * Returns 0, or prints why not and returns EXIT_BAD_INPUT if @output is the file @input by any
 * name. Either may be NULL, or "-" for a standard stream.
 */
int spare_input(const char *input, const char *output);

#endif

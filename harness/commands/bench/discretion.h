/* Results get published, and the commands that users give to bench may hold what must not be. */
#ifndef LINESMAN_COMMANDS_BENCH_DISCRETION_H
#define LINESMAN_COMMANDS_BENCH_DISCRETION_H

/*
 * @text up to the value of its first variable, password, token or key, and with ~ for the home
 * folder. Free it with free().
 */
char *discreet_text(const char *text);

/* A command as one line, with each word made so. Free it with free(). */
char *discreet_command(char *const *words);

#endif

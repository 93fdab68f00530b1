/* Finds the files that ship with the program, in a build folder or under an install prefix. */
#ifndef LINESMAN_BASE_RESOURCES_H
#define LINESMAN_BASE_RESOURCES_H

/* Each returns an absolute path, to be freed with free(). The file may not exist. */

/* The running program. */
char *program_path(void);

/* A bundled workload; "" gives their folder. */
char *workload_path(const char *name);

/* A file in "suites", "templates" or "cases"; "" gives the folder. */
char *data_path(const char *folder, const char *name);

#endif

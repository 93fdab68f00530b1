/* The files of results folders, on the library's writer. */
#ifndef LINESMAN_OUTPUT_FILE_H
#define LINESMAN_OUTPUT_FILE_H

#include "language.h"

#include <linesman/output.h>

#include <jansson.h>

DEFINE_AUTO(lm_output);

/* The signature of a JSON document or line whose "format" is linesman-@format. */
#define JSON_SIGNATURE(format) "^[{][[:space:]]*\"format\": *\"linesman-" format "\""
#define PAGE_SIGNATURE(title) "^<!DOCTYPE html>.*<title>" title " - linesman</title>"

/*
 * How to write @path, by its last part. A name that the table in file.c lacks replaces nothing but
 * an empty file.
 */
struct lm_output_options result_file_options(const char *path);

int result_file_open(const char *path, struct lm_output **output, struct lm_error *err);

/* Creates @folder. Fails if anything foreign has the name of a file that @command writes there. */
int check_result_files(const char *folder, const char *command, struct lm_error *err);

int write_json_file(const char *path, const json_t *document, struct lm_error *err);

/*
 * Prints why an output could not be opened or written. Returns EXIT_NOT_MEASURED if the machine is
 * the cause, as with a full disk, and EXIT_BAD_INPUT if the name is.
 */
int fail_output(const struct lm_error *err);

bool names_standard_output(const char *path);

/* Creates a folder and its parents, as `mkdir -p` does. */
int make_folders(const char *path, struct lm_error *err);

#endif

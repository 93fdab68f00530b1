/* `listed-by`: the checks of a suite that a bundled program keeps, so that none is listed twice. */
#ifndef LINESMAN_CHECK_SUITE_LISTING_H
#define LINESMAN_CHECK_SUITE_LISTING_H

#include "input/yaml_tree.h"

/* What the program that @suite names prints for --list, as {checks: [...]}; NULL if it names none.
 */
int listing_load(const struct tree *suite, struct tree **listing, struct lm_error *err);

#endif

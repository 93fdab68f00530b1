/* What a sample's addresses are called, as values for the printers of records. */
#ifndef LINESMAN_COMMANDS_DUMP_SAMPLE_NAMES_H
#define LINESMAN_COMMANDS_DUMP_SAMPLE_NAMES_H

#include <linesman/symbol.h>

/*
 * Visits those that are known of: comm; object, symbol, symbol_offset and source for the IP; and
 * addr_object with addr_symbol (code) or addr_field (data) for the ADDR. @resolver must have had
 * every record before this one. Visits nothing for a record that is no sample.
 */
void visit_sample_names(struct lm_resolver *resolver, const struct lm_record *record,
			void (*visit)(void *user, const struct lm_record_value *value), void *user);

#endif

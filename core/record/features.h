/* The optional sections of a perf.data header, which perf calls features. */
#ifndef LM_RECORD_FEATURES_H
#define LM_RECORD_FEATURES_H

#include "base/cursor.h"
#include "record/file_format.h"
#include "record/packer.h"
#include "record/recording.h"

/* A build id entry says how long its id is when it has this bit in `misc`. */
#define LM_MISC_BUILD_ID_SIZE (1 << 15)

struct lm_feature_parser {
	struct lm_recording *recording;
	uint64_t seen; /* a bit for each feature */
	uint32_t cpu_count; /* the highest CPU's number plus one */
	uint64_t listed; /* CPUs and memory ranges so far; a few bytes can name very many */
};

/* Whether we read feature @id. */
bool lm_feature_is_known(uint64_t id);

/* Adds a feature to the recording, the first time. -EBADMSG leaves in what could be read. */
int lm_feature_parse(struct lm_feature_parser *parser, uint64_t id, struct lm_cursor *cursor,
		     struct lm_error *err);

/* An entry of the build id feature, which is also a pipe's BUILD_ID record. */
int lm_binary_parse(struct lm_recording *recording, struct lm_cursor *cursor, struct lm_error *err);
void lm_binary_pack(const struct lm_recorded_binary *binary, uint32_t type,
		    struct lm_packer *packer);

/* Adds the event whose attribute takes the first @room bytes of @cursor, and its ids. */
int lm_attr_parse(struct lm_recording *recording, struct lm_cursor *cursor, size_t room,
		  const struct lm_record_event **event, struct lm_error *err);
int lm_ids_parse(struct lm_recording *recording, const struct lm_record_event *event,
		 struct lm_cursor *cursor, struct lm_error *err);

int lm_cpu_topology_parse(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			  struct lm_error *err);
int lm_numa_topology_parse(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			   struct lm_error *err);
int lm_caches_parse(struct lm_feature_parser *parser, struct lm_cursor *cursor,
		    struct lm_error *err);
int lm_memory_topology_parse(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			     struct lm_error *err);

/* An event's ids as a file declares them. */
struct lm_declared_ids {
	uint64_t *ids; /* at least one */
	uint64_t *sorted; /* the same, in the same block */
	size_t count;
};

/* What a file's header says. */
struct lm_declaration {
	const struct lm_recording *recording;
	struct lm_declared_ids *events;
	size_t event_count;
	size_t attr_size;
};

void lm_attr_pack(const struct lm_declaration *declaration, size_t event, struct lm_packer *packer);

/* Packs feature @id. Returns false, having packed nothing, if the recording has none. */
bool lm_feature_pack(const struct lm_declaration *declaration, enum lm_feature_id id,
		     struct lm_packer *packer);
bool lm_topology_feature_pack(const struct lm_topology *topology, enum lm_feature_id id,
			      struct lm_packer *packer);

/* The text that feature @id holds, or -1. */
int lm_feature_text(uint64_t id);

#endif

/* What payloads say of the heap: see decode.h. */
#ifndef LM_DECODE_PAYLOAD_H
#define LM_DECODE_PAYLOAD_H

#include <linesman/decode.h>

/* An access's tag is the number of its heap object or, below these, an enum lm_heap_tracking. */
#define LM_FIRST_OBJECT_NUMBER 32
#define LM_LAST_OBJECT_NUMBER 0x7fffff

void lm_access_set_heap_tag(uint8_t payload[LM_ACCESS_PAYLOAD_SIZE], uint32_t tag);
uint32_t lm_access_heap_tag(const uint8_t payload[LM_ACCESS_PAYLOAD_SIZE]);

#define LM_OBJECT_PAYLOAD_SIZE 20

void lm_object_encode(uint32_t number, uint64_t size, uint8_t payload[LM_OBJECT_PAYLOAD_SIZE]);
/* False when RAW is no heap object's. */
bool lm_object_decode(const void *payload, size_t payload_size, uint32_t *number, uint64_t *size);

#endif

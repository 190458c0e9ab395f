// What is inside an impel_range.
#ifndef IMPEL_RANGE_RANGE_H
#define IMPEL_RANGE_RANGE_H

#include "memory/allocations.h"

#include <impel/options.h>

#include <sys/types.h>

enum { MAX_NODES = 24, MAX_ARRAY_ALIGNMENT = 64 };

// Lengths stop here, so that sums of a few lengths and byte counts cannot overflow.
#define MAX_LENGTH ((size_t)1 << 60)

// One step of a range's expression. Its children follow it, each with its own subtree.
typedef struct __attribute__((may_alias)) node {
  uint8_t kind; // a view_kind, NODE_TAKE or NODE_LOOKUP
  uint8_t child_count;
  uint8_t place_kind, device;
  bool is_read_only;
  bool is_whole_array; // as impel_alloc returned it, so it can be freed and resized
  uint16_t type;       // for type_at
  union {
    struct {
      char *data;
      int64_t step;
      ticket owner;
    } stored;
    struct {
      int64_t first, step;
    } sequence;
    struct {
      impel_declaration *declaration;
      impel_builtin builtin;
    } function;
    struct {
      int64_t extent, stride;
      int64_t selection;   // of the positions: the first in the chain's first node, and the step in its second
    } axis;                // of a layout, whose number of axes is in `device`
    int64_t source_length; // of a permute
    int64_t field_offset;
    size_t table_bytes; // how much of a lookup's table is among the captures
  };
} node;

// Captures and constants lie behind the last node, in the order of their nodes, each rounded up to 8 bytes.
typedef struct __attribute__((may_alias)) expression {
  uint32_t node_count; // 0 if it failed, or was never made
  impel_status status;
  union {
    struct {
      int64_t length;
      uint32_t capture_bytes;
      uint32_t axis_count; // see range/shapes.h
      node nodes[MAX_NODES];
    };
    char complaint[sizeof((impel_range *)0)->storage]; // completes a sentence that starts with the range's name
  };
} expression;

_Static_assert(sizeof(expression) == sizeof(impel_range), "the public type is this one's storage");
_Static_assert(offsetof(expression, capture_bytes) == offsetof(impel_range, storage[1]) &&
                   offsetof(expression, nodes[1]) == IMPEL_ONE_NODE_BYTES,
               "impel_keep_input knows this much");

static inline const expression *expression_in(const impel_range *range) { return (const expression *)range; }
static inline expression *editable(impel_range *range) { return (expression *)range; }
static inline impel_place node_place(const node *leaf) { return (impel_place){leaf->place_kind, leaf->device}; }
static inline char *captures_of(const expression *whole) { return (char *)(whole->nodes + whole->node_count); }
static inline size_t padded_capture(size_t bytes) { return (bytes + 7) / 8 * 8; }

// A range that carries an error. The text goes on from the range's name: "slices past the end. Use ...".
PRINTF_LIKE(2) __attribute__((cold)) impel_range range_failed(impel_status status, const char *format, ...);

// Null if an expression of this size fits in a range; else it sets `*refusal` and returns that.
const impel_range *size_error(impel_range *refusal, size_t nodes, size_t capture_bytes);

// The root of an impel_take has this kind, which no view has. Its `stored` is the count, and its child is the range.
enum { NODE_TAKE = UINT8_MAX };

// Nor has any view the kind of an impel_lookup. Its child is the keys.
enum { NODE_LOOKUP = NODE_TAKE - 1 };

static inline bool range_is_made(const impel_range *range) {
  return range && range->node_count >= 1 && range->node_count <= MAX_NODES && range->status == IMPEL_OK;
}

static inline bool range_is_taken(const impel_range *range) {
  return range_is_made(range) && expression_in(range)->nodes->kind == NODE_TAKE;
}

__attribute__((returns_nonnull)) const impel_range *error_of_unmade(const impel_range *range);

// Null if views can be made of the range; else the failed range to hand on. A range of all zeroes counts as failed,
// and so does an impel_take.
static inline const impel_range *range_error(const impel_range *range) {
  return range_is_made(range) && !range_is_taken(range) ? NULL : error_of_unmade(range);
}

// Null if elements of this type and number are within the limits; else what is wrong, as for range_failed.
const char *shape_complaint(const impel_type *type, size_t length);

// A range of one node.
impel_range range_of_node(node only, int64_t length);
impel_range range_of_memory(const impel_type *type, char *data, int64_t length, impel_place place, ticket owner);

// `root`, with its captures, over one range that was made.
impel_range range_over(node root, const void *captures, size_t capture_bytes, const impel_range *child);

// The next node that a selection applies to, which leaves out the source of a permute or a layout.
node *next_selected(node *at);

// The elements at begin, begin + step, ..., which the caller has checked. They have no shape.
void range_select(impel_range *range, int64_t begin, int64_t step, int64_t length);

// A span that could not be made keeps its complaint in `data` and its status in `owner`.
struct impel_span failed_span(impel_status status, const char *complaint);

bool range_is_contiguous(const impel_range *range);

#endif

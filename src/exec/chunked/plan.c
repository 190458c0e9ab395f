#include "exec/chunked/plan.h"

#include "call/footprint.h"
#include "exec/chunked/engines.h"
#include "memory/limits.h"

#include <stdlib.h>

enum {
  // Asking the driver for its free memory is slow beside a small call, and a device with less is of no use anyway.
  SURELY_FREE_BYTES = 16 << 20,
  ENGINE_BYTES = 128 << 10, // an engine's own needs: so much,
  ENGINE_SHARE = 8,         // and this fraction of the data
  CHUNKS_SHARE = 2,         // chunks get this fraction of what is spare, since they need more at times
  SMALLEST_SLOT_BYTES = 4 << 10,
  // Several chunks at once keep the link busy both ways, each with a thread to fill its pinned buffers.
  FEW_SLOTS = 2,
  FEW_SLOTS_FROM_BYTES = 3 * ENGINE_BYTES,
  MOST_SLOTS = 12,
  ROOMY_SLOT_BYTES = 16 << 20, // further slots are no smaller, since each chunk has a fixed cost
  USUAL_CHUNK_BYTES = 16 << 20,
  FEWEST_FIXED_SLOTS = 4, // a lone chunk has all threads for its transfers, which beats a few with one each
  // Where the cuts show in the result, they depend on these and never on the free memory.
  FOLD_CHUNK_BYTES = 32 << 20,
  GROUPING_CHUNK_BYTES = 512 << 20, // the groups of several chunks are reduced again, which is slow if they are many
};

static const int64_t ANY_LENGTH = INT64_MAX / 2;

// What a call takes from elsewhere than its device, in bytes.
typedef struct demand {
  double cut;    // of ranges that can be cut in chunks
  double copied; // the part of that which the device cannot reach
  double tables; // what cannot be cut, and is out of reach
} demand;

// Element i of the one lies beside element i of the other, or is the same.
static bool go_together(const use *first, const use *second) {
  return first->leaf->step == second->leaf->step && llabs(first->begin - second->begin) < llabs(first->leaf->step);
}

static bool travels_with_earlier(const call *c, const use *used) {
  for (const use *earlier = c->uses; earlier != used; earlier = earlier->next)
    if (use_can_be_cut(earlier) && uses_overlap(earlier, used) && go_together(earlier, used)) return true;
  return false;
}

static demand demand_of(const call *c) {
  demand all = {0};
  for (const use *each = c->uses; each; each = each->next) {
    const double bytes = (double)(each->end - each->begin);
    const double copied = processor_reaches(c->place, each->place) ? 0 : bytes;
    if (!use_can_be_cut(each)) {
      all.tables += copied;
    } else if (!places_equal(each->place, c->place) && !travels_with_earlier(c, each)) {
      all.cut += bytes;
      all.copied += copied;
    }
  }
  return all;
}

// An output travels with its gaps, and those may hold what another chunk writes.
static bool outputs_are_entangled(const call *c) {
  for (const use *first = c->uses; first; first = first->next)
    for (const use *second = first->next; second; second = second->next)
      if (use_can_be_cut(first) && use_can_be_cut(second) && (first->mode & second->mode & WRITES) &&
          uses_overlap(first, second) && !go_together(first, second))
        return true;
  return false;
}

static bool is_led_by_shards(const call *c) {
  for (const use *each = c->uses; each; each = each->next)
    if (use_can_be_cut(each) && each->place.kind == IMPEL_PLACE_SHARDED) return true;
  return false;
}

static int64_t length_within(double bytes, double element_bytes) {
  return element_bytes > 0 && bytes / element_bytes < (double)ANY_LENGTH ? (int64_t)(bytes / element_bytes)
                                                                         : ANY_LENGTH;
}

static int slots_within(double bytes) {
  const double roomy = bytes / ROOMY_SLOT_BYTES;
  if (roomy >= FEW_SLOTS) return roomy < MOST_SLOTS ? (int)roomy : MOST_SLOTS;
  return bytes >= FEW_SLOTS_FROM_BYTES ? FEW_SLOTS : 1;
}

static int64_t power_of_two_within(int64_t length) { return INT64_C(1) << (63 - __builtin_clzll((uint64_t)length)); }

static double bytes_to_cut(const call *c, demand wanted) {
  return wanted.cut > (double)c->chunking.scratch_bytes ? wanted.cut : (double)c->chunking.scratch_bytes;
}

// The part of the data in each chunk of a call that may round.
static double fixed_share(const call *c, demand wanted) {
  const double bytes = bytes_to_cut(c, wanted),
               most = c->chunking.is_grouping ? GROUPING_CHUNK_BYTES : FOLD_CHUNK_BYTES;
  return bytes > most ? most / bytes : 1;
}

static void size_fixed_chunks(const call *c, chunk_plan *made, demand wanted, double spare) {
  const double share = fixed_share(c, wanted);
  const double chunk_bytes = share * (bytes_to_cut(c, wanted) + (double)c->chunking.scratch_bytes);
  const double slots =
      spare / (chunk_bytes + chunk_bytes / (c->chunking.is_grouping ? 1 : ENGINE_SHARE) + ENGINE_BYTES);
  if (share < 1) made->usual_length = power_of_two_within((int64_t)(share * (double)c->chunking.length) + 1);
  made->spills = slots < 1 || c->chunking.is_grouping; // where the groups of all chunks meet, they need more
  made->slots = slots < FEWEST_FIXED_SLOTS || (c->chunking.is_grouping && c->chunking.moves_whole) ? 1
                : slots < MOST_SLOTS                                                               ? (int)slots
                                                                                                   : MOST_SLOTS;
}

// False if not even one element has room.
static bool size_chunks(const call *c, chunk_plan *made, demand wanted, double spare) {
  const double length = (double)c->chunking.length, scratch = (double)c->chunking.scratch_bytes;
  spare -= wanted.tables;
  if (c->chunking.may_round) {
    size_fixed_chunks(c, made, wanted, spare);
    return true;
  }
  made->slots = slots_within(spare);
  const double slot_bytes = (spare / made->slots - ENGINE_BYTES) / CHUNKS_SHARE;
  if (slot_bytes < SMALLEST_SLOT_BYTES) return false;

  const double element_bytes = bytes_to_cut(c, wanted) / length;
  made->longest_length = length_within(slot_bytes, element_bytes + scratch / length);
  if (made->longest_length == 0) return false;
  const int64_t enough = length_within(USUAL_CHUNK_BYTES, element_bytes) + 1;
  made->usual_length = power_of_two_within(enough < made->longest_length ? enough : made->longest_length);
  return true;
}

static bool plan_streaming(call *c, chunk_plan *made) {
  const demand wanted = demand_of(c);
  const double data = wanted.copied + wanted.tables + (double)c->chunking.scratch_bytes + (double)c->new_output_bytes;
  const double needed = data + data / ENGINE_SHARE + ENGINE_BYTES;
  if (wanted.cut == 0 || data == 0) return false;
  const bool must_cut = c->chunking.may_round && fixed_share(c, wanted) < 1;
  if (!must_cut && needed < SURELY_FREE_BYTES && needed <= (double)limit_room(c->place.device)) return false;
  const double spare = (double)devices_in_use()->spare_bytes(c->place.device);
  if (needed > spare) return size_chunks(c, made, wanted, spare);
  c->chunking.moves_whole = must_cut; // one long transfer is faster than many
  return must_cut && size_chunks(c, made, wanted, spare - wanted.copied - (double)c->new_output_bytes);
}

// Where there is too little room for any chunk, they are left long, and the first says what is lacking.
static void plan_sharing(call *c, chunk_plan *made) {
  if (c->chunking.length == 0 || is_led_by_shards(c)) return;
  made->device_count = usable_devices(made->devices, &c->why);
  size_t spare = SIZE_MAX;
  for (int i = 0; i < made->device_count; i++) {
    const size_t own = devices_in_use()->spare_bytes(made->devices[i]);
    if (own < spare) spare = own;
  }
  if (!size_chunks(c, made, demand_of(c), (double)spare)) made->longest_length = ANY_LENGTH;
}

void chunk_if_needed(call *c) {
  if (!c->chunking.may_stream || c->place.kind != IMPEL_PLACE_DEVICE) return;
  chunk_plan made; // its list of devices is too long to clear on every call
  made.device_count = made.slots = 1;
  made.devices[0] = c->place.device;
  made.usual_length = made.longest_length = ANY_LENGTH;
  made.spills = false;
  if (c->chunking.spans_devices)
    plan_sharing(c, &made);
  else if (c->chunking.length <= 1 || !plan_streaming(c, &made))
    return;
  made.is_sequential = outputs_are_entangled(c);
  chunk_plan *kept = call_is_ok(c) ? call_memory(c, sizeof *kept) : NULL;
  if (!kept) return;
  *kept = made;
  c->chunking.plan = kept;
  c->executor = chunked_executor(c);
}

// Across devices it is the chunks that move a table, and they may as well have failed on something else.
static bool is_table_without_room(const call *c, const use *used) {
  if (use_can_be_cut(used) || used->moved_to) return false;
  return !c->chunking.spans_devices ||
         (size_t)(used->end - used->begin) > devices_in_use()->spare_bytes(c->place.device) / CHUNKS_SHARE;
}

void explain_shortage(call *c) {
  if (c->why.status != IMPEL_ERROR_MEMORY || c->place.kind != IMPEL_PLACE_DEVICE) return;
  const use *table = NULL;
  bool has_moved_data = false, has_outputs = false;
  for (const use *each = c->uses; each; each = each->next) {
    has_outputs |= each->mode & WRITES;
    if (each->is_raw_pointer || processor_reaches(c->place, each->place)) continue;
    has_moved_data = true;
    if (!table && is_table_without_room(c, each)) table = each;
  }
  char name[USE_TEXT_BYTES];
  if (has_moved_data && !c->chunking.may_stream)
    failure_add(
        &c->why,
        " This call cannot stream, so all its data must fit the device at once. Those that can are " CHUNKED_CALLS ".");
  else if (table)
    failure_add(&c->why,
                " The call can reach any element of %s, so that cannot stream and must fit the device at once.",
                use_text(c, table, name));
  else if (c->chunking.has_run_chunks && has_outputs)
    failure_add(&c->why, " The call works in chunks, and earlier chunks may have written their outputs.");
}

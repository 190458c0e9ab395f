// What the host and the guards agree on. Both compile this file, so it names only built-in types.
#ifndef IMPEL_GPU_KERNELS_FUNCTIONS_GUARD_PROTOCOL_H
#define IMPEL_GPU_KERNELS_FUNCTIONS_GUARD_PROTOCOL_H

enum {
  NULL_REACH = 1 << 20, // no memory lies this near to null
  QUESTION_COUNT = 64,  // that can be open at once
  LEVEL_BITS = 4,       // from the blocks of one level to those of the next
  ROW_SLOTS = 1 << LEVEL_BITS,
  PROBED_ROWS = 16,      // a region lies this near to the row that it hashes to
  MAX_REFUSALS = 1000,   // after which elements that cannot be the lowest to fail stop without asking
  NO_VARIABLE = 1 << 30, // the object of an address that is on the stack, but in no variable
};

// Memory that functions may touch.
typedef struct guard_region {
  unsigned long long begin, bytes;
} guard_region;

// What a guard adds to a FAULT_POINTER.
typedef struct refused_access {
  int object; // the number of the variable that it missed, which is negative for a constant; or 0
  unsigned alignment, use;
} refused_access;

// It travels as one word, which costs a kernel less.
static inline unsigned long long pack_access(int object, unsigned alignment, unsigned use) {
  return (unsigned long long)object << 32 | alignment << 2 | use;
}

static inline refused_access unpack_access(unsigned long long word) {
  const refused_access access = {(int)(word >> 32), (unsigned)word >> 2, (unsigned)word & 3};
  return access;
}

// A thread asks the host about an access, in memory that both reach. It is open while the two numbers differ.
typedef struct guard_question {
  unsigned asked, answered;
  unsigned long long anchor, address, bytes; // `anchor` is the pointer that the address was reached from, or 0
  guard_region region;                       // the access's if it is allowed; else the anchor's, or zeroes
  unsigned is_allowed, level;
  unsigned long long unused;
} guard_question;

// The regions that the host has allowed, in device memory. A hash table of guard_region follows this.
// The blocks of level L have 16^L bytes. A region has a level at which it covers at most 17 blocks, and is filed under
// each of them. A lookup tries every level in use, so there are few. The 16 blocks that make up one of the next level
// share a row of slots, which lets the host take a region out with two copies.
typedef struct region_cache {
  unsigned levels; // a bit for each that is in use
  unsigned unused[7];
  unsigned locks[QUESTION_COUNT]; // a device's first cache has those of the questions
} region_cache;

// The first slot for an address. The later ones are in the same column of the next rows.
static inline unsigned guard_slot(unsigned long long address, int level, unsigned slot_mask) {
  const unsigned long long block = address >> level * LEVEL_BITS;
  const unsigned hash = (unsigned)((block / ROW_SLOTS + (unsigned)level) * 0x9e3779b97f4a7c15ULL >> 32);
  return (hash ^ (unsigned)(block % ROW_SLOTS)) & slot_mask;
}

// The bounds of a captured pointer or span.
typedef struct guard_capture {
  guard_region region;
  unsigned long long before, length; // the whole elements before a pointer, and in all; none if it is misaligned
} guard_capture;

// The last words of a program whose functions can fault. A guard_capture for each captured address follows this.
typedef struct guard_words {
  unsigned long long launch;      // tells this program's faults from those of others on the stream
  unsigned long long stack_bytes; // that recursion may take
  region_cache *cache;            // null if the host cannot be asked
  guard_question *questions;
  unsigned *locks;
  unsigned slot_mask, captured_count;
  unsigned levels; // that the cache had at the launch, which saves a thread the load
  unsigned unused;
} guard_words;

#endif

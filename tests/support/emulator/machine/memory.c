#include "machine/memory.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

// Unused bytes behind each allocation, so that an overrun does not land in the next one.
enum { GAP_BYTES = 1 << 16 };

static allocation *blocks; // in order of address
static size_t block_count;

static bool withholds_managed;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void memory_lock(void) { pthread_mutex_lock(&lock); }
void memory_unlock(void) { pthread_mutex_unlock(&lock); }

static bool is_closable(const allocation *block) {
  return !block->is_borrowed && (block->kind == MEMORY_DEVICE || (block->kind == MEMORY_MANAGED && withholds_managed));
}

void memory_add(allocation block) {
  memory_lock();
  const allocation *below = memory_find_below(block.begin);
  const size_t position = below ? (size_t)(below - blocks) + 1 : 0;
  blocks = resize_array(blocks, block_count + 1, sizeof *blocks);
  memmove(blocks + position + 1, blocks + position, (block_count++ - position) * sizeof *blocks);
  blocks[position] = block;
  memory_unlock();
}

char *memory_allocate(size_t bytes, memory_kind kind, int device, const void *owner) {
  const allocation block = {
      .begin = map_memory(bytes + GAP_BYTES), .bytes = bytes, .kind = kind, .device = device, .owner = owner};
  memset(block.begin, POISON, bytes);
  if (is_closable(&block)) mprotect(block.begin, bytes + GAP_BYTES, PROT_NONE);
  memory_add(block);
  return block.begin;
}

void memory_free(allocation *block) {
  memory_lock();
  if (!block->is_borrowed) munmap(block->begin, block->bytes + GAP_BYTES);
  block_count--;
  memmove(block, block + 1, (size_t)(blocks + block_count - block) * sizeof *blocks);
  memory_unlock();
}

void memory_free_all_of(const void *owner) {
  for (size_t i = block_count; i-- > 0;)
    if (blocks[i].owner == owner) memory_free(&blocks[i]);
}

allocation *memory_find_below(const void *address) {
  size_t low = 0, high = block_count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (blocks[middle].begin <= (const char *)address)
      low = middle + 1;
    else
      high = middle;
  }
  return low > 0 ? &blocks[low - 1] : NULL;
}

allocation *memory_find(const void *address) {
  allocation *below = memory_find_below(address);
  return below && (const char *)address < below->begin + below->bytes ? below : NULL;
}

static void set_open(allocation *block, bool is_open) {
  if (!is_closable(block) || block->is_open == is_open) return;
  mprotect(block->begin, block->bytes + GAP_BYTES, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
  block->is_open = is_open;
}

void memory_open(allocation *block) { set_open(block, true); }

void memory_close_all(void) {
  for (size_t i = 0; i < block_count; i++) set_open(&blocks[i], false);
}

void memory_withhold_managed(bool withholds) {
  for (size_t i = 0; i < block_count && withholds != withholds_managed; i++)
    if (blocks[i].kind == MEMORY_MANAGED)
      mprotect(blocks[i].begin, blocks[i].bytes, withholds ? PROT_NONE : PROT_READ | PROT_WRITE);
  withholds_managed = withholds;
}

size_t memory_in_use(int device) {
  size_t bytes = 0;
  for (size_t i = 0; i < block_count; i++)
    if (device < 0 || (blocks[i].device == device && blocks[i].kind != MEMORY_PINNED)) bytes += blocks[i].bytes;
  return bytes;
}

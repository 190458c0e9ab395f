// A bundle is copied and checked whole before any of it is used, so nothing that happens to its source later matters.
#include "gpu/jit/bundles.h"

#include "gpu/cuda/nvrtc.h"
#include "gpu/jit/bundle_format.h"
#include "gpu/jit/embedded.h"

#include <impel.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct bundle {
  struct bundle *next;
  size_t size;
  double start; // of its loading
  _Alignas(16) char bytes[];
} bundle;

// Bundles are only ever added, so readers take no lock.
static _Atomic(bundle *) bundles;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static failure first_refusal;

void bundle_release(char release[BUNDLE_RELEASE_BYTES]) {
  memset(release, 0, BUNDLE_RELEASE_BYTES);
  snprintf(release, BUNDLE_RELEASE_BYTES, "%s (%s)", IMPEL_VERSION, embedded_digest);
}

static uint64_t mix(uint64_t sum, uint64_t word) {
  const uint64_t product = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return product ^ product >> 32;
}

// Several sums run side by side, which makes it about as fast as a copy.
uint64_t bundle_checksum(const char *bytes, size_t size) {
  enum { SUMS = BUNDLE_ALIGNMENT / sizeof(uint64_t) };
  uint64_t sums[SUMS] = {0}, words[SUMS], total = size;
  for (size_t done = 0; done + sizeof words <= size; done += sizeof words) {
    memcpy(words, bytes + done, sizeof words);
    for (int k = 0; k < SUMS; k++) sums[k] = mix(sums[k] + 1, words[k]);
  }
  for (int k = 0; k < SUMS; k++) total = mix(total, sums[k]);
  return total;
}

static const bundle_header *header_of(const bundle *whole) { return (const void *)whole->bytes; }
static const bundle_entry *entries_of(const bundle *whole) { return (const void *)(header_of(whole) + 1); }

static bool lies_within(const bundle *whole, uint64_t offset, uint64_t bytes) {
  return offset <= whole->size && bytes <= whole->size - offset;
}

static bool is_whole(bundle *made) {
  bundle_header *header = (void *)made->bytes;
  const uint64_t promised = header->checksum;
  header->checksum = 0;
  bool ok = made->size % BUNDLE_ALIGNMENT == 0 && bundle_checksum(made->bytes, made->size) == promised &&
            lies_within(made, sizeof *header, header->entry_count * sizeof(bundle_entry));
  for (uint32_t k = 0; ok && k < header->entry_count; k++) {
    const bundle_entry *entry = &entries_of(made)[k];
    ok = lies_within(made, entry->key_offset, entry->key_bytes) &&
         lies_within(made, entry->image_offset, entry->image_bytes);
  }
  return ok;
}

static bool check_header(const bundle_header *header, const char *name, failure *why) {
  char release[BUNDLE_RELEASE_BYTES];
  bundle_release(release);
  if (memcmp(header->mark, BUNDLE_MARK, sizeof BUNDLE_MARK) != 0)
    return fail(why, IMPEL_ERROR_ARGUMENT, "%s is damaged, or is not a bundle. Make one with impel-bundle.", name);
  return memcmp(header->release, release, sizeof release) == 0 ||
         fail(why, IMPEL_ERROR_ARGUMENT,
              "%s was built for Impel %.*s, but this is %s. Build it again with this release's impel-bundle.", name,
              BUNDLE_RELEASE_BYTES, header->release, release);
}

// Starts a bundle whose header is this release's.
static bundle *begin_bundle(const bundle_header *header, size_t size, const char *name, failure *why) {
  if (!check_header(size < sizeof *header ? &(bundle_header){0} : header, name, why)) return NULL;
  bundle *made = size < SIZE_MAX / 2 ? malloc(sizeof *made + size) : NULL;
  if (made) *made = (bundle){.size = size, .start = omp_get_wtime()};
  if (!made) fail(why, IMPEL_ERROR_MEMORY, "the host has no room for the %zu bytes of %s.", size, name);
  return made;
}

static void end_bundle(bundle *made, bool is_filled, const char *name, failure *why) {
  if (is_filled && is_whole(made)) {
    made->next = bundles;
    while (!atomic_compare_exchange_weak(&bundles, &made->next, made)) continue;
    log_line("loaded %s, with %u programs, in %.1f ms", name, header_of(made)->entry_count,
             1e3 * (omp_get_wtime() - made->start));
    return;
  }
  free(made);
  fail(why, IMPEL_ERROR_ARGUMENT, "%s is damaged. Build it again with impel-bundle.", name);
}

static bool read_whole(int file, char *to, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = TEMP_FAILURE_RETRY(pread(file, to + done, size - done, (off_t)done));
    if (got <= 0) return false;
    done += (size_t)got;
  }
  return true;
}

static void add_file(const char *path, failure *why) {
  char name[PATH_MAX];
  snprintf(name, sizeof name, "the bundle %s", path);
  const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  struct stat status;
  if (file < 0 || fstat(file, &status) != 0) {
    fail(why, IMPEL_ERROR_ARGUMENT, "%s cannot be opened: %s.", name, strerror(errno));
  } else {
    bundle_header header;
    const size_t size = read_whole(file, (char *)&header, sizeof header) ? (size_t)status.st_size : 0;
    bundle *made = begin_bundle(&header, size, name, why);
    if (made) end_bundle(made, read_whole(file, made->bytes, size), name, why);
  }
  if (file >= 0) close(file);
}

// A bundle that is named or embedded has no caller to return its refusal to, so a later failure repeats it.
static const failure *remembered(const failure *why) {
  if (why->status == IMPEL_OK) return why;
  log_line("%s", why->message);
  pthread_mutex_lock(&lock);
  fail(&first_refusal, why->status, "%s", why->message);
  pthread_mutex_unlock(&lock);
  return why;
}

impel_status impel_load_bundle(const char *path) {
  failure why = {.status = IMPEL_OK};
  if (path)
    add_file(path, &why);
  else
    fail(&why, IMPEL_ERROR_ARGUMENT, "the path of the bundle is null.");
  return failure_publish(remembered(&why), "impel_load_bundle", NULL);
}

impel_status impel_add_bundle(const void *bytes, size_t size) {
  static const char name[] = "the bundle in memory";
  failure why = {.status = IMPEL_OK};
  bundle_header header = {0};
  if (bytes && size >= sizeof header) memcpy(&header, bytes, sizeof header);
  bundle *made = begin_bundle(&header, size, name, &why);
  if (made && bytes) memcpy(made->bytes, bytes, size);
  if (made) end_bundle(made, bytes != NULL, name, &why);
  return failure_publish(remembered(&why), "impel_add_bundle", NULL);
}

static void read_setting(void) {
  const char *path = secure_getenv("IMPEL_BUNDLE");
  failure why = {.status = IMPEL_OK};
  if (path && *path) add_file(path, &why);
  remembered(&why);
}

static const bundle *all_bundles(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_setting);
  return bundles;
}

static bool driver_runs(const bundle *whole) {
  return cuda_major((int)header_of(whole)->nvrtc_version) <= cuda_major(driver.version);
}

// The best entry for a GPU, with this key unless that is null.
static const void *find_image(const text *key, int compute_capability) {
  const void *found = NULL;
  int best = 0;
  for (const bundle *each = all_bundles(); each; each = each->next) {
    for (uint32_t k = 0; driver_runs(each) && k < header_of(each)->entry_count; k++) {
      const bundle_entry *entry = &entries_of(each)[k];
      const int architecture = (int)entry->architecture;
      if (architecture <= best ||
          (compute_capability != ANY_COMPUTE_CAPABILITY && !architecture_serves(architecture, compute_capability)) ||
          (key &&
           (entry->key_bytes != key->length || memcmp(each->bytes + entry->key_offset, key->data, key->length) != 0)))
        continue;
      found = each->bytes + entry->image_offset;
      best = architecture;
    }
  }
  return found;
}

bool bundles_serve(int compute_capability) { return find_image(NULL, compute_capability) != NULL; }
const void *bundles_find(const text *key, int compute_capability) { return find_image(key, compute_capability); }

static void add_refusal(text *to, const char *lead, const char *end) {
  pthread_mutex_lock(&lock);
  if (first_refusal.status != IMPEL_OK) text_add(to, "%s%s%s", lead, first_refusal.message, end);
  pthread_mutex_unlock(&lock);
}

void bundles_explain(int compute_capability, failure *why) {
  const bundle *first = all_bundles();
  text refusal = {0};
  add_refusal(&refusal, " A bundle could stand in for NVRTC, but ", "");
  if (refusal.data) failure_add(why, "%s", refusal.data);
  text_free(&refusal);
  for (const bundle *each = first; each; each = each->next) {
    if (driver_runs(each)) continue;
    failure_add(why, " A bundle was built with NVRTC %d, whose code this driver does not run. Build it with NVRTC %d.",
                cuda_major((int)header_of(each)->nvrtc_version), cuda_major(driver.version));
    return;
  }
  if (!first || bundles_serve(compute_capability)) return;
  if (compute_capability == ANY_COMPUTE_CAPABILITY)
    failure_add(why, " The bundle is empty. Record a run with IMPEL_RECORD, and build it again.");
  else
    failure_add(why, " The bundle has no code for this GPU. Add %d to its architectures.", compute_capability);
}

void bundles_describe(text *to) {
  for (const bundle *each = all_bundles(); each; each = each->next) {
    const bundle_header *header = header_of(each);
    text_add(to, "Bundle: %u programs, %zu KiB, from NVRTC %d.%d, for", header->entry_count, each->size >> 10,
             cuda_major((int)header->nvrtc_version), cuda_minor((int)header->nvrtc_version));
    for (uint32_t k = 0; k < header->entry_count; k++) // they are in the order of their architectures
      if (k == 0 || entries_of(each)[k].architecture != entries_of(each)[k - 1].architecture)
        text_add(to, " sm_%d", (int)entries_of(each)[k].architecture);
    text_add(to, "%s\n", header->entry_count > 0 ? "" : " no GPU");
  }
  add_refusal(to, "Bundle: not used, since ", "\n");
}

// An entry is one file: a header, the whole key, and the image. It appears by a rename, so processes need no lock.
#include "gpu/jit/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CACHE_MEBIBYTES = 256, MAX_CACHE_BYTES = MAX_CACHE_MEBIBYTES << 20, NAME_ROOM = 64 };
static const char ENTRY_PREFIX[] = "impel-kernel-"; // other files in the folder are left alone

typedef struct entry_header {
  char format[8];
  uint64_t key_size, image_size, image_checksum;
} entry_header;

// FNV-1a. It need not resist collisions, since keys are compared in full.
static uint64_t checksum(const char *bytes, size_t size) {
  uint64_t sum = UINT64_C(0xcbf29ce484222325);
  for (size_t k = 0; k < size; k++) sum = (sum ^ (unsigned char)bytes[k]) * UINT64_C(0x100000001b3);
  return sum;
}

static entry_header header_of(const text *key, image code) {
  return (entry_header){"impel 1", key->length, code.size, checksum(code.bytes, code.size)};
}

static bool find_folder(char folder[PATH_MAX]) {
  static const struct {
    const char *variable, *below;
  } choices[] = {{"IMPEL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/impel"}, {"HOME", "/.cache/impel"}};
  for (size_t k = 0; k < sizeof choices / sizeof *choices; k++) {
    const char *root = secure_getenv(choices[k].variable);
    if (root && *root) return snprintf(folder, PATH_MAX, "%s%s", root, choices[k].below) < PATH_MAX - NAME_ROOM;
  }
  return false;
}

static bool find_entry(const text *key, const char *folder, char path[PATH_MAX]) {
  return snprintf(path, PATH_MAX, "%s/%s%016" PRIx64, folder, ENTRY_PREFIX, checksum(key->data, key->length)) <
         PATH_MAX;
}

static image read_entry(int file, const text *key) {
  // An entry is code that this process will run, so nobody else may have been able to write it.
  struct stat status;
  const size_t image_start = sizeof(entry_header) + key->length;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) || (size_t)status.st_size <= image_start ||
      status.st_size > MAX_CACHE_BYTES)
    return (image){0};

  const size_t size = (size_t)status.st_size;
  char *bytes = malloc(size);
  if (bytes && read(file, bytes, size) == (ssize_t)size) {
    const image code = {bytes + image_start, size - image_start};
    const entry_header expected = header_of(key, code);
    if (memcmp(bytes, &expected, sizeof expected) == 0 && memcmp(bytes + sizeof expected, key->data, key->length) == 0)
      return (image){memmove(bytes, code.bytes, code.size), code.size};
  }
  free(bytes);
  return (image){0};
}

image disk_cache_load(const text *key) {
  char folder[PATH_MAX], path[PATH_MAX];
  if (!find_folder(folder) || !find_entry(key, folder, path)) return (image){0};
  const int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return (image){0};
  const image code = read_entry(file, key);
  if (code.bytes) futimens(file, NULL); // the entries used longest ago are the first to go
  close(file);
  return code;
}

static void make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
}

typedef struct census {
  int entries;
  int64_t bytes;
  time_t oldest_time;
  char oldest_name[NAME_MAX + 1];
} census;

static census take_census(DIR *listing) {
  census found = {0};
  rewinddir(listing);
  for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
    struct stat status;
    if (strncmp(entry->d_name, ENTRY_PREFIX, sizeof ENTRY_PREFIX - 1) != 0 ||
        fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || status.st_uid != geteuid())
      continue;
    found.bytes += status.st_size;
    if (found.entries++ == 0 || status.st_mtime < found.oldest_time) {
      found.oldest_time = status.st_mtime;
      snprintf(found.oldest_name, sizeof found.oldest_name, "%s", entry->d_name);
    }
  }
  return found;
}

static void evict(const char *folder) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  census found = take_census(listing);
  while (found.bytes > MAX_CACHE_BYTES && unlinkat(dirfd(listing), found.oldest_name, 0) == 0)
    found = take_census(listing);
  closedir(listing);
}

static bool write_whole(int file, const void *bytes, size_t size) { return write(file, bytes, size) == (ssize_t)size; }

void disk_cache_store(const text *key, image code) {
  char folder[PATH_MAX], path[PATH_MAX], draft[PATH_MAX];
  if (!find_folder(folder) || !find_entry(key, folder, path) ||
      snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= PATH_MAX)
    return;
  make_folders(path);
  const int file = mkostemp(draft, O_CLOEXEC);
  if (file < 0) {
    log_line("cannot write to the kernel cache in %s", folder);
    return;
  }
  const entry_header header = header_of(key, code);
  const bool is_whole = write_whole(file, &header, sizeof header) && write_whole(file, key->data, key->length) &&
                        write_whole(file, code.bytes, code.size);
  if (close(file) != 0 || !is_whole || rename(draft, path) != 0) unlink(draft);
  evict(folder);
}

void disk_cache_describe(text *to) {
  char folder[PATH_MAX];
  if (!find_folder(folder)) {
    text_add(to, "Kernel cache: none. Set IMPEL_CACHE_DIR to a folder.\n");
    return;
  }
  DIR *listing = opendir(folder);
  const census found = listing ? take_census(listing) : (census){0};
  text_add(to, "Kernel cache: %s, %d entries, %" PRId64 " of at most %d MiB%s\n", folder, found.entries,
           found.bytes >> 20, MAX_CACHE_MEBIBYTES, listing && access(folder, W_OK) != 0 ? ", not writable" : "");
  if (listing) closedir(listing);
}

#include "gpu/jit/embedded.h"

#include <string.h>

static const char KERNEL_FOLDER[] = "gpu/kernels/";

// Part of a string.
typedef struct piece {
  const char *start;
  size_t length;
} piece;

static bool starts_with(const char *line, const char *prefix) { return strncmp(line, prefix, strlen(prefix)) == 0; }

static int find_in_folder(piece folder, piece name) {
  for (int index = 0; index < embedded_file_count; index++) {
    const char *path = embedded_files[index].path;
    if (strlen(path) == folder.length + name.length && memcmp(path, folder.start, folder.length) == 0 &&
        memcmp(path + folder.length, name.start, name.length) == 0)
      return index;
  }
  return -1;
}

static int find_file(const char *includer, piece name) {
  const piece folders[] = {
      {includer, (size_t)(strrchr(includer, '/') + 1 - includer)}, {KERNEL_FOLDER, sizeof KERNEL_FOLDER - 1}, {"", 0}};
  int index = -1;
  for (size_t k = 0; index < 0 && k < sizeof folders / sizeof *folders; k++) index = find_in_folder(folders[k], name);
  return index;
}

static void include_file(source_text *to, const char *includer, piece name) {
  static const char INCLUDE[] = "#include \"";
  const int index = find_file(includer, name);
  if (index < 0) text_add(&to->text, "#error %.*s is not among the embedded files\n", (int)name.length, name.start);
  if (index < 0 || to->has_file[index]) return;
  to->has_file[index] = true;

  const embedded_file *file = &embedded_files[index];
  text_add(&to->text, "#line 1 \"%s\"\n", file->path);
  int number = 1;
  for (const char *line = file->text; *line; number++) {
    const size_t length = strcspn(line, "\n");
    if (starts_with(line, INCLUDE)) {
      const char *included = line + sizeof INCLUDE - 1;
      include_file(to, file->path, (piece){included, strcspn(included, "\"\n")});
      text_add(&to->text, "#line %d \"%s\"", number + 1, file->path);
    } else if (!starts_with(line, "#pragma once")) {
      text_add_bytes(&to->text, line, length);
    }
    text_add_bytes(&to->text, "\n", 1);
    line += length + (line[length] == '\n');
  }
}

void source_include(source_text *to, const char *name) { include_file(to, KERNEL_FOLDER, (piece){name, strlen(name)}); }

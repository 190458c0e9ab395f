#include "gpu/jit/recipe.h"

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

typedef struct expansion {
  text *to;
  bool has_file[MAX_EMBEDDED_FILES];
} expansion;

static void include_file(expansion *whole, const char *includer, piece name);

// `path` is null for the recipe itself.
static void expand_lines(expansion *whole, const char *lines, const char *path) {
  static const char INCLUDE[] = "#include \"";
  int number = 1;
  for (const char *line = lines; *line; number++) {
    const size_t length = strcspn(line, "\n");
    if (starts_with(line, INCLUDE)) {
      const char *included = line + sizeof INCLUDE - 1;
      include_file(whole, path ? path : KERNEL_FOLDER, (piece){included, strcspn(included, "\"\n")});
      if (path) text_add(whole->to, "#line %d \"%s\"", number + 1, path);
    } else if (!starts_with(line, "#pragma once")) {
      text_add_bytes(whole->to, line, length);
    }
    text_add_bytes(whole->to, "\n", 1);
    line += length + (line[length] == '\n');
  }
}

static void include_file(expansion *whole, const char *includer, piece name) {
  const int index = find_file(includer, name);
  if (index < 0) text_add(whole->to, "#error %.*s is not among the embedded files\n", (int)name.length, name.start);
  if (index < 0 || whole->has_file[index]) return;
  whole->has_file[index] = true;
  const embedded_file *file = &embedded_files[index];
  text_add(whole->to, "#line 1 \"%s\"\n", file->path);
  expand_lines(whole, file->text, file->path);
}

void recipe_expand(text *to, const char *recipe) { expand_lines(&(expansion){.to = to}, recipe, NULL); }

void recipe_key(text *to, const char *recipe) {
  for (const char *line = recipe; *line;) {
    const size_t length = strcspn(line, "\n");
    size_t kept = starts_with(line, "#line ") ? 0 : length;
    while (kept > 0 && strchr(" \t\r", line[kept - 1])) kept--;
    text_add_bytes(to, line, kept);
    if (kept > 0) text_add_bytes(to, "\n", 1);
    line += length + (line[length] == '\n');
  }
}

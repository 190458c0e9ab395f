// impel-bundle: compiles the programs of some records into one bundle. It needs NVRTC, but no GPU and no driver.
#include "gpu/cuda/gpu.h"
#include "gpu/jit/bundle_format.h"
#include "gpu/jit/compile.h"
#include "gpu/jit/record.h"

#include <impel.h>

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: impel-bundle --arch LIST --output FILE RECORD...\n"
    "Compiles the kernels that runs with IMPEL_RECORD have recorded, so that a program needs no NVRTC.\n"
    "\n"
    "  -a, --arch LIST     compute capabilities, such as 80,90. Each also serves its later minor versions.\n"
    "  -o, --output FILE   the bundle. If its name ends in .c, it is a source file that embeds the bundle.\n";

enum { EXIT_USAGE = 2, LARGEST_ARCHITECTURE = 9999 };

// One program for one architecture.
typedef struct unit {
  const recorded_program *program;
  int architecture;
  image code;
} unit;

typedef struct plan {
  const char *output;
  bool wants[LARGEST_ARCHITECTURE + 1];
  record programs;
  unit *units; // in the order of their architectures
  int unit_count;
} plan;

static bool read_architectures(plan *job, char *list, failure *why) {
  for (const char *word; (word = strsep(&list, ",; "));) {
    if (!*word) continue;
    char *end;
    const long number = strtol(word + (strncasecmp(word, "sm_", strlen("sm_")) == 0 ? strlen("sm_") : 0), &end, 10);
    if (*end || number < OLDEST_COMPUTE_CAPABILITY || number > LARGEST_ARCHITECTURE)
      return fail(why, IMPEL_ERROR_ARGUMENT,
                  "\"%s\" is not an architecture. Write a number from %d up: an H100's is 90.", word,
                  OLDEST_COMPUTE_CAPABILITY);
    job->wants[number] = true;
  }
  return true;
}

// The newest wanted architecture whose code a GPU runs, or 0.
static int architecture_for(const plan *job, int compute_capability) {
  for (int architecture = compute_capability; architecture_serves(architecture, compute_capability); architecture--)
    if (architecture > 0 && job->wants[architecture]) return architecture;
  return 0;
}

static bool is_needed(const plan *job, const recorded_program *recorded, int architecture) {
  for (int k = 0; k < recorded->capability_count; k++)
    if (architecture_for(job, recorded->capabilities[k]) == architecture) return true;
  return false;
}

static bool plan_architecture(plan *job, int architecture, failure *why) {
  if (!nvrtc_load(why)) return false;
  if (nvrtc_architecture_for(architecture, why) != architecture)
    return fail(why, IMPEL_ERROR_ARGUMENT,
                "NVRTC %d.%d does not know architecture %d. Set IMPEL_NVRTC to one that does.",
                cuda_major(nvrtc.version), cuda_minor(nvrtc.version), architecture);
  const int before = job->unit_count;
  for (const recorded_program *each = job->programs.first; each; each = each->next) {
    if (!is_needed(job, each, architecture)) continue;
    unit *grown = realloc(job->units, (size_t)(job->unit_count + 1) * sizeof *grown);
    if (!grown) return fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory.");
    job->units = grown;
    job->units[job->unit_count++] = (unit){.program = each, .architecture = architecture};
  }
  return job->unit_count > before ||
         fail(why, IMPEL_ERROR_ARGUMENT,
              "The records hold nothing for architecture %d. Record a run on such a GPU, or with a later release.",
              architecture);
}

static bool is_of_this_release(const recorded_program *recorded) {
  return strcmp(recorded->release, IMPEL_VERSION) == 0;
}

// A program of another release may no longer fit the kernels. It is then left out, since no call can ask for it.
static void compile_unit(unit *one, failure *shared) {
  char subject[MODULE_PHRASE_BYTES];
  snprintf(subject, sizeof subject, "the program at %s:%d", one->program->path, one->program->line);
  failure why = {.status = IMPEL_OK};
  one->code = compile_recipe(one->program->key, subject, one->architecture, TRUST_CACHE, &why);
  if (one->code.bytes || (why.status == IMPEL_ERROR_COMPILE && !is_of_this_release(one->program))) return;
#pragma omp critical
  fail(shared, why.status, "%s", why.message);
}

static bool compile_units(plan *job, failure *why) {
#pragma omp parallel for schedule(dynamic)
  for (int k = 0; k < job->unit_count; k++) {
    bool has_failed;
#pragma omp critical
    has_failed = why->status != IMPEL_OK;
    if (!has_failed) compile_unit(&job->units[k], why);
  }
  int kept = 0;
  for (int k = 0; k < job->unit_count; k++)
    if (job->units[k].code.bytes) job->units[kept++] = job->units[k];
  job->unit_count = kept;
  return why->status == IMPEL_OK;
}

static void warn_of_other_releases(const plan *job) {
  const recorded_program *other = job->programs.first;
  while (other && is_of_this_release(other)) other = other->next;
  if (other)
    fprintf(stderr,
            "impel-bundle: warning: %s:%d was recorded by Impel %s. The calls of %s may need other kernels, so record "
            "again into a new file.\n",
            other->path, other->line, other->release, IMPEL_VERSION);
}

// Returns where the bytes start.
static uint64_t add_padded(text *to, const void *bytes, size_t size) {
  const uint64_t offset = to->length;
  text_add_bytes(to, bytes, size);
  text_add_bytes(to, (char[BUNDLE_ALIGNMENT]){0}, -to->length % BUNDLE_ALIGNMENT);
  return offset;
}

static bool pack(const plan *job, text *bundle, failure *why) {
  bundle_header header = {BUNDLE_MARK, .nvrtc_version = (uint32_t)nvrtc.version,
                          .entry_count = (uint32_t)job->unit_count};
  bundle_release(header.release);
  text_add_bytes(bundle, &header, sizeof header);
  for (int k = 0; k < job->unit_count; k++) text_add_bytes(bundle, &(bundle_entry){0}, sizeof(bundle_entry));
  add_padded(bundle, "", 0);
  for (int k = 0; k < job->unit_count; k++) {
    const unit *one = &job->units[k];
    bundle_entry entry = {(uint64_t)one->architecture, .key_bytes = strlen(one->program->key),
                          .image_bytes = one->code.size};
    entry.key_offset = add_padded(bundle, one->program->key, entry.key_bytes);
    entry.image_offset = add_padded(bundle, one->code.bytes, entry.image_bytes);
    if (!bundle->out_of_memory) memcpy(bundle->data + sizeof header + (size_t)k * sizeof entry, &entry, sizeof entry);
  }
  if (bundle->out_of_memory) return fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory.");
  header.checksum = bundle_checksum(bundle->data, bundle->length);
  memcpy(bundle->data, &header, sizeof header);
  return true;
}

// Whole words compile several times faster than bytes do.
static void write_source(FILE *to, const text *bundle) {
  enum { WORDS_IN_A_LINE = 6 };
  fputs("// Written by impel-bundle. It adds its kernels when the program starts.\n#include <impel.h>\n\n"
        "static const uint64_t words[] = {",
        to);
  for (size_t k = 0; k < bundle->length / sizeof(uint64_t); k++) {
    uint64_t word;
    memcpy(&word, bundle->data + k * sizeof word, sizeof word);
    fprintf(to, "%s%#" PRIx64 ",", k % WORDS_IN_A_LINE ? "" : "\n", word);
  }
  fputs("\n};\n\n"
        "// Impel remembers a refusal, and reports it with the first call that cannot do without these kernels.\n"
        "__attribute__((constructor(101))) static void add_kernels(void) {\n"
        "  const impel_status status = impel_add_bundle(words, sizeof words);\n"
        "  (void)status;\n"
        "}\n",
        to);
}

static bool write_file(const char *path, const char *name, const text *bundle) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  const char *extension = strrchr(name, '.');
  if (extension && strcmp(extension, ".c") == 0)
    write_source(file, bundle);
  else
    fwrite(bundle->data, 1, bundle->length, file);
  const bool is_written = !ferror(file);
  return fclose(file) == 0 && is_written;
}

// A file is replaced by a rename, so that a failure leaves the earlier one as it was.
static bool store(const char *path, const text *bundle, failure *why) {
  struct stat status;
  text draft = {0};
  text_add(&draft, "%s.%ld.draft", path, (long)getpid());
  const bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
  const bool ok = is_special
                      ? write_file(path, path, bundle)
                      : !draft.out_of_memory && write_file(draft.data, path, bundle) && rename(draft.data, path) == 0;
  if (!ok) fail(why, IMPEL_ERROR_ARGUMENT, "%s cannot be written: %s.", path, strerror(errno));
  if (!ok && draft.data) unlink(draft.data);
  text_free(&draft);
  return ok;
}

static bool is_same_file(const char *first, const char *second) {
  struct stat a, b;
  return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool make_bundle(plan *job, char **paths, failure *why) {
  for (; *paths; paths++) {
    if (is_same_file(*paths, job->output))
      return fail(why, IMPEL_ERROR_ARGUMENT, "The output would replace the record %s. Name another file.", *paths);
    if (!record_read(&job->programs, *paths, why)) return false;
  }
  warn_of_other_releases(job);
  if (!job->programs.first) fputs("impel-bundle: warning: The records are empty, and so is the bundle.\n", stderr);
  for (int architecture = 0; job->programs.first && architecture <= LARGEST_ARCHITECTURE; architecture++)
    if (job->wants[architecture] && !plan_architecture(job, architecture, why)) return false;
  text bundle = {0};
  const bool ok = compile_units(job, why) && pack(job, &bundle, why) && store(job->output, &bundle, why);
  text_free(&bundle);
  return ok;
}

int main(int argc, char **argv) {
  static const struct option options[] = {{"arch", required_argument, NULL, 'a'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  static plan job;
  failure why = {.status = IMPEL_OK};
  unsetenv("IMPEL_LINE_INFO"); // a record has no line numbers
  unsetenv("IMPEL_DEBUG");
  int option;
  while ((option = getopt_long(argc, argv, "a:o:h", options, NULL)) == 'a' || option == 'o') {
    if (option == 'o')
      job.output = optarg;
    else
      read_architectures(&job, optarg, &why);
  }
  if (option == 'h') return fputs(USAGE, stdout) == EOF;
  if (why.status == IMPEL_OK &&
      (option != -1 || !job.output || optind == argc || !memchr(job.wants, true, sizeof job.wants))) {
    fputs(USAGE, stderr);
    return EXIT_USAGE;
  }
  if (why.status == IMPEL_OK && make_bundle(&job, argv + optind, &why)) return EXIT_SUCCESS;
  fprintf(stderr, "impel-bundle: %s\n", why.message);
  return EXIT_FAILURE;
}

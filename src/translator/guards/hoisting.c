#include "translator/guards/hoisting.h"

#include "translator/guards/markers.h"

enum { MAX_ACCESSES = 128, MAX_REGIONS_TRIED = 6, MAX_NODES_VISITED = 600, FEWEST_IN_STATEMENT = 2 };

// What is written to a variable, and when.
typedef struct history {
  int *times; // rising
  size_t count, capacity;
  const formula *value; // what it was last set to, by the change with the number `value_change`
  size_t value_change;
  bool starts_with_value;
} history;

// A part of a proof: that a span has some indices, or that the bytes from `first` up to `end` of some objects may be
// touched. Its C++ is `opening`, the interval of the indices, `closing`, and for memory those bytes.
typedef struct claim {
  const char *opening, *indices, *closing;
  size_t first, end; // 0 for a span
  bool writes;
  const char *read_address; // C++ for the lowest, if it is a span's or a captured pointer's, and moves with a stretch

  // Of single indices that differ by constants, such as `i - 1`, `i` and `i + 1`, only the outer two are checked.
  const c_type *index_type; // null unless `indices` is one value, to which the next two are added
  int64_t lowest, highest;
  struct claim *next;
} claim;

// ---- While the code is read

static region *loop_around(region *inner) { return !inner || inner->is_loop ? inner : loop_around(inner->outer); }

void note_fused_sum(parser *p) {
  region *loop = loop_around(p->checks.region);
  if (loop) loop->has_fused_sum = true;
}

void note_heavy_code(parser *p) {
  region *loop = loop_around(p->checks.region);
  if (loop) loop->is_heavy = true;
}

region *open_region(parser *p, bool is_loop) {
  if (is_loop) note_heavy_code(p);
  const function_state *state = p->at.function;
  const bool has_result = !state->in_statement_expression && state->function->type->target->shape != SHAPE_VOID;
  region *opened = ARENA_NEW(&p->memory, region);
  *opened = (region){.outer = p->checks.region,
                     .begin = p->tokens_read,
                     .branch_depth = p->checks.branch_depth,
                     .is_loop = is_loop,
                     .has_result = has_result};
  buffer_add(&p->memory, &p->at.function->statements, "%s%s", marker(p, MARK_BEGIN, opened),
             is_loop ? marker(p, MARK_LOOP, opened) : "");
  return p->checks.region = opened;
}

region *open_stretch(parser *p, const symbol *index) {
  region *opened = open_region(p, false);
  opened->stretched = index;
  return opened;
}

void close_region(parser *p, region *opened) {
  opened->end = p->tokens_read;
  p->checks.region = opened->outer;
  buffer_add(&p->memory, &p->at.function->statements, "%s", marker(p, MARK_END, opened));
}

void note_label(parser *p, const region *outside) {
  for (region *inside = p->checks.region; inside && inside != outside; inside = inside->outer) inside->has_label = true;
}

void note_change(parser *p, const expression *target, const expression *value, bool is_declaration) {
  symbol *variable = target->within;
  if (!variable) return;
  const bool is_whole = !target->route && target->type == variable->value.type;
  if (!is_whole && variable->value.provenance) variable->value.provenance->is_loose = true;
  if (!variable->history) variable->history = ARENA_NEW(&p->memory, history);
  history *past = variable->history;
  past->times = arena_reserve(&p->memory, past->times, &past->capacity, past->count + 1, sizeof *past->times);
  past->starts_with_value |= is_declaration && past->count == 0;
  if (value && is_whole) {
    past->value = formula_of(p, value);
    past->value_change = past->count;
  }
  past->times[past->count++] = p->tokens_read;
}

static bool has_branches(const token *first, const token *end) {
  for (; first < end; first++)
    if (token_is(first, "?") || token_is(first, "&&") || token_is(first, "||") || token_is(first, "{")) return true;
  return false;
}

void note_counter(region *loop, const formula *test, const formula *move) {
  if (!test || !move || test->kind != FORMULA_COMPARISON || move->kind != FORMULA_STEP) return;
  const formula *tested = test->left->kind == FORMULA_CAST ? test->left->left : test->left;
  const symbol *counter = move->left->variable;
  if (tested->kind != FORMULA_VARIABLE || tested->variable != counter || (test->sign[0] == '<') != (move->value > 0))
    return;
  loop->condition = test;
  loop->step = move;
}

void note_start(region *loop, const token *first, const token *end, int time) {
  const history *past = loop->step ? loop->step->left->variable->history : NULL;
  if (past && past->value_change + 2 == past->count && past->times[past->value_change] > time &&
      !has_branches(first, end))
    loop->start = past->value;
}

// ---- The values of a formula while a region runs

typedef struct prover {
  parser *parser;
  const region *region;
  int budget; // of nodes to visit, since a variable can stand for a formula
} prover;

static size_t changes_up_to(const history *past, int time) {
  size_t low = 0, high = past ? past->count : 0;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (past->times[middle] <= time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static size_t changes_in(const region *where, const symbol *variable) {
  return changes_up_to(variable->history, where->end) - changes_up_to(variable->history, where->begin);
}

static bool may_change_unseen(const parser *p, const symbol *variable) {
  return variable->addresses > 0 && !variable->is_static && (variable != p->checks.env || variable->exposures > 0);
}

bool captures_are_fixed(const parser *p) { return p->checks.env->exposures == 0 && !p->checks.entry_is_called; }

static bool is_invariant(const prover *by, const formula *leaf) {
  return !may_change_unseen(by->parser, leaf->variable) && changes_in(by->region, leaf->variable) == 0 &&
         leaf->variable != by->region->stretched;
}

// What a variable stands for, if only its declaration ever sets it.
static const formula *definition_of(const prover *by, const formula *leaf) {
  const history *past = leaf->variable->history;
  const bool is_defined = past && past->count == 1 && past->starts_with_value &&
                          leaf->type == leaf->variable->value.type && !may_change_unseen(by->parser, leaf->variable);
  return is_defined ? past->value : NULL;
}

// C++ for the one value that an integer has; else null.
static const char *point_code(prover *by, const formula *value) {
  parser *p = by->parser;
  if (!value || by->budget-- < 0) return NULL;
  if (value->kind == FORMULA_CONSTANT) return value->code;
  if (value->kind == FORMULA_VARIABLE)
    return is_invariant(by, value) ? value->code : point_code(by, definition_of(by, value));
  const char *left = point_code(by, value->left);
  if (left && value->kind == FORMULA_CAST) return CODE(p, "((%s)%s)", value->type->code, left);
  const char *right = left ? point_code(by, value->right) : NULL;
  return right ? CODE(p, "((%s)(%s %s %s))", value->type->code, left, value->sign, right) : NULL;
}

static const char *interval_code(prover *by, const formula *value);

// Arithmetic wraps, so the numbers of an interval are its true values only after this.
static const char *exact_interval_code(prover *by, const formula *value) {
  const char *point = point_code(by, value);
  if (point) return CODE(by->parser, "impel_point(%s)", point);
  const char *interval = interval_code(by, value);
  return interval ? CODE(by->parser, "impel_exact<%s>(%s)", value->type->code, interval) : NULL;
}

static const char *counter_code(prover *by, const formula *leaf) {
  parser *p = by->parser;
  if (leaf->variable == by->region->stretched && !may_change_unseen(p, leaf->variable) && !leaf->variable->history)
    return CODE(p, "impel_stretch_from(self, %s)", leaf->code);
  const region *loop = leaf->region;
  while (loop && loop != by->region && !(loop->step && loop->step->left->variable == leaf->variable))
    loop = loop->outer;
  if (!loop || !loop->step || loop->step->left->variable != leaf->variable || changes_in(loop, leaf->variable) != 1 ||
      may_change_unseen(p, leaf->variable))
    return NULL;
  const char *start =
      loop == by->region ? CODE(p, "impel_point(%s)", leaf->code) : exact_interval_code(by, loop->start);
  const char *limit = start ? exact_interval_code(by, loop->condition->right) : NULL;
  return limit ? CODE(p, "impel_counter<%s, %s, %lld, %d>(%s, %s)", leaf->type->code, loop->condition->type->code,
                      (long long)loop->step->value, loop->condition->sign[1] == '=', start, limit)
               : NULL;
}

static const char *operation_code(prover *by, const formula *value) {
  parser *p = by->parser;
  const char sign = value->sign[0];
  if (!strchr("+-*<", sign)) return NULL;
  const char *factor = sign == '<'   ? CODE(p, "1ull << %d", (int)value->value)
                       : sign == '*' ? point_code(by, value->right)
                                     : NULL;
  const formula *varying = value->left;
  if (sign == '*' && !factor) {
    factor = point_code(by, value->left);
    varying = factor ? value->right : NULL;
  }
  const char *left = interval_code(by, varying);
  if (left && factor) return CODE(p, "impel_times(%s, %s)", left, factor);
  const char *right = left ? interval_code(by, value->right) : NULL;
  return right ? CODE(p, "impel_%s(%s, %s)", sign == '+' ? "plus" : "minus", left, right) : NULL;
}

// C++ for an impel_interval that holds all values of an integer; else null.
static const char *interval_code(prover *by, const formula *value) {
  const char *point = point_code(by, value);
  if (point) return CODE(by->parser, "impel_point(%s)", point);
  if (!value || by->budget < 0) return NULL;
  if (value->kind == FORMULA_CAST) return exact_interval_code(by, value->left);
  if (value->kind == FORMULA_OPERATION) return operation_code(by, value);
  const formula *definition = definition_of(by, value);
  return definition ? interval_code(by, definition) : counter_code(by, value);
}

// Where a pointer or a span starts from, and the bytes that it is moved by.
typedef struct place {
  const formula *root;
  const char *offsets;
} place;

static const char NO_OFFSET[] = "impel_point(0)";

// A variable that is just a copy of a captured pointer or span stands for that, whose checks cost less.
static const formula *capture_behind(const prover *by, const formula *variable) {
  const formula *value = definition_of(by, variable);
  return value && value->kind == FORMULA_VARIABLE && value->variable == by->parser->checks.env &&
                 value->variable->exposures == 0
             ? value
             : variable;
}

// A step that varies must keep the alignment, since only the first address is tested for that.
static bool locate(prover *by, const formula *pointer, size_t alignment, place *found) {
  if (!pointer || by->budget-- < 0) return false;
  if (pointer->kind == FORMULA_VARIABLE) pointer = capture_behind(by, pointer);
  if (pointer->kind == FORMULA_ADDRESS || (pointer->kind == FORMULA_VARIABLE && is_invariant(by, pointer))) {
    *found = (place){pointer, NO_OFFSET};
    return true;
  }
  if (pointer->kind == FORMULA_VARIABLE) return locate(by, definition_of(by, pointer), alignment, found);
  if (pointer->value % (int64_t)alignment != 0 && !point_code(by, pointer->right)) return false;
  const char *count = locate(by, pointer->left, alignment, found) ? exact_interval_code(by, pointer->right) : NULL;
  if (count)
    found->offsets = CODE(by->parser, "impel_moved(%s, %s, %lld)", found->offsets, count, (long long)pointer->value);
  return count != NULL;
}

// ---- Proofs

// The calls that set a pointer, if it is a parameter that nothing else sets.
static const passed_pointer *arguments_behind(const formula *pointer) {
  const provenance *from = pointer->kind == FORMULA_VARIABLE ? pointer->variable->value.provenance : NULL;
  return from && from == pointer->provenance && !pointer->variable->history && !(from->flags & MAY_BE_UNKNOWN)
             ? from->arguments
             : NULL;
}

static bool leads_inside(const formula *at, uint64_t offset, const memory_access *access, int *budget) {
  for (; at && at->kind == FORMULA_OFFSET && at->right->kind == FORMULA_CONSTANT; at = at->left)
    offset += (uint64_t)at->right->value * (uint64_t)at->value;
  if (!at || --*budget < 0) return false;
  if (at->kind != FORMULA_ADDRESS) {
    const passed_pointer *first = arguments_behind(at), *each = first;
    while (each && leads_inside(each->formula, offset, access, budget)) each = each->next;
    return first && !each;
  }
  const c_type *whole = at->variable->value.type;
  return (!at->variable->is_static || access->use == USE_READ) && offset < whole->size &&
         access->bytes <= whole->size - offset && whole->alignment >= access->alignment &&
         (offset - access->offset) % access->alignment == 0;
}

bool is_plainly_inside(const memory_access *access) {
  return leads_inside(access->pointer, access->offset, access, &(int){MAX_NODES_VISITED});
}

// Takes a small constant off the end of a sum.
static const formula *without_constant(const formula *index, int64_t *constant) {
  const bool ends_in_constant = index->kind == FORMULA_OPERATION && strchr("+-", index->sign[0]) &&
                                index->right->kind != FORMULA_VARIABLE && index->right->size <= 2;
  const formula *last = !ends_in_constant ? NULL : index->right->left ? index->right->left : index->right;
  if (!last || last->kind != FORMULA_CONSTANT || (uint64_t)last->value > INT16_MAX) return index;
  *constant = index->sign[0] == '-' ? -last->value : last->value;
  return index->left;
}

// Sets the indices of a claim about `pointer`, and finds where they count from. Returns the step, or 0 on failure.
static int64_t read_indices(prover *by, const formula *pointer, size_t alignment, claim *made, place *start) {
  if (!locate(by, pointer, alignment, start)) return 0;
  if (pointer->kind != FORMULA_OFFSET || pointer->value == 0) {
    made->indices = NO_OFFSET;
    return 1;
  }
  if (!locate(by, pointer->left, alignment, start)) return 0;
  const formula *index = pointer->right;
  if (index->kind == FORMULA_CAST && index->type->size == sizeof(int64_t)) index = index->left;
  if (pointer->value % (int64_t)alignment == 0 && point_code(by, index)) {
    made->index_type = index->type;
    made->indices = point_code(by, without_constant(index, &made->lowest));
    made->highest = made->lowest;
  } else {
    made->indices = exact_interval_code(by, index);
  }
  return made->indices ? pointer->value : 0;
}

// The capture whose elements the access counts in, if it is one. The first access says what those elements are.
static const captured_address *indexed_capture(const memory_access *access, const place *start, int64_t step) {
  const provenance *from = start->root->provenance;
  captured_address *capture = from && !from->is_loose && start->offsets == NO_OFFSET ? from->capture : NULL;
  if (!capture || step < (int64_t)(access->offset + access->bytes) || step % (int64_t)access->alignment != 0)
    return NULL;
  if (capture->size == 0)
    *capture = (captured_address){capture->offset, (size_t)step, access->alignment, capture->is_span};
  return capture->size == (size_t)step && capture->alignment >= access->alignment ? capture : NULL;
}

static const char *moving_address(parser *p, const place *start, const claim *made, int64_t step) {
  if (!strstr(made->indices, "impel_stretch_from")) return NULL;
  return CODE(p, "impel_start(%s) + %s.low * %lld", start->root->code, made->indices, (long long)step);
}

static bool claim_memory(prover *by, const memory_access *access, claim *made) {
  parser *p = by->parser;
  place start;
  const int64_t step = read_indices(by, access->pointer, access->alignment, made, &start);
  if (step == 0) return false;
  const captured_address *capture = indexed_capture(access, &start, step);
  if (capture) {
    made->opening = CODE(p, "impel_capture_allows(self, %d, ", (int)(capture - p->checks.captured));
    made->closing = "";
    if (access->use == USE_READ) made->read_address = moving_address(p, &start, made, step);
    return true;
  }
  const provenance *from = start.root->provenance;
  made->opening = CODE(p, "impel_allows<%s, %zu>(self, %s, impel_start(%s), impel_moved(%s, ",
                       lookup_for(p, from) == LOOKUP_NONE ? "0" : "lookup", access->alignment, settled_bounds(from),
                       start.root->code, start.offsets);
  made->closing = CODE(p, ", %lld)", (long long)step);
  made->first = access->offset;
  made->end = access->offset + access->bytes;
  made->writes = access->use != USE_READ;
  return true;
}

static bool claim_indices(prover *by, const memory_access *access, claim *made) {
  place start;
  const int64_t step = read_indices(by, access->pointer, 1, made, &start);
  if (step == 0) return false;
  if (access->is_read) made->read_address = moving_address(by->parser, &start, made, step);
  made->opening = CODE(by->parser, "impel_span_allows(%s, %s, ", start.root->code, access->element);
  made->closing = "";
  return true;
}

static bool can_join(const claim *a, const claim *b) {
  return strcmp(a->opening, b->opening) == 0 && strcmp(a->closing, b->closing) == 0 && a->index_type == b->index_type &&
         strcmp(a->indices, b->indices) == 0;
}

static void add_claim(parser *p, region *to, const claim *added) {
  claim **link = &to->claims;
  while (*link && !can_join(*link, added)) link = &(*link)->next;
  if (!*link) {
    *link = ARENA_NEW(&p->memory, claim);
    **link = *added;
  }
  claim *joined = *link;
  if (added->lowest < joined->lowest) joined->lowest = added->lowest;
  if (added->highest > joined->highest) joined->highest = added->highest;
  if (added->first < joined->first) joined->first = added->first;
  if (added->end > joined->end) joined->end = added->end;
  joined->writes |= added->writes;
  if (added->read_address) joined->read_address = added->read_address;
}

static bool try_region(parser *p, memory_access *access, region *tried) {
  prover by = {p, tried, MAX_NODES_VISITED};
  claim indices = {0}, memory = {0};
  if (tried->stretched && p->loops_read > 0) return false; // each loop has a closer proof of its own
  if (tried->has_label || tried->access_count == MAX_ACCESSES || access->bytes == 0 ||
      (access->element && !claim_indices(&by, access, &indices)) ||
      (needs_guard(access) && !claim_memory(&by, access, &memory)))
    return false;
  if (indices.opening) add_claim(p, tried, &indices);
  if (memory.opening) add_claim(p, tried, &memory);
  tried->access_count++;
  access->prover = tried;
  access->is_stretch_indexed = tried->stretched && memory.end == 0;
  return true;
}

static bool try_from_outside(parser *p, memory_access *access, region *innermost, int tries) {
  return innermost && tries > 0 && innermost->branch_depth == access->branch_depth &&
         (try_from_outside(p, access, innermost->outer, tries - 1) || try_region(p, access, innermost));
}

void hoist(parser *p, memory_access *access) {
  if (access->pointer) try_from_outside(p, access, access->region, MAX_REGIONS_TRIED);
}

// C++ for whether a loop that counts is over before it starts; else null.
static const char *emptiness_code(parser *p, const region *loop) {
  const formula *test = loop->always_runs ? NULL : loop->condition;
  const char *limit = test ? point_code(&(prover){p, loop, MAX_NODES_VISITED}, test->right) : NULL;
  return limit ? CODE(p, "!((%s)%s %s %s)", test->type->code, loop->step->left->code, test->sign, limit) : NULL;
}

static void write_claim(parser *p, buffer *to, const claim *made, int64_t constant) {
  const char *indices = made->index_type ? CODE(p, "impel_point((%s)(%s + %lldull))", made->index_type->code,
                                                made->indices, (long long)constant)
                                         : made->indices;
  buffer_add(&p->memory, to, "%s%s%s%s", to->length > 0 ? " & " : "", made->opening, indices, made->closing);
  if (made->end > 0) buffer_add(&p->memory, to, ", %zu, %zu, %d", made->first, made->end, made->writes);
  buffer_add(&p->memory, to, ")");
}

const char *proof_of(parser *p, const region *checked) {
  const bool pays_at_once = checked->is_loop || checked->stretched || p->checks.copy == COPY_QUICK;
  if (checked->access_count < (pays_at_once ? 1 : FEWEST_IN_STATEMENT)) return NULL;
  buffer proof = {0};
  for (const claim *each = checked->claims; each; each = each->next) {
    write_claim(p, &proof, each, each->lowest);
    if (each->highest > each->lowest) write_claim(p, &proof, each, each->highest);
  }
  const char *is_empty = emptiness_code(p, checked);
  return is_empty ? CODE(p, "%s || (%s)", is_empty, proof.data) : proof.data;
}

const char *prefetches_of(parser *p, const region *stretch) {
  buffer code = {0};
  for (const claim *each = stretch->claims; each; each = each->next) {
    const claim *first = stretch->claims;
    while (first != each && !(first->read_address && strcmp(first->opening, each->opening) == 0)) first = first->next;
    if (each->read_address && first == each) buffer_add(&p->memory, &code, "prefetch_line(%s); ", each->read_address);
  }
  return code.data ? code.data : "";
}

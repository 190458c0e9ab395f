// The words for a call's arguments and faults.
#include "call/unwritten.h"
#include "core/table_code.h"
#include "translator/units.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_QUOTE = 160 };

static const char *const option_names[ARGUMENT_IDS] = {[OPTION_INIT] = "init",
                                                       [OPTION_OP] = "op",
                                                       [OPTION_LESS] = "less",
                                                       [OPTION_EQUAL] = "equal",
                                                       [OPTION_VALUES] = "values",
                                                       [OPTION_KEYS] = "keys",
                                                       [OPTION_SEGMENTS] = "segments",
                                                       [OPTION_DESCENDING] = "descending",
                                                       [OPTION_HASH] = "hash",
                                                       [OPTION_AXIS] = "axis",
                                                       [OPTION_K] = "k",
                                                       [OPTION_SMALLEST] = "smallest",
                                                       [OPTION_ON] = "on"};

static const char *skip_literal(const char *at) {
  const char quote = *at++;
  for (; *at && *at != quote; at++)
    if (*at == '\\' && at[1]) at++;
  return *at ? at : at - 1;
}

static const char *end_of_argument(const char *at) {
  for (int depth = 0; *at && (*at != ',' || depth > 0); at++) {
    if (*at == '"' || *at == '\'')
      at = skip_literal(at);
    else
      depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
  }
  return at;
}

static bool names_option(const char *written, const char *option) {
  return written[0] == '.' && strncmp(written + 1, option, strlen(option)) == 0 &&
         strchr(" =.", written[1 + strlen(option)]);
}

static const char *find_argument(const char *list, int argument) {
  const char *option = option_names[argument];
  for (int position = 0; *list; position++) {
    list += strspn(list, " ,");
    if (option ? names_option(list, option) : position == argument) return list;
    list = end_of_argument(list);
  }
  return NULL;
}

const char *argument_text(call *c, int argument) {
  // A message quotes at most this many arguments at once.
  static _Thread_local char quotes[4][LONGEST_QUOTE + 8];
  static _Thread_local unsigned turn;
  char *quote = quotes[turn++ % 4];

  const char *written = c->site && c->site->arguments ? find_argument(c->site->arguments, argument) : NULL;
  if (written) {
    const int length = (int)(end_of_argument(written) - written);
    snprintf(quote, sizeof quotes[0], "`%.*s%s`", length > LONGEST_QUOTE ? LONGEST_QUOTE : length, written,
             length > LONGEST_QUOTE ? "..." : "");
  } else if (option_names[argument]) {
    snprintf(quote, sizeof quotes[0], "`.%s`", option_names[argument]);
  } else {
    snprintf(quote, sizeof quotes[0], "argument %d", argument + 1);
  }
  return quote;
}

bool refuse_short_output(call *c, int argument, int64_t needed, int64_t room) {
  return REFUSE(c, BOUNDS, "the output %s has too few elements: needs %lld, has %lld. Make it longer.",
                argument_text(c, argument), (long long)needed, (long long)room);
}

static const char *element_text(char *buffer, size_t size, long long code) {
  const impel_type *number = number_of_kind(code & 0xff);
  if (number) return number->name;
  snprintf(buffer, size, "a %lld-byte struct", code >> 8);
  return buffer;
}

static bool refuse_key(call *c, const fault *found, const char *who) {
  char wanted[40], held[40];
  const long long element = found->limit & ~IMPEL_TABLE_MARK;
  if (element == 1)
    return REFUSE(c, ARGUMENT, "%s used a table that was never set. Give it one from impel_table_create.", who);
  if (element == 0)
    return REFUSE(c, TYPE, "%s must use impel_find_by on a table with `.hash`, and impel_find_in on any other.", who);
  return REFUSE(c, TYPE, "%s looked for %s in a table, but each key of that is %s.", who,
                element_text(wanted, sizeof wanted, found->value), element_text(held, sizeof held, element));
}

static bool report_function_fault(call *c, const fault *found) {
  char who[800] = "a function", wanted[40], held[40];
  const user_function *user = user_function_at(found->subject);
  if (user)
    snprintf(who, sizeof who, "`%s` (%s:%d)", user->declaration->name, user->declaration->file,
             user->declaration->line);

  const char *file = user ? site_file(user->declaration->unit, (unsigned)found->site) : NULL;
  if (file && found->kind == FAULT_ASSERTION)
    return REFUSE(c, ASSERTION, "the assert at %s:%lld failed in %s.", file, found->value, who);
  if (file)
    snprintf(who + strlen(who), sizeof who - strlen(who), ", at %s:%d,", file, site_line((unsigned)found->site));

  if (explain_unwritten_span(c, found, who)) return false;
  if (found->kind == FAULT_ASSERTION)
    return REFUSE(c, ASSERTION, "the assert on line %lld failed in %s.", found->value, who);
  if (found->kind == FAULT_SPAN_INDEX && found->limit < 0)
    return REFUSE(c, BOUNDS, "%s used %lld indices on a grid of %lld axes.", who, found->value, -found->limit);
  if (found->kind == FAULT_SPAN_INDEX)
    return REFUSE(c, BOUNDS, "%s used index %lld of a span of length %lld. The outputs are unspecified.", who,
                  found->value, found->limit);
  if (found->kind == FAULT_SUBSPAN)
    return REFUSE(c, BOUNDS,
                  "%s took the part from %lld to %lld of a span of length %lld. The outputs are unspecified.", who,
                  found->position, found->value, found->limit);
  if (found->limit & IMPEL_TABLE_MARK) return refuse_key(c, found, who);
  if (found->limit == 0)
    return REFUSE(c, ARGUMENT, "%s used a span that was never set. Give it one from impel_span_of.", who);
  return REFUSE(c, TYPE, "%s asked impel_at for %s, but each element of the span is %s.", who,
                element_text(wanted, sizeof wanted, found->value), element_text(held, sizeof held, found->limit));
}

bool refuse_for_fault(call *c) {
  const fault *found = &c->work.fault;
  if (found->kind == FAULT_INDEX && found->subject / SHORT_OUTPUT == 1)
    return refuse_short_output(c, (int)found->subject - SHORT_OUTPUT, found->value, found->limit - 1);
  if (found->kind == FAULT_INDEX && found->subject / REPEATED_INDEX == 1)
    return REFUSE(c, COLLISION,
                  "in %s, the index %lld occurs more than once, so working in place would lose an element. Make "
                  "the indices differ, or work on an impel_clone.",
                  argument_text(c, (int)found->subject - REPEATED_INDEX), found->value - 1);
  if (found->kind == FAULT_INDEX)
    return REFUSE(c, BOUNDS, "in %s, index [%lld] is %lld, but the range that it indexes has %lld elements.",
                  argument_text(c, (int)(found->subject % ARGUMENT_IDS)), found->position, found->value, found->limit);
  report_function_fault(c, found);
  const size_t length = strlen(c->why.message);
  if (c->work.fault_scene)
    snprintf(c->why.message + length, sizeof c->why.message - length, " %s", c->work.fault_scene);
  return false;
}

// Turns named options into an impel_options.
#ifndef IMPEL_DETAIL_NAMED_OPTIONS_H
#define IMPEL_DETAIL_NAMED_OPTIONS_H

// Keeps GCC from asking for braces around a bare number in `.init`.
#pragma GCC system_header

// Clang asks wherever the macro is used.
#ifdef __clang__
#define IMPEL_ALLOW_BARE_NUMBERS \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wmissing-braces\"")
#define IMPEL_END_BARE_NUMBERS _Pragma("clang diagnostic pop")
#else
#define IMPEL_ALLOW_BARE_NUMBERS
#define IMPEL_END_BARE_NUMBERS
#endif

#define IMPEL_ALL_OPTIONS(...)                                                            \
  impel_settle_init(IMPEL_ALLOW_BARE_NUMBERS &(struct {                                   \
                      impel_options named;                                                \
                    }){.named.size = sizeof(impel_options),                               \
                       .named.has_axis = IMPEL_EACH(IMPEL_IS_AXIS, ~, __VA_ARGS__) false, \
                       IMPEL_EACH(IMPEL_OPTION, ~, __VA_ARGS__)}                          \
                        .named,                                                           \
                    IMPEL_EACH(IMPEL_IS_BARE_NUMBER, ~, __VA_ARGS__) false IMPEL_END_BARE_NUMBERS)

// Only the text tells `.axis = 0` from no axis at all.
#define IMPEL_IS_AXIS(unused, k, option) \
  __extension__(__builtin_strncmp(#option, ".axis", 5) == 0 || __builtin_strncmp(#option, ". axis", 6) == 0) ||

// Any option fills this union whole, so one more initialiser starts a second element. Only a bare number leaves a part
// of `init` to fill. A new member of impel_options needs one here too.
typedef union impel_any_option {
  impel_site site;
  impel_place on;
  impel_queue *queue;
  int32_t threads, axis;
  impel_check_level check;
  bool descending, smallest;
  size_t k;
  impel_value init;
  impel_function op, less, equal, hash;
  impel_range values, keys, segments;
} impel_any_option;
#define IMPEL_IS_BARE_NUMBER(unused, k, option) \
  sizeof((impel_any_option[]){[0] option, { 0 }}) == sizeof(impel_any_option) ||

IMPEL_INLINE const impel_options *impel_settle_init(impel_options *options, bool is_bare_number) {
  if (is_bare_number)
    options->init = impel_value_of_number(__real__ options->init.number, __imag__ options->init.number);
  return options;
}

#endif

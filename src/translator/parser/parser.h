// A one-pass parser of C that writes C++ as it goes. It knows the type of every expression, so it spells out each
// conversion and leaves nothing to the rules in which C++ differs. It reads only code that a C compiler has accepted,
// so it looks for what a device cannot do, not for mistakes; but any text at all ends in a result or a refusal.
//
// This header holds the parser's state and the parts of its grammar, which call each other as C's own rules do.
#ifndef IMPEL_TRANSLATOR_PARSER_PARSER_H
#define IMPEL_TRANSLATOR_PARSER_PARSER_H

#include "translator/c_types.h"
#include "translator/catalog.h"
#include "translator/guards/state.h"

enum { MAX_NESTING = 200, MAX_TOKENS_READ = 2000000, MAX_OBJECT_BYTES = 1 << 30 };

typedef struct expression {
  c_type *type;
  const char *code; // C++, which binds at least as tightly as the C that it stands for
  bool is_constant; // then one of the next two is its value
  uint64_t integer; // sign-extended
  long double real;
  bool takes_anything;             // it names a template of the prelude
  bool is_in_library;              // it names a function of the library
  bool is_device_function;         // and one that has no body there
  struct symbol *within;           // the variable that this lvalue is a part of
  struct symbol *points_into;      // the variable that this pointer was just taken from
  const struct route *route;       // how this lvalue is reached, if by a pointer; see access.c
  bool is_volatile;                // of an lvalue
  bool is_null;                    // a null pointer constant
  const struct expression *holder; // the record or impel_unaligned around an lvalue that C++ has no reference to
  const c_member *member;          // this lvalue within `holder`
  c_type *bit_field_type;          // as declared, if this is the value of a bit-field; `type` is the promoted one
  const struct factors *factors;   // if this is a product that impel_fast_math lets a sum take in
  const char *unrounded;           // of arithmetic on halves: the float that it came to
  const struct call_parts *call;   // if this is the result of a call that has effects

  struct memory_access *span_access; // the impel_at that this pointer comes straight from
  const struct formula *formula;     // see guards/formulas.h
  struct provenance *provenance;     // of a pointer or a span; see guards/provenance.h
} expression;

typedef enum symbol_kind { SYMBOL_TYPE, SYMBOL_VALUE, SYMBOL_MUTABLE_STATIC } symbol_kind;

typedef struct symbol {
  symbol_kind kind;
  expression value;              // of a type's name, only `type`
  const char *name;              // null for a literal
  const expression *known_value; // of a static number, which the initialiser of another may use
  const expression *alias;       // what the name stands for, if it has no variable of its own
  bool is_const, is_volatile, is_static;
  bool says_signed, is_enum; // of a type's name; see `declared`
  int exposures;             // writes to it, and pointers to it that are not known to be used for reading only
  int addresses;             // pointers to it that are not followed at once
  bool is_listed;
  struct symbol *next_listed;
  struct call_link *calls; // of a function; see recursion.c
  int caller_count;
  size_t frame_bytes; // of a function: its variables that cannot stay in registers
  bool is_entry;      // the kernel calls this function

  struct provenance *address_provenance;
  struct provenance **passed; // of a function's parameters and result
  struct history *history;    // see guards/hoisting.c
} symbol;

static inline bool names_function(const expression *callee) {
  return callee->within && callee->within->value.type->shape == SHAPE_FUNCTION;
}

typedef struct scope {
  struct scope *parent;
  dictionary names, tags; // of symbol and of c_type
  const catalog *catalog; // of the file and of the library; else null
} scope;

// A function whose prototype was read, and whose body waits.
typedef struct pending_function {
  struct pending_function *next;
  const char *name, *code_name, *linkage;
  symbol *symbol;
  c_type *type;
  const token *body;
  const source_item *item;
  scope *home;
} pending_function;

// The function being read. Its variables all get unique names and move to its top, so that no jump passes one.
typedef struct function_state {
  const pending_function *function;
  buffer variables, statements;
  c_type *switch_type;
  struct region *switch_region; // the one around the innermost switch
  buffer *case_ranges;          // of the innermost switch; see statements.c
  int loops;
  bool in_statement_expression;
  bool may_have_stopped; // a fault may have been raised since the last IMPEL_STOP
} function_state;

// Where the parser is. Reading a file's item on demand sets this aside.
typedef struct position {
  const token *token;
  const source_item *item;
  scope *scope;
  function_state *function; // null at file scope and in the initialiser of a static
  bool initialises_static;
} position;

typedef struct parser {
  arena memory;
  position at;
  scope file, library;
  const impel_declaration *subject; // the function that refusals are about, or null
  bool guards;                      // it guards pointers
  dictionary items_read;
  const struct folding *foldings;         // made by sites.c on first use
  symbol *local_objects, *static_objects; // those whose address was taken
  int depth, tokens_read, loops_read, names_made;
  struct call_link *callees; // every function that is called
  bool calls_through_pointer;
  check_state checks;
  dictionary *repeated_values; // under a range of designators; see initializers.c
  int effects_read;            // assignments, and calls that may change something
  size_t copied_bytes;         // in the copies and variables of large objects that were read

  bool writes_through_pointer; // so a large parameter cannot stay the caller's object
  bool asks_about_writes;      // some parameter depends on that

  // If a first pass finds that a plain pointer may be misaligned, a second takes none to be aligned.
  bool hides_misalignment, distrusts_alignment;

  // The output so far.
  c_type *named_records;
  c_type *complete_records, **complete_records_end; // each after those that it holds
  pending_function *pending;
  buffer forward_declarations, constants, definitions;
  bool can_fault;
} parser;

// ---- parser.c: tokens, refusals and names

void parser_start(parser *p, const catalog *file, const catalog *library);

// Gives up. The text continues a sentence whose subject is the code being read: "uses ...".
PRINTF_LIKE(2) _Noreturn void refuse(parser *p, const char *format, ...);
_Noreturn void refuse_syntax(parser *p);
void refuse_if_unlisted_macro(parser *p, const char *name);

static inline bool next_is(const parser *p, const char *text) { return token_is(p->at.token, text); }
const token *advance(parser *p);
bool take(parser *p, const char *text);
void expect(parser *p, const char *text);
const char *expect_name(parser *p);
void skip_brackets(parser *p);

// A type's kind as the program's own headers give it. Those of 0.1.0 know none past long double.
impel_kind kind_in_program(const parser *p, const c_type *type);

// What the C compiler reported about the item being read; see <impel/detail/facts.h>.
uint32_t facts_of(const parser *p);
static inline bool has_fact(const parser *p, uint32_t fact) { return facts_of(p) & fact; }

// Plain char, as the item being read has it.
c_type *char_type(const parser *p);

// Every cycle in the grammar passes a pair of these, which bounds the stack.
void descend(parser *p);
static inline void ascend(parser *p) { p->depth--; }

#define CODE(p, ...) arena_format(&(p)->memory, __VA_ARGS__)

// Names in C++ end in a number, so none is a keyword or a macro.
const char *numbered_name(parser *p, const char *name, size_t number);
const char *unique_name(parser *p, const char *name);
const char *member_code(parser *p, const c_type *record, const c_member *member);

const char *without_builtin_prefix(const char *name);

// A C++ string literal of any bytes.
const char *quoted(parser *p, const char *bytes, size_t length);

// The line in the user's file of a token of the item being read. All the text of a macro is on the macro's line.
int line_of(const parser *p, const token *one);

// Starts a line that NVRTC attributes to the next token.
const char *line_directive(parser *p);

// ---- scopes.c

void open_scope(parser *p);
static inline void close_scope(parser *p) { p->at.scope = p->at.scope->parent; }
symbol *declare(parser *p, const char *name, symbol_kind kind, expression value);

// These read the item that declares a name, the first time. They return null for what is not shared.
symbol *find_name(parser *p, const char *name);

// These are in hidden_names.c. The first takes a name that is not shared, and the second one that is.
void refuse_if_own_function(parser *p, const char *name);
void refuse_if_hidden_by_macro(parser *p, const char *name);
c_type *find_tag(parser *p, const char *name, bool is_enum);

// A new, incomplete record, with a tag in `home` unless `tag` is null.
c_type *new_record(parser *p, scope *home, const char *tag);
void add_complete_record(parser *p, c_type *record);

// Reads a record's definition if need be, and refuses a type whose size is unknown.
c_type *complete(parser *p, c_type *type);

// ---- alignment.c

c_type *realigned(parser *p, c_type *type, size_t alignment);

// A number in a variable is aligned, whatever its typedef says.
c_type *variable_type(parser *p, c_type *type);

// Lowers the alignment of each member's type to what its offset promises.
void fit_members(parser *p, c_type *record);

void note_pointer_conversion(parser *p, const c_type *from, const c_type *to);
expression without_trust_in_alignment(parser *p, expression pointer);

// ---- specifiers.c, records.c and declarators.c

// What specifiers, and then a declarator, say about a name.
typedef struct declared {
  c_type *type;
  const char *name;
  size_t alignment;
  bool says_signed, is_enum; // these types are no others to the parser, but differ in a bit-field and in _Generic
  bool is_const, is_volatile, is_packed, is_typedef, is_static, is_extern, is_always_inline;
  bool takes_type_of_value; // __auto_type
} declared;

bool starts_declaration(parser *p, const token *first);
declared parse_specifiers(parser *p);
void parse_attributes(parser *p, declared *of);
c_type *parse_tagged_type(parser *p);
declared parse_declarator(parser *p, declared specifiers);
declared parse_type_name(parser *p);

// These refuse a type that is too large or too deep.
void check_object(parser *p, uint64_t size, int depth);
c_type *checked_array_type(parser *p, c_type *item, uint64_t length);

// ---- declarations.c

bool skip_static_assertion(parser *p);
void parse_declaration(parser *p);

// Adds a variable to the current function, and returns its code.
const char *new_variable(parser *p, const char *name, const char *type_code, size_t alignment);

// The object that `(type){...}` makes.
expression parse_compound_literal(parser *p, c_type *type);

// ---- initializers.c and fillings.c

// Resolves every designator and every missing brace. Gives an array of unknown length its length.
const struct filling *parse_initializer(parser *p, c_type **type);

// The initialiser of a constant, in C++.
const char *filling_code(parser *p, const struct filling *from, c_type *type);

// The value of a single number, if it is a constant; else null.
const expression *filling_value(parser *p, const struct filling *from, c_type *type);

// An expression that initialises a variable. An array's variable is a box around it.
const char *filling_assignment(parser *p, const struct filling *from, c_type *type, const char *variable);

// ---- calls.c

// Reads the arguments and the bracket that ends them.
expression parse_call(parser *p, expression callee, const char *end);

// ---- expressions.c and primaries.c

expression parse_expression(parser *p);
expression parse_assignment(parser *p);
expression parse_conditional(parser *p);
expression parse_primary(parser *p);

// Reads an operand of which only the type counts.
expression parse_unevaluated(parser *p, expression (*parse)(parser *p));

// Reads an integer constant. `role` says what it is for, in a refusal.
expression parse_constant(parser *p, const char *role);

// ---- literals.c

expression parse_number(parser *p);
expression parse_character(parser *p);

// Reads adjacent string literals. The length does not count the final zero.
buffer parse_string_bytes(parser *p);
expression string_expression(parser *p, const char *bytes, size_t length);

// ---- recursion.c

void note_call(parser *p, const expression *callee);

// Returns 0 if no function may call itself. Else it is the room that a check of the stack must leave.
// Call it once, when all functions are read.
size_t stack_slack(parser *p, symbol *entry);

// ---- statements.c

expression parse_statement_expression(parser *p);

// Reads the bodies of all functions that were reached, and of those that they reach.
void parse_pending_functions(parser *p);

#endif

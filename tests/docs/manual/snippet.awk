# Prints C block number `wanted` of a page as a program. In a block with no `main`, that starts at the first paragraph
# that is not a declaration at file scope.
/^```/ { inside = $0 == "```c" && ++number == wanted; next }
inside { lines[++count] = $0; has_main = has_main || /^int main/ }

END {
  if (!has_main) print "#include <impel.h>\n#include <math.h>\n#include <stdlib.h>"
  for (i = 1; i <= count; i++) {
    starts_paragraph = i == 1 || lines[i - 1] == ""
    declares = lines[i] ~ /^(IMPEL_|static |typedef |#| )/ && lines[i] !~ /^IMPEL_(CHECK\(|SCOPED)/
    if (!has_main && !opened && starts_paragraph && !declares) { print "int main(void) {"; opened = 1 }
    print lines[i]
  }
  if (!has_main) print opened ? "}" : "int main(void) {}"
}

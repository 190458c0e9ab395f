# Turns each row of three code cells into ROW("name, result", calls; checks).
/^\| `[^|]*` \| `impel_[^|]*` \| `[^|]*` \|$/!d
s/^\| `([^|]*)` \| (.*) \| ([^|]*) \|$/ROW("\1: \3",\n\2;\n\3)/
:results
s/(\n[^\n]*\n[^\n`]*)`([a-z0-9]+) = ([^`]*)`,?/\1 RESULT(\2, "\3");/
t results
s/`(impel_[^`]*)`(, then)?/OK(\1);/g
s/\n/ /g

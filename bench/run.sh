#!/usr/bin/env bash
# run.sh BUILD [WORD]...: runs the benchmark into BUILD/bench.csv. The words go to impel-bench.
# Unless they choose rows, the rows on grids and tables follow, on each back end that ran. On a GPU it then
# prints the first runs of whole programs.
set -u
folder=$1/bench results=$1/bench.csv part=$1/bench/part.csv
shift
status=0
"$folder/impel-bench" --out "$results" "$@" || status=1
case "$*" in "" | gpu | cpu) ;; *) exit $status ;; esac

# Runs a command that takes --out, and adds its rows to the results.
add_rows() {
  : >"$part"
  "$@" --out "$part" || status=1
  tail -n +2 "$part" >>"$results"
}

for backend in $(tail -n +2 "$results" | cut -d, -f1 | uniq); do
  if [[ $backend == gpu ]] && python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
    add_rows python3 -B "$(dirname "$0")/grids/with_pytorch.py" "$folder"
  else
    add_rows env OMP_PROC_BIND=true "$folder/impel-bench-grids" "$backend"
  fi
  add_rows python3 -B "$(dirname "$0")/tables/run.py" "$folder" "$backend"
  [[ $backend == cpu ]] || NO_BUNDLES=1 "$(dirname "$0")/first_runs/run.sh" "$folder/.." || status=1
done
exit $status

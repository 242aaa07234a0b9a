#!/bin/bash
# Solves every square Matrix Market file in a folder in every LU mode and, where it is Hermitian positive
# definite, in every Cholesky mode and triangle. A matrix is called singular or indefinite only if LAPACK agrees.
set -euo pipefail
shopt -s nullglob nocaseglob

if [[ $# -ne 2 || ! -x $1/testing/gabbro_tester || ! -d $2 ]]; then
  echo "Usage: $0 BUILD DIR, where BUILD is a built tree and DIR holds .mtx files" >&2
  exit 2
fi
testers=$(realpath -- "$1/testing")
cd -- "$2"

real=() complex=()
for file in ./*.mtx; do
  if grep -aqi '%%MatrixMarket.*complex' <(head -c 1000 "$file"); then
    complex+=(--matrix "$file")
  else
    real+=(--matrix "$file")
  fi
done
if [[ ${#real[@]} -eq 0 && ${#complex[@]} -eq 0 ]]; then
  echo "$0: there is no .mtx file in $2" >&2
  exit 2
fi

results=$(mktemp -d)
trap 'rm -r "$results"' EXIT

# One process per routine takes all the files; they start side by side, since starting a GPU takes a second.
# The exit status also counts singular matrices, so it is the rows that are judged.
start_testers() {
  local precision=$1 routine
  shift
  [[ $# -gt 0 ]] || return 0
  for routine in gesv "gesv_gpu --version 1,3,4,5" "posv --uplo L,U" "posv_gpu --uplo L,U --version 1,2,3,4"; do
    local name=$precision${routine%% *}
    # shellcheck disable=SC2086  # $routine holds a name and its options
    "$testers/testing_$precision"$routine --nowarmup --nrhs 2 "$@" --csv "$results/$name.csv" >/dev/null &
  done
}
start_testers d "${real[@]}"
start_testers z "${complex[@]}"
wait

# The matrix is the last column, and may hold commas.
awk -F, -v files=$(((${#real[@]} + ${#complex[@]}) / 2)) -v lu_runs=5 -v cholesky_runs=10 '
  function verdict(key, expected) {
    if (runs[key] != expected || status[key] == "failed") {
      failures++
      return sprintf("FAILED (%d of %d ok)", passed[key], expected)
    }
    return status[key] == "ok" ? sprintf("%d ok, worst %.1e", expected, worst[key]) : status[key]
  }
  FNR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
  {
    name = $column["matrix"]
    for (i = column["matrix"] + 1; i <= NF; i++) name = name "," $i
    sub(/\.\//, "", name)
    if (!(name in size)) order[++seen] = name
    size[name] = $column["m"] " x " $column["n"]
    key = name SUBSEP substr($column["routine"], 2, 2)
    status[key] = runs[key]++ && status[key] != $column["status"] ? "failed" : $column["status"]
    passed[key] += $column["status"] == "ok"
    if ($column["error"] + 0 > worst[key]) worst[key] = $column["error"] + 0
  }
  END {
    format = "%-24s %-13s %-22s %s\n"
    printf format, "matrix", "size", "LU", "Cholesky"
    for (i = 1; i <= seen; i++) {
      name = order[i]
      printf format, name, size[name], verdict(name SUBSEP "ge", lu_runs), verdict(name SUBSEP "po", cholesky_runs)
    }
    printf "%d of %d matrices read, %d failures\n", seen, files, failures
    exit failures > 0 || seen != files
  }' /dev/null "$results"/*.csv

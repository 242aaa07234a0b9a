#!/usr/bin/env bash
# Runs the unit tests on the GPU with both sets of kernels, then compute-sanitizer on the kernels' tests.
# Needs only the build folder's binaries, which may have been copied from another machine.
# Usage: tools/gpu_check.sh BUILD_FOLDER [tests] [memcheck] [racecheck]    (default: all three)
set -uo pipefail

binary=${1:-}/testing/unit/gabbro_tests
if [[ ! -x $binary ]]; then
  echo "Usage: $0 BUILD_FOLDER [tests] [memcheck] [racecheck], with testing/unit/gabbro_tests built in the folder" >&2
  exit 2
fi
shift
(($#)) || set -- tests memcheck racecheck
export GABBRO_BACKEND=cuda PATH=$PATH:/usr/local/cuda/bin

failed=()
for check in "$@"; do
  case $check in
    tests) command=("$binary") ;;
    memcheck | racecheck) command=(compute-sanitizer --tool "$check" --error-exitcode 1 "$binary" '--gtest_filter=Kernel*') ;;
    *) echo "Unknown check '$check': it takes tests, memcheck or racecheck" >&2 && exit 2 ;;
  esac
  for kernels in auto portable; do
    echo "== $check, $kernels kernels"
    GABBRO_KERNELS=$kernels "${command[@]}" --gtest_brief=1 || failed+=("$check/$kernels")
  done
done

((${#failed[@]} == 0)) || { echo "Failed: ${failed[*]}" && exit 1; }
echo "Passed: $*"

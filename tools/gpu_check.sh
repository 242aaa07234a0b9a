#!/usr/bin/env bash
# Runs the unit tests on the GPU with both sets of kernels, the distributed tests, the long runs under load and
# faults, and compute-sanitizer on the kernels' tests.
# The build folder's binaries may have been copied from another machine.
# Usage: tools/gpu_check.sh BUILD_FOLDER [tests] [grids] [stress] [memcheck] [racecheck]    (default: all)
# GABBRO_KERNELS picks one set of kernels, and KERNEL_TESTS replaces the sanitizer's GoogleTest filter.
set -uo pipefail

binary=${1:-}/testing/unit/gabbro_tests
if [[ ! -x $binary ]]; then
  echo "Usage: $0 BUILD_FOLDER [tests] [grids] [stress] [memcheck] [racecheck], with testing/unit/gabbro_tests built in the folder" >&2
  exit 2
fi
jit=$1/testing/gabbro_jit_test
grid_test=$1/testing/gabbro_grid_test
shift
(($#)) || set -- tests grids stress memcheck racecheck
export GABBRO_BACKEND=cuda PATH=$PATH:/usr/local/cuda/bin
export GABBRO_TEST_MATRICES=${GABBRO_TEST_MATRICES:-$(dirname "$0")/../examples/matrices}
export GABBRO_DEVICE_HEADERS=${GABBRO_DEVICE_HEADERS:-$(dirname "$0")/../include/gabbro/device}

logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT

# start COMMAND...: runs tests in the background, until collect.
started=()
start() {
  "$@" --gtest_brief=1 >"$logs/${#started[@]}" 2>&1 &
  started+=($!)
}

collect() {
  local job status=0
  for job in "${!started[@]}"; do
    if wait "${started[job]}"; then
      grep -h 'ms total\|PASSED\|SUMMARY' "$logs/$job" | paste -sd ' '
    else
      echo "A process ended with status $?:" && cat "$logs/$job" && status=1
    fi
  done
  started=()
  return $status
}

# in_shards COUNT COMMAND...: most of the time goes to the CPU's checks, so several processes share the tests.
in_shards() {
  for ((shard = 0; shard < $1; ++shard)); do
    GTEST_TOTAL_SHARDS=$1 GTEST_SHARD_INDEX=$shard start "${@:2}"
  done
  collect
}

# by_seed PROCESSES CASES TEST: starts processes that share a Stress test's cases. The time limit catches a hang.
by_seed() {
  local share=$(($2 / $1))
  for ((part = 0; part < $1; ++part)); do
    GABBRO_TEST_SEED=$((part * share)) GABBRO_TEST_CASES=$share OPENBLAS_NUM_THREADS=1 \
      start timeout 240 "$binary" "--gtest_filter=Stress.$3*"
  done
}

stress() {
  echo "== stress: drawn calls (8 processes), the memory limit (2), refusals (2), the heap (1), eight threads (2)"
  by_seed 8 20000 DrawnCalls
  by_seed 2 2000 EachAllocationOverTheLimit
  by_seed 2 320 EachRefusedAllocation
  by_seed 1 100 AnExhaustedHeap
  GABBRO_TEST_SECONDS=120 by_seed 2 2000000 EightThreads
  collect || failed+=(stress/together)
  echo "== stress: 10000 calls and a full GPU, alone"
  GABBRO_TEST_FILL_GPU=1 in_shards 1 timeout 120 "$binary" '--gtest_filter=Alone*' || failed+=(stress/alone)
}

# racecheck is a thousand times slower than the kernels, so it takes small tests that reach each of them.
racing=('KernelLuPanel.Ties*' 'KernelCholeskyPanel.TheFirst*' 'KernelSubstitute.'{Dominant,OneColumn,Tiles}'*'
  'KernelSmallQr.'{Reports,Generates,Multiplies,Modified}'*' 'KernelBatchedTridiagonal.*'
  'KernelProduct.'{'Of*',General/s} 'KernelHermitianProduct.*' 'KernelTridiagonalForm.One*'
  'KernelHalfUpdate.Nan*' 'Refinement.'{Gmres,Small}'*'
  'Kernel'{Helpers,QrPanel,Rows,Residual,PointerArrays,Solvers,Plans,Batches}'.*')
declare -A filters=([memcheck]='Kernel*:Refinement.Gmres*:Refinement.Small*' [racecheck]=$(IFS=: && echo "${racing[*]}"))

# on_grid ROWS COLUMNS: the ranks share the GPUs, which makes each of NCCL's calls take milliseconds.
on_grid() {
  GABBRO_TEST_CASES=${GABBRO_TEST_CASES:-48} "$(dirname "$0")/on_ranks.sh" $(($1 * $2)) "$grid_test" "$1" --gtest_brief=1 \
    >"$logs/grid" 2>&1 || { cat "$logs/grid" && return 1; }
  grep 'back end\|PASSED' "$logs/grid" | sort -u | paste -sd ' '
}

cores=$(nproc)
failed=()
for check in "$@"; do
  case $check in
    tests) command=($(((cores + 2) / 3)) env OPENBLAS_NUM_THREADS=3 "$binary" '--gtest_filter=-Alone*') ;;
    stress)
      stress
      continue
      ;;
    grids)
      for transport in ${GABBRO_TRANSPORT:-mpi nccl}; do
        for grid in 1x1 1x2 2x1 2x2 2x3; do
          echo "== $grid grid"
          GABBRO_TRANSPORT=$transport on_grid "${grid%x*}" "${grid#*x}" || failed+=("$grid/$transport")
        done
      done
      continue
      ;;
    memcheck | racecheck)
      # A narrow filter leaves some shards with no test, and so with no CUDA call.
      command=("$cores" env OPENBLAS_NUM_THREADS=1 compute-sanitizer --tool "$check" --error-exitcode 1
        --require-cuda-init no "$binary" "--gtest_filter=${KERNEL_TESTS:-${filters[$check]}}")
      ;;
    *) echo "Unknown check '$check': it takes tests, grids, stress, memcheck or racecheck" >&2 && exit 2 ;;
  esac
  for kernels in ${GABBRO_KERNELS:-auto portable}; do
    echo "== $check, $kernels kernels"
    GABBRO_KERNELS=$kernels in_shards "${command[@]}" || failed+=("$check/$kernels")
  done
  if [[ $check == tests ]]; then
    echo "== $check that need the GPU to themselves"
    in_shards 1 "$binary" '--gtest_filter=Alone*' || failed+=("$check/alone")
  fi
  if [[ $check == tests && -x $jit ]]; then
    echo "== $check, generated solvers"
    in_shards "${command[0]}" "$jit" || failed+=("$check/jit")
  fi
done

((${#failed[@]} == 0)) || { echo "Failed: ${failed[*]}" && exit 1; }
echo "Passed: $*"

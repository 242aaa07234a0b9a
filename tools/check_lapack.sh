#!/usr/bin/env bash
# Checks the LAPACK and ScaLAPACK symbols under programs that know nothing of us, and installs them if they are missing.
# Usage: tools/check_lapack.sh BUILD_FOLDER [reference] [process] [python] [scalapack] [octave]    (default: all but octave)
# GABBRO_BACKEND=cuda runs them on the GPU.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
build=$(realpath "${1:?Usage: $0 BUILD_FOLDER [reference] [process] [python] [scalapack] [octave]}")
shift
(($#)) || set -- reference process python scalapack

library=$build/src/libgabbro_lapack.so
tests=$root/testing/lapack
wheels=$build/wheels-for-lapack/bin
export GABBRO_BACKEND=${GABBRO_BACKEND:-host} OPENBLAS_NUM_THREADS=1
log=$(mktemp)
trap 'rm "$log"' EXIT

preloaded() {
  LD_PRELOAD=$library GABBRO_MIN_SIZE=20 GABBRO_BLOCK_SIZE=16 GABBRO_LOG=1 GABBRO_LOG_FILE=$log "$@"
}

install_packages liblapack-test liblapack3 liblapack64-3 python3-scipy python3-venv
if [[ ! -x $wheels/pip ]]; then /usr/bin/python3 -m venv "$wheels/.."; fi
"$wheels/pip" install --quiet --disable-pip-version-check --no-compile numpy scipy

for check in "$@"; do
  case $check in
    reference) /usr/bin/python3 "$tests/reference_suite.py" "$library" --backend "$GABBRO_BACKEND" ;;
    process) GABBRO_TEST_LIBRARY=$library "$wheels/python" "$tests/process_test.py" ;;
    python) for python in /usr/bin/python3 "$wheels/python"; do preloaded "$python" "$tests/clients.py" 90; done ;;
    scalapack)
      install_packages scalapack-mpi-test
      /usr/bin/python3 "$root/testing/distributed/scalapack_suite.py" "$build/src/libgabbro_mp.so" --backend "$GABBRO_BACKEND"
      ;;
    octave) install_packages octave && preloaded octave-cli --no-history --norc "$tests/clients.m" ;;
    *) echo "Unknown check '$check': it takes reference, process, python, scalapack or octave" >&2 && exit 2 ;;
  esac
done

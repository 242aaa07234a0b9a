#!/usr/bin/env bash
# Sets the machine up, builds the `solve` example and solves A X = B with it. With no files, it solves a sample.
# Usage: tools/solve.sh [A.mtx [B.mtx] [-o X.mtx]]
set -euo pipefail
source "$(dirname "$0")/setup.sh"

# With no driver the kernels cannot run, and they take minutes to compile, unless that is done already.
preset=host folder=build-host
if command -v nvidia-smi >/dev/null || [[ -e /dev/nvidiactl || -e $root/build/src/libgabbro.so ]]; then
  preset=release folder=build
fi

(
  # shellcheck disable=SC2119  # the build's own packages are enough
  install_packages
  cd "$root"
  cmake --preset "$preset" | sed -n 's/^-- Gabbro/Gabbro/p'
  cmake --build --preset "$preset" --target solve
) >&2

(($#)) || set -- "$root/examples/matrices/springs.mtx" "$root/examples/matrices/loads.mtx"
exec "$root/$folder/examples/solve" "$@"

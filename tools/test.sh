#!/usr/bin/env bash
# Sets the machine up, builds everything in build/ and runs the tests: on the GPU if there is one, else on the host.
# Usage: tools/test.sh [CMAKE_OPTION...]
set -euo pipefail
source "$(dirname "$0")/setup.sh"

install_packages libgtest-dev libgmock-dev gfortran pkg-config libopenmpi-dev openmpi-bin libscalapack-openmpi-dev
build_preset release "$@"
cd "$root"
ctest --preset release

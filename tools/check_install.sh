#!/usr/bin/env bash
# Solves systems from outside the checkout, by each way that a project can take Gabbro in: the archive of a build,
# through CMake, pkg-config and MAGMA's names; and the last commit, through FetchContent with 64-bit integers.
# It also builds the examples of README.md and docs/ against the archive.
# Usage: tools/check_install.sh BUILD_FOLDER
set -euo pipefail
source "$(dirname "$0")/setup.sh"
build=$(realpath "${1:?Usage: $0 BUILD_FOLDER}")
install_packages git python3 gfortran pkg-config libgtest-dev libgmock-dev libopenblas64-dev liblapacke64-dev

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"

# run_clients FOLDER CMAKE_OPTION...
run_clients() {
  cmake -S "$root/testing/install" -B "$@"
  cmake --build "$1"
  ctest --test-dir "$1" --output-on-failure --no-tests=error
}

# solve_with_pkg_config PACKAGE FOLDER CC_OPTION...
solve_with_pkg_config() {
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$2/lib/pkgconfig pkg-config --cflags --libs "$1")
  cc -std=c99 -Wall -Wextra -Werror "${@:3}" "$root/examples/shortest.c" "${flags[@]}" -Wl,-rpath,"$2/lib" -o client
  ./client | grep -F 'x = (1, 2)'
}

cpack --config "$build/CPackConfig.cmake" -B .
mkdir prefix
tar -xf gabbro-*.tar.gz -C prefix --strip-components 1
prefix=$outside/prefix

if nm --dynamic --defined-only --just-symbols "$prefix/lib/libgabbro.so" |
  grep -Ev '^(magma|MAGMA_|gabbro_|(lapack|cublas)_\w*const)'; then
  echo "libgabbro.so exports these, which are not in the interface" >&2
  exit 1
fi

if readelf --dynamic "$prefix"/lib/libgabbro*.so | grep 'NEEDED.*libstdc++'; then
  echo "A library needs this compiler's libstdc++, so an older one could not link it" >&2
  exit 1
fi

run_clients installed -DCMAKE_PREFIX_PATH="$prefix"
solve_with_pkg_config gabbro "$prefix"
"$root/tools/check_manual.py" "$prefix"

# Kokkos Kernels includes these headers, and SUNDIALS reads the pkg-config file as text.
magma=$prefix/lib/gabbro/magma
solve_with_pkg_config magma "$magma" -include magmablas.h -include magma_batched.h -include magmasparse.h
grep -x 'Version: 2.9.0' "$magma/lib/pkgconfig/magma.pc"
grep -Ex 'Libs: -L[$][{]libdir[}] [^$]*' "$magma/lib/pkgconfig/magma.pc"

run_clients fetched -DGABBRO_URL="file://$root" -DGABBRO_COMMIT="$(git -C "$root" rev-parse HEAD)" \
  -DGABBRO_CUDA=OFF -DGABBRO_ILP64=ON -DGABBRO_WERROR=ON

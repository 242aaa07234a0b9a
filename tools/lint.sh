#!/usr/bin/env bash
# Checks the format and lints every tracked source file. Installs the linters that are missing.
# Usage: tools/lint.sh [BUILD_FOLDER]    (a configured one, for its compile_commands.json; default: build)
set -euo pipefail
source "$(dirname "$0")/setup.sh"
build=$(realpath "${1:-$root/build}")
cd "$root"

# Fixed versions, since each release formats and warns differently.
install_packages git clang-22 clang-format-22 clang-tidy-22 shellcheck python3-venv python3-dev
python3 -m venv "$build/linters"
"$build/linters/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 numpy nanobind

# on_files PATTERN... -- COMMAND...: runs the command on the tracked files that match, if there are any.
on_files() {
  local patterns=()
  while [[ $1 != -- ]]; do patterns+=("$1") && shift; done
  git ls-files -z "${patterns[@]}" | xargs -0 --no-run-if-empty "${@:2}"
}

tools/check_layers.py
on_files '*.h' '*.c' '*.hpp' '*.cpp' '*.cuh' '*.cu' -- clang-format-22 --dry-run --Werror
on_files '*.sh' .ci/run -- shellcheck --external-sources --source-path=tools
on_files '*.py' '*.pyi' -- "$build/linters/bin/ruff" check
on_files '*.py' '*.pyi' -- "$build/linters/bin/ruff" format --check
on_files '*.py' ':!testing/' -- "$build/linters/bin/mypy" --strict --ignore-missing-imports

# Parsing GCC's standard headers is half of clang-tidy's time, so clang precompiles them too, for one set of options.
compiler=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$build/CMakeCache.txt")
options=(-std=c++23 -O1 "--gcc-install-dir=$(dirname "$("$compiler" -print-libgcc-file-name)")")
pch=$build/linters/standard.pch
clang++-22 "${options[@]}" -fpch-instantiate-templates --include={algorithm,chrono,complex,functional,memory,vector} \
  -x c++-header /dev/null -o "$pch"
sed -E -e 's/ (-O[0-9]|-fPIC|-fcx-limited-range)//g' \
  -e "/-fno-exceptions/! s|-std=c[+][+]23|${options[*]} -include-pch $pch|" \
  "$build/compile_commands.json" >"$build/linters/compile_commands.json"
run-clang-tidy-22 -quiet -j "$(nproc)" -p "$build/linters" '\.(c|cpp|cxx)$'

# Only pip builds the Python binding, so it is not among the compile commands.
python_headers=$("$build/linters/bin/python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
cuda=$(dirname "$(sed -n 's/^CUDAToolkit_BIN_DIR:PATH=//p' "$build/CMakeCache.txt")")
clang-tidy-22 --quiet src/python/binding.cpp -- -std=c++23 -I include -I "$build/include" -isystem "$cuda/include" \
  -isystem "$python_headers" -isystem "$("$build/linters/bin/python" -m nanobind --include_dir)"

# clang cannot read nvcc's command lines, so the kernels get their own, which also names the launch interface.
# They are read one by one and with 64-bit integers, as no other check in CI compiles them.
grep -q '^GABBRO_CUDA:BOOL=\(ON\|TRUE\|1\)' "$build/CMakeCache.txt" || exit 0
options=(-x cuda -std=c++20 -DGABBRO_ILP64 --cuda-device-only --cuda-gpu-arch=sm_90 --cuda-path="$cuda" -nocudalib
  -Wno-unknown-cuda-version -Xclang -target-sdk-version=12.0 -isystem "$cuda/include/cccl"
  -I "$root" -I "$root/src" -I "$root/include" -I "$build/include")
clang++-22 "${options[@]}" -fsyntax-only -Xclang -emit-pch -Xclang -o -Xclang "$pch" -fpch-instantiate-templates \
  --include={algorithm,complex,memory,mutex,vector,cublas_v2.h,cusparse_v2.h} /dev/null
on_files '*.cu' -- -P "$(nproc)" -I {} clang-tidy-22 --quiet {} -- "${options[@]}" -Xclang -include-pch -Xclang "$pch"

#!/usr/bin/env bash
# Installs a build, moves the installation, and solves a system against it through CMake and through pkg-config.
# Usage: tools/check_install.sh BUILD_FOLDER
set -euo pipefail
source "$(dirname "$0")/setup.sh"
install_packages pkg-config

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cmake --install "${1:?Usage: $0 BUILD_FOLDER}" --prefix "$outside/staged" >/dev/null
mv "$outside/staged" "$outside/prefix"
cp "$root/examples/shortest.c" "$outside/main.c"
cd "$outside"

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(Client C)
find_package(Gabbro REQUIRED)
add_executable(client main.c)
target_link_libraries(client PRIVATE Gabbro::gabbro)
END
cmake -S . -B build -DCMAKE_PREFIX_PATH="$outside/prefix"
cmake --build build
build/client

export PKG_CONFIG_PATH=$outside/prefix/lib/pkgconfig
read -ra flags < <(pkg-config --cflags --libs gabbro)
cc -std=c99 -Wall -Wextra -Werror main.c "${flags[@]}" -Wl,-rpath,"$(pkg-config --variable=libdir gabbro)" -o client
./client

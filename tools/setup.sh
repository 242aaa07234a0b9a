# shellcheck shell=bash
# Sourced by the scripts that build Gabbro: installs what a Debian or Ubuntu machine lacks, and builds a preset.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# install_packages PACKAGE...: the build's own packages and these. Needs root or sudo only if one is missing.
install_packages() {
  local package missing=() as_root=()
  for package in g++ cmake ninja-build libopenblas-dev liblapacke-dev "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  ((EUID == 0)) || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
    echo "Cannot install ${missing[*]}: that takes apt-get, and root or sudo. See docs/building.md." >&2
    return 1
  fi
  echo "Installing ${missing[*]}"
  # apt-get fails if another is running, so the scripts take turns.
  local apt=(flock "$root/tools" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends "${missing[@]}"
}

# build_preset PRESET [CMAKE_OPTION...]
build_preset() {
  (cd "$root" && cmake --preset "$@" && cmake --build --preset "$1")
}

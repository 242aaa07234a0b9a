#!/usr/bin/env bash
# Installs the Python package outside the checkout, from a wheel that is built from the source archive and from the
# last commit's git URL. It runs the tests on the first, and solves a system with the second.
# Usage: tools/check_python.sh BUILD_FOLDER    (one whose library is built and up to date)
set -euo pipefail
source "$(dirname "$0")/setup.sh"
build=$(realpath "${1:?Usage: $0 BUILD_FOLDER}")
install_packages git python3-venv python3-dev

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
export OPENBLAS_NUM_THREADS=1 PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1
python3 -m venv env
env/bin/pip install --no-compile build pytest scipy

# Compiling the library twice more would take many minutes, so this launcher copies the objects that exist.
cat >reuse <<END
#!/usr/bin/env bash
[[ " \$* " =~ \ -o\ ([^ ]+) ]] && for built in "$build" "$outside/first"; do
  cp "\$built/\${BASH_REMATCH[1]}" "\${BASH_REMATCH[1]}" 2>/dev/null && exit
done
exec "\$@"
END
chmod +x reuse
CMAKE_ARGS="-DGABBRO_WERROR=ON -DCMAKE_CXX_COMPILER_LAUNCHER=$outside/reuse -DCMAKE_CUDA_COMPILER_LAUNCHER=$outside/reuse
  $(sed -En 's/^(GABBRO_CUDA|GABBRO_BATCH_KERNELS|CMAKE_CUDA_ARCHITECTURES):\w+=/-D\1=/p' "$build/CMakeCache.txt")"
export CMAKE_ARGS

env/bin/python -m build --quiet --outdir dist --config-setting build-dir="$outside/first" "$root"
# Reused objects would hide a source that the archive lacks.
if comm -13 <(tar -tf dist/*.tar.gz | cut -d/ -f2- | sort) <(git -C "$root" ls-files include magmablas src | sort) | grep .; then
  echo "The source archive lacks these files" >&2
  exit 1
fi
env/bin/pip install dist/*.whl
env/bin/python -m pytest --quiet -p no:cacheprovider "$root/testing/python"
# Most of the tests' matrices are small enough to stay on the CPU.
GABBRO_MIN_SIZE=0 env/bin/python -m pytest --quiet -p no:cacheprovider "$root/testing/python"
env/bin/python "$root/testing/survey/survey.py" "$build" --sizes 5,9,37,2x3,3x5,9x7 '^steady .* (37|9x7)$' | tail -1
env/bin/python "$root/tools/check_manual.py" --python

env/bin/pip uninstall --yes gabbro
env/bin/pip install "git+file://$root@$(git -C "$root" rev-parse HEAD)"
env/bin/python "$root/examples/solve.py" | grep -F 'x = [1. 2.]'

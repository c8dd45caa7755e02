# shellcheck shell=bash
# What the scripts in this folder share. Sourcing it moves to the root of the repository.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly pytorch_version=2.13.0 mlx_version=0.32.5 numpy_version=2.4.6
readonly cache=${ASSAY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/assay}

# Debian's and Ubuntu's names. PACKAGE:COMMAND is not needed where the command exists.
readonly build_packages=(
  g++:c++ cmake:cmake ninja-build:ninja valgrind libbenchmark-dev
  libcli11-dev libeigen3-dev libfmt-dev nlohmann-json3-dev libopenblas-dev zlib1g-dev
)
readonly test_packages=(libgtest-dev libgmock-dev ccache:ccache python3:python3)

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 2
}

is_installed() {
  local package=${1%:*}
  if [[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null; then
    return 0
  fi
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]]
}

install_packages() {
  local entry missing=() as_root=()
  for entry in "$@"; do
    is_installed "$entry" || missing+=("${entry%:*}")
  done
  if ((${#missing[@]} == 0)); then
    return
  fi
  if ! command -v apt-get >/dev/null; then
    say "There is no apt-get here. Going on as if you had the equivalents of: ${missing[*]}"
    return
  fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying the lists at hand"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# make_venv FOLDER PIP-ARGUMENT...
make_venv() {
  local folder=$1
  shift
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -m venv --clear "$folder"
  "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
}

find_conda() { type -P micromamba || type -P mamba || type -P conda; }

# make_conda_environment FOLDER PACKAGE...
make_conda_environment() {
  local folder=$1
  shift
  say "Installing from conda-forge into $folder: $*"
  "$(find_conda)" create --yes --quiet --prefix "$folder" \
    --override-channels --channel conda-forge "$@"
}

# Exports ASSAY_PYTHON. Unless it is set already, it is the pinned PyTorch's, installed if need be.
use_pytorch() {
  local folder=$cache/pytorch-$pytorch_version
  if [[ -z ${ASSAY_PYTHON:-} && ! -e $folder/complete ]]; then
    rm -rf "$folder"
    mkdir -p "$cache"
    if find_conda >/dev/null; then
      make_conda_environment "$folder" python=3.12 "pytorch=$pytorch_version=cpu_mkl*"
    else
      say "Installing PyTorch $pytorch_version with pip into $folder (several GB, with CUDA)"
      make_venv "$folder" "torch==$pytorch_version"
    fi
    touch "$folder/complete"
  fi
  export ASSAY_PYTHON=${ASSAY_PYTHON:-$folder/bin/python}
}

# use_pytorch_with REQUIREMENT
# Points ASSAY_PYTHON at an environment that has its packages and this one, installed if need be.
use_pytorch_with() {
  local folder=$cache/${1/==/-}-on-pytorch-$pytorch_version
  if [[ ! -e $folder/complete ]]; then
    say "Installing with pip into $folder: $1"
    "$ASSAY_PYTHON" -m venv --clear --system-site-packages "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$1"
    touch "$folder/complete"
  fi
  export ASSAY_PYTHON=$folder/bin/python
}

# Lets ASSAY_PYTHON import PyTorch's OpInfo, and leaves its own packages as they are.
use_opinfo() {
  local package folder
  for package in expecttest numpy; do
    "$ASSAY_PYTHON" -c "import $package" 2>/dev/null && continue
    folder=$(pip_folder "$package" "$package")
    export PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH}
  done
}

# pip_folder NAME PIP-ARGUMENT...
# Prints a folder from which ASSAY_PYTHON can import these packages, installed if need be.
pip_folder() {
  local folder
  folder=$cache/$1-$("$ASSAY_PYTHON" -c 'import sys; print(sys.implementation.cache_tag)')
  if [[ ! -e $folder/complete ]]; then
    say "Installing with pip into $folder: ${*:2}"
    "$ASSAY_PYTHON" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
      --upgrade --target "$folder" "${@:2}" >&2 || return
    touch "$folder/complete"
  fi
  echo "$folder"
}

# Exports ASSAY_PYTEST_PATH, from which the tests of the Python package import pytest.
use_pytest() {
  ASSAY_PYTEST_PATH=$(pip_folder testing pytest pytest-xdist cloudpickle ml_dtypes)
  export ASSAY_PYTEST_PATH
}

# Exports ASSAY_MLX_PYTHON, in which the tests of Python backends run, in the same way.
use_mlx() {
  local folder=$cache/mlx-$mlx_version-numpy-$numpy_version
  if [[ -z ${ASSAY_MLX_PYTHON:-} && ! -e $folder/complete ]]; then
    say "Installing MLX $mlx_version and NumPy $numpy_version with pip into $folder"
    make_venv "$folder" "mlx[cpu]==$mlx_version" "numpy==$numpy_version"
    touch "$folder/complete"
  fi
  export ASSAY_MLX_PYTHON=${ASSAY_MLX_PYTHON:-$folder/bin/python}
}

# build PRESET
build() {
  say "Building the '$1' preset"
  cmake --preset "$1" --log-level=WARNING
  cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

build_everything() {
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  # Ubuntu has Chromium only as a snap. Without it, the tests of the HTML report are skipped.
  if grep -qs '^ID=debian' /etc/os-release; then
    install_packages chromium:chromium
  fi
  use_pytorch
  use_pytest
  use_mlx
  build default
}

# run_parts 'PART...' [PART]...
#
# Runs the function part_PART for each part asked for, or for all. One failure stops no other part.
run_parts() {
  local known=$1 all part status failed=()
  shift
  if (($# == 0)); then
    read -ra all <<<"$known"
    set -- "${all[@]}"
  fi
  for part in "$@"; do
    [[ " $known " == *" $part "* ]] || fail "no part is called '$part'; the parts are: $known"
  done
  for part in "$@"; do
    say "$0 $part"
    # A subshell that is tested with || would ignore `set -e`.
    set +e
    (
      set -e
      "part_${part//-/_}"
    )
    status=$?
    set -e
    ((status == 0)) || failed+=("$part")
  done
  if ((${#failed[@]} > 0)); then
    say "Failed: ${failed[*]}"
    exit 1
  fi
}

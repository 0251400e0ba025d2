# Sourced by the project's scripts: installing packages, and building a CMake preset.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$jobs}

build_packages=(g++ ninja-build cmake libeigen3-dev)
example_packages=("${build_packages[@]}" zlib1g-dev libpopt-dev libcsv-dev libutfcpp-dev nlohmann-json3-dev)
test_packages=("${example_packages[@]}" locales catch2 bowtie-examples python3 python3-jieba libceres-dev libopenmpi-dev
  openmpi-bin)
bench_packages=("${build_packages[@]}" libbenchmark-dev nlohmann-json3-dev pkgconf)
clang_packages=(clang-19 libomp-19-dev libclang-rt-19-dev llvm-19)
consumer_packages=(git curl zip unzip pkgconf)
lint_packages=(git clang-format-19 clang-tidy-19)
peer_environment=${HMMKIT_PEERS:-$root/build/peers}

# need_command NAME: stops unless NAME is on the PATH.
need_command() {
  command -v "$1" >/dev/null && return
  echo "$1 is needed, but is not on the PATH." >&2
  exit 1
}

# need_packages NAME...: installs the missing Debian packages. Without apt, CMake names what it cannot find.
need_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing the missing Debian packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    need_command sudo
    as_root=(sudo "${as_root[@]}")
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# need_conda PREFIX PACKAGE...: makes an environment from conda-forge, unless PREFIX already has these packages.
need_conda() {
  local prefix=$1 stamp=$1/.hmmkit-packages
  shift
  [[ -f $stamp && $(<"$stamp") == "$*" ]] && return
  need_command micromamba
  echo "Installing into $prefix from conda-forge: $*" >&2
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2
  echo "$*" >"$stamp"
}

# configure PRESET: prepares build/PRESET. HMMKIT_REAL_DATA in the environment sets the option of that name.
configure() {
  need_command cmake
  cmake -S "$root" --preset "$1" --log-level=WARNING ${HMMKIT_REAL_DATA:+"-DHMMKIT_REAL_DATA=$HMMKIT_REAL_DATA"} \
    >/dev/null
}

# build PRESET TARGET...: messages go to standard error, which leaves standard output to the results.
build() {
  configure "$1"
  cmake --build "$root/build/$1" --target "${@:2}" >&2
}

# run_tests PRESET [CTEST OPTION...]
run_tests() {
  (cd "$root" && ctest --preset "$@")
}

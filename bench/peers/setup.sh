#!/usr/bin/env bash
# Installs the peers: GHMM from Debian, hmmlearn and mlpack from conda-forge into PREFIX.
# Afterwards run peers.py with PREFIX/bin/python.
set -euo pipefail
source "$(dirname "$0")/../../.ci/common.sh"

if (($# != 1)); then
  echo "usage: $0 PREFIX" >&2
  exit 2
fi

need_packages g++ libghmm-dev libatlas3-base nlohmann-json3-dev
need_conda "$1" python=3.11 hmmlearn=0.3.3 mlpack=4.7 armadillo ensmallen cereal openblas

#!/usr/bin/env bash
# Runs a command in an empty folder, which is then removed.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$@"

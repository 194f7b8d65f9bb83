#!/bin/sh
# Records the sample of a new format version for tests/recording/formats. Run it once for each
# version, never again: the point is that later releases open this very file.
# Usage: make_format_sample.sh BUILD OUTPUT
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
output=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --strip --prefix "$scratch" >/dev/null
cd "$scratch"
mkdir support
cp "$root/tests/run/programs/uneven.c" .
cp "$root/tests/support/work.h" support
mpicc.mpich -O2 -g uneven.c -o uneven
timeout 60 bin/heddle run -q -o "$output" --log --check mpi \
    sh -c 'mpirun.mpich -n 1 ./uneven && mpirun.mpich -n 2 ./uneven'

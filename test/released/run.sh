#!/usr/bin/env bash
# Builds programs against the headers of each release, and runs them with the library in build/.
set -euo pipefail
cd "$(dirname "$0")/../.."
releases=(b9137f19)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HIPKILN_CACHE_DIR=$work/cache LD_LIBRARY_PATH=$PWD/build/lib
set -x

for release in "${releases[@]}"; do
  old=$work/$release
  mkdir "$old"
  git archive "$release" src/include examples | tar -x -C "$old"
  flags=(-I "$old/src/include" -L build/lib -lhipkiln -o "$old/program")

  cc "$old/examples/c/main.c" "${flags[@]}"
  [[ $("$old/program") == "1 4" ]]
  c++ -std=c++20 "$old/examples/cpp/main.cpp" "${flags[@]}"
  [[ $("$old/program") == "1 4" ]]
  c++ -std=c++20 test/released/structs.cpp "${flags[@]}"
  "$old/program" "$old" | diff - test/released/structs.txt
  [[ $(wc -l <"$old/record") == 10 ]]
done

#!/usr/bin/env bash
# Holds the library in build/ to what each release promised: its C programs work as they were
# compiled, and its C++ programs compile against today's headers.
set -euo pipefail
cd "$(dirname "$0")/../.."
releases=(b9137f19 7f417613) # 0.1.0 and 0.2.0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HIPKILN_CACHE_DIR=$work/cache LD_LIBRARY_PATH=$PWD/build/lib
link=(-L build/lib -lhipkiln -o "$work/program")
set -x

for release in "${releases[@]}"; do
  old=$work/$release
  mkdir "$old"
  git archive "$release" src/include examples | tar -x -C "$old"
  cc -I "$old/src/include" "$old/examples/c/main.c" "${link[@]}"
  [[ $("$work/program") == "1 4" ]]
  c++ -std=c++20 -I src/include "$old/examples/cpp/main.cpp" "${link[@]}"
  [[ $("$work/program") == "1 4" ]]
done

c++ -std=c++20 -I src/include test/released/structs.cpp "${link[@]}"
"$work/program" "$old" | diff - test/released/structs.txt
[[ $(wc -l <"$old/record") == 10 ]]

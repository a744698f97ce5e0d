#!/usr/bin/env bash
# Uses the library as others do: installed and then moved, as a .deb, and fetched with git.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HIPKILN_CACHE_DIR=$work/cache CMAKE_GENERATOR=Ninja
set -x

run_example() {
  cmake -S "examples/$1" -B "$work/$2" "${@:3}" >/dev/null
  cmake --build "$work/$2" >/dev/null
  [[ $("$work/$2/example") == "1 4" ]]
}

cmake --install build --prefix "$work/installed" >/dev/null
mv "$work/installed" "$work/moved"
run_example cpp cpp -DCMAKE_PREFIX_PATH="$work/moved"
run_example c c -DCMAKE_PREFIX_PATH="$work/moved"
cmake -S examples/gpu -B "$work/gpu" -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
cmake --build "$work/gpu" >/dev/null
cmake -S examples/warmed -B "$work/warmed here" -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
cmake --build "$work/warmed here" >/dev/null
HIPKILN_CACHE_PATH="$work/warmed here/kernel-cache" HIPKILN_KERNEL_PATH=examples/kernels \
  "$work/moved/bin/hipkiln" warm --check --target host examples/kernels/manifest.txt

libraries=$(dirname "$(find "$work/moved" -name libhipkiln.so)")
read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs hipkiln)
cc -std=c99 -pedantic -Werror examples/c/main.c "${flags[@]}" -o "$work/plain"
[[ $(LD_LIBRARY_PATH=$libraries "$work/plain") == "1 4" ]]

# It finds its worker through a link, by a path from a folder that the program has left.
mkdir "$work/links" && ln -s "$libraries"/libhipkiln.so.* "$work/links"
cc -x c - "${flags[@]}" -o "$work/ask" <<'END'
#include <hipkiln/hipkiln.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
  hipkiln_context* context;
  const char* worker;
  return chdir("/") || hipkiln_open("host", &context) ||
         hipkiln_property(context, "worker", &worker) || puts(worker) < 0;
}
END
worker=$(cd "$work" && LD_LIBRARY_PATH=links ./ask)
[[ $worker -ef $libraries/hipkiln-worker && $("$worker" 2>&1) == *"for the hipkiln library"* ]]

nm -DC --defined-only -j "$libraries/libhipkiln.so" | sed 's/[(@[].*//' | LC_ALL=C sort -u |
  diff - test/golden/exports.txt
sed -n '/^```cpp$/,/^```$/{//!p}' README.md | diff - examples/cpp/main.cpp

cpack --config build/CPackConfig.cmake -B "$work/deb" >/dev/null
dpkg-deb --contents "$work"/deb/*.deb | grep 'libhipkiln\.so\.[0-9.]*$'

run_example cpp fetched -DHIPKILN_GIT_URL="file://$PWD" -DHIPKILN_GIT_TAG="$(git rev-parse HEAD)"
[[ -z $(find "$work/fetched" -name hipkiln-test) ]]

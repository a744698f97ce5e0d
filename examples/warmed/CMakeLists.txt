# Compiles the example kernels as part of a build, with no GPU. Ship the directory kernel-cache, and
# name it in HIPKILN_CACHE_PATH.
cmake_minimum_required(VERSION 3.22)
project(hipkiln_warmed_example CXX)

find_package(hipkiln 0.3 REQUIRED)
set(KERNEL_TARGETS host CACHE STRING "Such as gfx90a;sm_90")

hipkiln_warm(kernels
  CACHE_DIR kernel-cache
  TARGETS ${KERNEL_TARGETS}
  MANIFESTS ../kernels/manifest.txt
  KERNEL_PATH ../kernels)

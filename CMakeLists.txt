cmake_minimum_required(VERSION 3.22)

file(STRINGS src/include/hipkiln/hipkiln.h version_line REGEX "define HIPKILN_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(hipkiln VERSION ${version} LANGUAGES CXX
        DESCRIPTION "Runtime-compiled GPU kernels: your own, and masking and indexing")

option(HIPKILN_BUILD_TOOLS "Build the hipkiln command" ${PROJECT_IS_TOP_LEVEL})
option(HIPKILN_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HIPKILN_INSTALL "Install the library and its package files" ${PROJECT_IS_TOP_LEVEL})
set(HIPKILN_SANITIZE "" CACHE STRING "Sanitizers: address,undefined or thread or fuzzer")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(GNUInstallDirs)
include(cmake/compile_options.cmake)
include(cmake/embed.cmake)
include(cmake/unity.cmake)
include(cmake/warm.cmake)

# A Python environment often has some of our dependencies, of versions that do not fit the rest.
# spdlog needs the fmt that it was built with, so those beside it come first.
find_path(HIPKILN_SPDLOG_PREFIX include/spdlog/version.h)
list(PREPEND CMAKE_PREFIX_PATH ${HIPKILN_SPDLOG_PREFIX})

add_subdirectory(src)
if(HIPKILN_BUILD_TOOLS OR HIPKILN_BUILD_TESTS)
  add_subdirectory(tools)
endif()
if(HIPKILN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(src/bindings/python)
endif()
if(HIPKILN_INSTALL)
  include(cmake/install.cmake)
endif()

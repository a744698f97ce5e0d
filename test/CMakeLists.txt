if(HIPKILN_SANITIZE STREQUAL "fuzzer")
  add_executable(hipkiln-fuzz fuzz/main.cpp)
  target_link_libraries(hipkiln-fuzz PRIVATE hipkiln-core)
  target_link_options(hipkiln-fuzz PRIVATE -fsanitize=fuzzer)
  return()
endif()

find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB data CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} golden/* kernels/*
     ${PROJECT_SOURCE_DIR}/examples/kernels/* ${PROJECT_SOURCE_DIR}/docs/kernels.md)
hipkiln_embed(data_files.cpp test/support/data.h hipkiln::test::data_files ${data})

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(hipkiln-test ${test_sources} data_files.cpp)
hipkiln_unite_by_folder(hipkiln-test)
target_compile_definitions(hipkiln-test PRIVATE HIPKILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(hipkiln-test PRIVATE support/sandbox.h)
# Optimizing GoogleTest's macros takes longer than the tests gain, but for the harness, which visits each element.
target_compile_options(hipkiln-test PRIVATE -O0)
set_source_files_properties(support/harness.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(hipkiln-test PRIVATE
  hipkiln-core hipkiln-reference hipkiln-command GTest::gtest nlohmann_json::nlohmann_json)

# The vendors' headers serve only to check our own declarations.
set(rocm_hints $ENV{ROCM_PATH}/include /opt/rocm/include)
find_path(HIPKILN_HIP_DIR hip/hiprtc.h HINTS ${rocm_hints})
find_path(HIPKILN_COMGR_DIR amd_comgr.h HINTS ${rocm_hints} PATH_SUFFIXES amd_comgr)
find_path(HIPKILN_CUDA_DIR nvrtc.h HINTS $ENV{CUDA_PATH}/include /usr/local/cuda/include)
foreach(directory IN ITEMS ${HIPKILN_HIP_DIR} ${HIPKILN_COMGR_DIR} ${HIPKILN_CUDA_DIR})
  if(directory)
    target_include_directories(hipkiln-test SYSTEM PRIVATE ${directory})
  endif()
endforeach()

# Shards of one binary run side by side, and share the kernels that they compile.
cmake_host_system_information(RESULT shards QUERY NUMBER_OF_LOGICAL_CORES)
foreach(shard RANGE 1 ${shards})
  math(EXPR index "${shard} - 1")
  add_test(NAME shard-${shard} COMMAND hipkiln-test --gtest_brief=1)
  set_tests_properties(shard-${shard} PROPERTIES TIMEOUT 3600 ENVIRONMENT
    "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index};HIPKILN_TEST_CACHE=${CMAKE_CURRENT_BINARY_DIR}/kernels")
endforeach()

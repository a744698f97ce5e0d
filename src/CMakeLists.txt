find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(spdlog REQUIRED)
find_path(HIPKILN_XXHASH_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE kernel_names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/kernel_sources/*.h)
list(TRANSFORM kernel_names PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE kernel_sources)
add_custom_command(
  OUTPUT embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${kernel_names}" -DROOT=${PROJECT_SOURCE_DIR}
          -DOUTPUT=embedded_files.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kernel_sources} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

# The tools and the tests link these objects, since they use more than the public interface.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cache/*.cpp *.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(backend/hip|bindings/python)/[^/]*$")
add_library(hipkiln-core OBJECT ${sources} embedded_files.cpp)
target_include_directories(hipkiln-core PUBLIC . include ${PROJECT_SOURCE_DIR})
target_include_directories(hipkiln-core SYSTEM PRIVATE ${HIPKILN_XXHASH_DIR})
target_precompile_headers(hipkiln-core PRIVATE <algorithm> <atomic> <filesystem> <fmt/core.h>
  <functional> <memory> <mutex> <optional> <span> <string> <variant> <vector>)
target_link_libraries(hipkiln-core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(SKBUILD)  # A wheel cannot count on the system's shared libraries.
  target_link_libraries(hipkiln-core PUBLIC fmt::fmt-header-only spdlog::spdlog_header_only)
  target_link_options(hipkiln-core PUBLIC LINKER:--as-needed)
else()
  target_link_libraries(hipkiln-core PUBLIC fmt::fmt PRIVATE spdlog::spdlog)
endif()

set_source_files_properties(backend/host/host_compiler.cpp PROPERTIES
  COMPILE_DEFINITIONS "HIPKILN_HOST_KERNEL_FLAGS=\"${host_kernel_flags}\"")
# Neither ThreadSanitizer nor a shadow stack can follow a switch of stacks.
set_source_files_properties(backend/host/fiber.cpp backend/host/scheduler.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-sanitize=thread;-fcf-protection=none" SKIP_PRECOMPILE_HEADERS ON)

# A platform needs only its headers here: its libraries are loaded at run time.
function(hipkiln_add_platform name)
  string(TOUPPER ${name} upper)
  if(ARGN MATCHES "NOTFOUND")
    message(STATUS "hipkiln: no ${upper} back end, since its headers are missing")
    return()
  endif()
  message(STATUS "hipkiln: ${upper} back end")
  target_sources(hipkiln-core PRIVATE backend/hip/${name}.cpp)
  target_include_directories(hipkiln-core SYSTEM PRIVATE ${ARGN})
  set_property(SOURCE backend/platform.cpp APPEND PROPERTY COMPILE_DEFINITIONS HIPKILN_WITH_${upper})
endfunction()

set(rocm_hints $ENV{ROCM_PATH}/include /opt/rocm/include)
find_path(HIPKILN_HIP_DIR hip/hiprtc.h HINTS ${rocm_hints})
find_path(HIPKILN_COMGR_DIR amd_comgr.h HINTS ${rocm_hints} PATH_SUFFIXES amd_comgr)
hipkiln_add_platform(amd ${HIPKILN_HIP_DIR} ${HIPKILN_COMGR_DIR})
set_source_files_properties(backend/hip/amd.cpp PROPERTIES
  COMPILE_DEFINITIONS "__HIP_PLATFORM_AMD__;__HIP_DISABLE_CPP_FUNCTIONS__")

find_path(HIPKILN_CUDA_DIR nvrtc.h HINTS $ENV{CUDA_PATH}/include /usr/local/cuda/include)
hipkiln_add_platform(nvidia ${HIPKILN_CUDA_DIR})

add_library(hipkiln SHARED)
add_library(hipkiln::hipkiln ALIAS hipkiln)
target_link_libraries(hipkiln PRIVATE hipkiln-core)
target_include_directories(hipkiln PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# A project in C alone has no C++ features to ask for.
target_compile_features(hipkiln INTERFACE $<$<NOT:$<STREQUAL:$<CXX_COMPILER_ID>,>>:cxx_std_20>)
# It stays loaded, because it leaves handlers for exit, fork and the end of a thread.
target_link_options(hipkiln PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:-z,nodelete)
set_target_properties(hipkiln PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 EXCLUDE_FROM_ALL $<BOOL:${SKBUILD}>)

find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(spdlog REQUIRED)
find_path(HIPKILN_XXHASH_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE kernel_names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/kernel_sources/*.h)
hipkiln_embed(embedded_files.cpp jit/embedded.h hipkiln::embedded_files ${kernel_names})

# The tools and the tests link these objects, since they use more than the public interface.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cache/*.cpp *.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(bindings/python/.*|backend/worker/main.cpp)$")
add_library(hipkiln-core OBJECT ${sources} embedded_files.cpp)
hipkiln_unite_by_folder(hipkiln-core)
target_include_directories(hipkiln-core PUBLIC . include ${PROJECT_SOURCE_DIR})
target_include_directories(hipkiln-core SYSTEM PRIVATE ${HIPKILN_XXHASH_DIR})
target_precompile_headers(hipkiln-core PRIVATE <algorithm> <atomic> <filesystem> <fmt/core.h>
  <functional> <memory> <mutex> <optional> <span> <string> <variant> <vector>)
target_link_libraries(hipkiln-core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
# A wheel cannot count on the system's shared libraries, but builds far sooner where it may.
if(SKBUILD AND NOT HIPKILN_WHEEL_STAYS_HERE)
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

add_library(hipkiln SHARED)
add_library(hipkiln::hipkiln ALIAS hipkiln)
target_link_libraries(hipkiln PRIVATE hipkiln-core)
target_include_directories(hipkiln PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# A project in C alone has no C++ features to ask for.
target_compile_features(hipkiln INTERFACE $<$<NOT:$<STREQUAL:$<CXX_COMPILER_ID>,>>:cxx_std_20>)
# It stays loaded, because it leaves handlers for exit, fork and the end of a thread.
target_link_options(hipkiln PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:-z,nodelete)
# The soname follows the C++ structs, which any release may change.
set_target_properties(hipkiln PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  EXCLUDE_FROM_ALL $<BOOL:${SKBUILD}>)

# The library looks for it beside itself. The linker keeps only the part of the core that it uses.
add_executable(hipkiln-worker backend/worker/main.cpp)
target_link_libraries(hipkiln-worker PRIVATE hipkiln-core)
target_link_options(hipkiln-worker PRIVATE LINKER:--gc-sections)
set_property(TARGET hipkiln-worker PROPERTY RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(hipkiln hipkiln-worker)

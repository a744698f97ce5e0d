# hipkiln_warm(<name> CACHE_DIR <directory> TARGETS <target>... [MANIFESTS <file>...]
#              [KERNEL_PATH <directory>...] [GENERIC])
#
# Adds a target to every build that runs `hipkiln warm`. It always runs, since only the cache's key
# knows of every header, and compiles only what has changed.
function(hipkiln_warm name)
  cmake_parse_arguments(PARSE_ARGV 1 given GENERIC CACHE_DIR "TARGETS;MANIFESTS;KERNEL_PATH")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "hipkiln_warm: unknown arguments: ${given_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT given_CACHE_DIR OR NOT given_TARGETS OR NOT (given_MANIFESTS OR given_GENERIC))
    message(FATAL_ERROR "hipkiln_warm needs CACHE_DIR, TARGETS, and MANIFESTS or GENERIC")
  endif()
  if(NOT TARGET hipkiln::hipkiln-cli)
    message(FATAL_ERROR "hipkiln_warm needs the command: build hipkiln with HIPKILN_BUILD_TOOLS=ON")
  endif()

  cmake_path(ABSOLUTE_PATH given_CACHE_DIR BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  list(JOIN given_KERNEL_PATH ":" kernel_path)
  list(TRANSFORM given_TARGETS PREPEND --target= OUTPUT_VARIABLE options)
  if(given_GENERIC)
    list(APPEND options --generic)
  endif()
  add_custom_target(${name} ALL
    COMMAND ${CMAKE_COMMAND} -E env "HIPKILN_CACHE_DIR=${given_CACHE_DIR}"
            "HIPKILN_KERNEL_PATH=${kernel_path}" --unset=HIPKILN_CACHE_PATH
            $<TARGET_FILE:hipkiln::hipkiln-cli> warm ${options} -- ${given_MANIFESTS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
endfunction()

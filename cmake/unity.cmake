# With CMAKE_UNITY_BUILD each folder compiles as one file, which is much faster from scratch. That is
# the default without tests, since nobody edits such a build.
function(hipkiln_unite_by_folder target)
  if(NOT DEFINED CMAKE_UNITY_BUILD AND NOT HIPKILN_BUILD_TESTS)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  # Generated files stay apart, and so do those that use one name for different things.
  list(FILTER sources EXCLUDE REGEX "^[^/]*$|/operators/builtin/|/order_free/|/masked_sum.cpp")
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${source}")
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

# Makes the C++ source `output`, which defines the function `name` that `header` declares. It
# returns the files that follow, which are named from the project's root.
function(hipkiln_embed output header name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${ARGN}" -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${output}
            -DHEADER=${header} -DNAME=${name} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
endfunction()

# That command runs this file as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  foreach(file IN LISTS FILES)
    file(READ "${ROOT}/${file}" digits HEX)
    file(SIZE "${ROOT}/${file}" size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
    string(APPEND rows "    {\"${file}\", {\"${bytes}\", ${size}}},\n")
  endforeach()

  file(WRITE "${OUTPUT}" "#include \"${HEADER}\"

std::span<const hipkiln::EmbeddedFile> ${NAME}() {
  static constexpr EmbeddedFile kFiles[] = {
${rows}  };
  return kFiles;
}
")
endif()

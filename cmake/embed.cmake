# Writes the files FILES into the C++ source OUTPUT, as embedded_files() of jit/source.h.
set(entries "")
foreach(file IN LISTS FILES)
  file(READ "${file}" text)
  cmake_path(GET file FILENAME name)
  string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"jit/source.h\"

std::span<const hipkiln::EmbeddedFile> hipkiln::embedded_files() {
  static constexpr EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}
")

# Writes the files FILES, named from ROOT, into the C++ source OUTPUT for jit/embedded.h.
set(rows "")
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" text)
  string(APPEND rows "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"jit/embedded.h\"

std::span<const hipkiln::EmbeddedFile> hipkiln::embedded_files() {
  static constexpr EmbeddedFile kFiles[] = {
${rows}  };
  return kFiles;
}
")

# Writes the files FILES, named from ROOT, into the C++ source OUTPUT for support/data.h.
set(rows "")
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" digits HEX)
  file(SIZE "${ROOT}/${name}" size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
  string(APPEND rows "    {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"test/support/data.h\"

std::span<const hipkiln::EmbeddedFile> hipkiln::test::data_files() {
  static constexpr EmbeddedFile kFiles[] = {
${rows}  };
  return kFiles;
}
")

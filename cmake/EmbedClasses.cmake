# A script: writes the class files under CLASSES into the C++ source TABLE, as jni/classes/class_table.h declares them.
file(GLOB_RECURSE files RELATIVE "${CLASSES}" "${CLASSES}/*.class")
set(entries "")
foreach(file IN LISTS files)
  file(READ "${CLASSES}/${file}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(REGEX REPLACE "\\.class$" "" name "${file}")
  string(APPEND entries "      {\"${name}\", \"${bytes}\"sv},\n")
endforeach()
file(WRITE "${TABLE}" "#include \"class_table.h\"

std::span<const sunda::jni::EmbeddedClass> sunda::jni::classTable() {
  using namespace std::string_view_literals;
  static constexpr EmbeddedClass kClasses[] = {
${entries}  };
  return kClasses;
}
")

# Puts the files under `folder` into `target`, as `std::span<const EmbeddedFile> name()`; see node/embedded_file.h.
function(embed_folder target name folder)
  set(root ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*)
  foreach(file IN LISTS files)
    string(MAKE_C_IDENTIFIER ${name}_${file} label)
    string(APPEND data "asm(R\"(.pushsection .rodata\n${label}: .incbin \"${root}/${file}\"\n${label}_end:\n"
      ".popsection)\");\nextern \"C\" [[gnu::visibility(\"hidden\")]] const char ${label}[], ${label}_end[];\n")
    string(APPEND entries "{\"${file}\", {${label}, ${label}_end}},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "node/embedded_file.h"
@data@
namespace millrace {
std::span<const EmbeddedFile> @name@() {
  static const EmbeddedFile files[] = {@entries@};
  return files;
}
}
]])
  list(TRANSFORM files PREPEND ${root}/)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}")
  target_sources(${target} PRIVATE ${source})
endfunction()

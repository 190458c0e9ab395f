# Turns the files that NVRTC compiles into a C table, which src/gpu/jit/embedded.h declares. It adds the public
# headers whose macros work inside functions, for src/translator/preprocessor/known_macros.c.
# Included, it sets `embedded_kernels` to the C file. The build then runs it as a script to write that file.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(root ${PROJECT_SOURCE_DIR}/src)
  file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${root}/gpu/kernels/*)
  list(APPEND kernel_files ${root}/core/exact_sum.h ${root}/core/fault.h)
  set(headers detail/preprocess.h detail/declare.h detail/span_access.h detail/atomic_updates.h detail/local_loops.h detail/table_access.h
              detail/grid_access.h atomic.h function.h grid.h local.h span.h table.h)
  list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/include/impel/)
  set(embedded_kernels ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.c)
  add_custom_command(
    OUTPUT ${embedded_kernels}
    COMMAND ${CMAKE_COMMAND} "-Droot=${root}" "-Dfiles=${kernel_files}" "-Dheaders=${headers}"
            "-Doutput=${embedded_kernels}" -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${kernel_files} ${headers} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the GPU kernels"
    VERBATIM)
  return()
endif()

# The texts are arrays of bytes, since C promises only 4095 characters to a string literal.
set(arrays "")
set(rows "")
set(header_rows "")
foreach(file IN LISTS files headers)
  file(RELATIVE_PATH path ${root} ${file})
  string(MAKE_C_IDENTIFIER text_${path} name)
  file(READ ${file} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
  if(path MATCHES "^\\.\\./include/")
    string(APPEND header_rows "(const char *)${name}, ")
  else()
    string(APPEND rows "  {\"${path}\", (const char *)${name}},\n")
  endif()
endforeach()
list(LENGTH files count)
string(SHA1 digest "${arrays}")
file(WRITE ${output} "#include \"gpu/jit/embedded.h\"\n${arrays}const embedded_file embedded_files[] = {\n${rows}};\n"
                     "const char *const function_headers[] = {${header_rows}0};\n"
                     "const char embedded_digest[] = \"${digest}\";\n"
                     "const int embedded_file_count = ${count};\n"
                     "_Static_assert(${count} <= MAX_EMBEDDED_FILES, \"Raise MAX_EMBEDDED_FILES.\");\n")

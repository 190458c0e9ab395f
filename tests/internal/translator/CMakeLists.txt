# These use the public API on impel_best(). On emulated GPUs the translated text itself runs, against the native code.
function(add_source_test name)
  add_executable(source_${name} ${ARGN})
  target_link_libraries(source_${name} PRIVATE impel::impel)
  target_compile_options(source_${name} PRIVATE -UNDEBUG)
  add_command_test(source_${name} COMMAND source_${name} LABELS source gpu)
  add_command_test(source_${name}_simulated COMMAND source_${name} LABELS source ENVIRONMENT IMPEL_DEVICES=sim:1)
  add_command_test(source_${name}_nvrtc COMMAND source_${name} --compile LABELS source nvrtc)
  add_emulated_test(source_${name}_emulated COMMAND source_${name} LABELS source)
endfunction()

foreach(name atomic faults large local random)
  add_source_test(${name} ${name}.c)
endforeach()
foreach(name c_library complex declarations evaluation expressions fast_math gnu_extensions halves layouts)
  add_source_test(${name} language/${name}.c)
endforeach()
target_link_libraries(source_fast_math PRIVATE OpenMP::OpenMP_C)
add_source_test(two_files two_files.c two_files_other.c)
set_source_files_properties(two_files_other.c PROPERTIES COMPILE_OPTIONS -funsigned-char)

# With GNU C, assert expands to other text, and the extensions are at hand.
add_source_test(gnu_faults faults.c)
set_target_properties(source_gnu_faults source_gnu_extensions PROPERTIES C_EXTENSIONS ON)
target_compile_options(source_gnu_extensions PRIVATE -Wno-pedantic)

add_source_test(compiler_options language/evaluation.c)
foreach(name layouts evaluation compiler_options)
  target_compile_options(source_${name} PRIVATE -Wno-pedantic -Wno-missing-field-initializers)
endforeach()
# The host reads through a plain pointer into a packed struct, so a GPU must too.
target_compile_options(source_layouts PRIVATE -fno-sanitize=alignment)
target_compile_options(source_compiler_options PRIVATE -DWRAPS -fwrapv
                       $<$<C_COMPILER_ID:GNU>:-funsigned-bitfields -fsingle-precision-constant>)

# Some of their functions are refused, so they have no run with --compile.
foreach(name hidden_names outer_macros own_math)
  add_executable(source_${name} language/${name}.c)
  target_link_libraries(source_${name} PRIVATE impel::impel)
  add_command_test(source_${name} COMMAND source_${name} LABELS source gpu)
  add_command_test(source_${name}_simulated COMMAND source_${name} LABELS source ENVIRONMENT IMPEL_DEVICES=sim:1)
  add_emulated_test(source_${name}_emulated COMMAND source_${name} LABELS source)
endforeach()
target_compile_options(source_hidden_names PRIVATE -fno-builtin)
target_compile_options(source_own_math PRIVATE -fno-builtin)

add_subdirectory(generated)

# These look inside the library.
foreach(name fuzz refusals types units)
  add_executable(source_${name} ${name}.c)
  target_link_libraries(source_${name} PRIVATE impel_objects)
  add_command_test(source_${name} COMMAND source_${name} LABELS source)
endforeach()

add_executable(source_built_in built_in.c)
target_link_libraries(source_built_in PRIVATE impel_objects)
add_command_test(source_built_in_nvrtc COMMAND source_built_in LABELS source nvrtc)

add_library(source_plugin MODULE plugin.c)
target_include_directories(source_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(source_units PRIVATE PLUGIN="$<TARGET_FILE:source_plugin>")
target_link_options(source_units PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
set_target_properties(source_units PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(source_units source_plugin)
add_label(long source_built_in_nvrtc)

# impel_embed_kernels(TARGET RECORDS file... ARCHITECTURES number...)
# Compiles the recorded kernels while the target is built, and embeds them in it. The target then needs no NVRTC.
function(impel_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "RECORDS;ARCHITECTURES")
  if(given_UNPARSED_ARGUMENTS OR NOT given_RECORDS OR NOT given_ARCHITECTURES)
    message(FATAL_ERROR "Write impel_embed_kernels(${target} RECORDS file... ARCHITECTURES number...).")
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "impel_embed_kernels needs a program or a shared library, and ${target} is a ${type}. "
                        "A linker would drop the kernels from a static library, since nothing names them.")
  endif()

  set(records "")
  foreach(record IN LISTS given_RECORDS)
    get_filename_component(record "${record}" ABSOLUTE)
    list(APPEND records "${record}")
  endforeach()
  list(JOIN given_ARCHITECTURES "," architectures)
  # A target may embed several bundles, and may belong to another folder.
  string(SHA1 digest "${records} ${architectures}")
  string(SUBSTRING ${digest} 0 8 digest)
  set(name ${target}_kernels_${digest})
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
  add_custom_command(
    OUTPUT "${source}"
    COMMAND impel::bundle --arch ${architectures} --output "${source}" ${records}
    DEPENDS impel::bundle ${records}
    COMMENT "Compiling the GPU kernels of ${target}"
    VERBATIM)
  add_library(${name} OBJECT "${source}")
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${name} PRIVATE impel::impel)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

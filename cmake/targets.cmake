# How every target of the project is declared.

add_library(warpsweep_options INTERFACE)
target_include_directories(warpsweep_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(warpsweep_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  # GCC 12 warns falsely about string concatenation (GCC bug 105329).
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>"
  # It takes the files of a batch for headers, whose classes must not hold unnamed namespaces' types.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")
if(WARPSWEEP_WERROR)
  target_compile_options(warpsweep_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()

if(WARPSWEEP_SANITIZE)
  string(REPLACE address address,undefined sanitizers ${WARPSWEEP_SANITIZE})
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -DNDEBUG -fno-omit-frame-pointer -fsanitize=${sanitizers}")
  # With this macro, Protobuf's headers lay its types out otherwise than its library does.
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -U__SANITIZE_THREAD__")
endif()

# warpsweep_library(NAME SOURCES file... [USES target...])
function(warpsweep_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC warpsweep_options ${ARG_USES})
endfunction()

# Only TSan builds link it. Others declare it, so that it is linted.
add_library(warpsweep_visible_locks OBJECT ${PROJECT_SOURCE_DIR}/tests/support/visible_locks.cc)
target_link_libraries(warpsweep_visible_locks PUBLIC warpsweep_options absl::synchronization)
set_target_properties(warpsweep_visible_locks PROPERTIES UNITY_BUILD OFF EXCLUDE_FROM_ALL ON)

# warpsweep_program(NAME SOURCES file... [USES target...])
function(warpsweep_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE warpsweep_options ${ARG_USES})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  if(WARPSWEEP_SANITIZE STREQUAL thread)
    target_link_libraries(${name} PRIVATE warpsweep_visible_locks)
    set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
  endif()
endfunction()

# warpsweep_protoc(OUT_VAR ROOT DIR [GRPC] FILES file...): generates C++ from files under DIR.
function(warpsweep_protoc out_var)
  cmake_parse_arguments(ARG "GRPC" "ROOT" "FILES" ${ARGN})
  set(out ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  if(ARG_GRPC)
    find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
    set(suffix grpc.pb)
    set(flags --grpc_out=${out} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
  else()
    set(suffix pb)
    set(flags --cpp_out=${out})
  endif()
  foreach(file IN LISTS ARG_FILES)
    string(REGEX REPLACE "proto$" ${suffix} stem ${file})
    add_custom_command(OUTPUT ${out}/${stem}.cc ${out}/${stem}.h
      COMMAND protobuf::protoc -I${ARG_ROOT} -I${PROJECT_SOURCE_DIR}/proto ${flags} ${file}
      DEPENDS ${ARG_ROOT}/${file} VERBATIM)
    list(APPEND sources ${out}/${stem}.cc)
  endforeach()
  # The files of messages define the same static names, so they cannot share a batch.
  if(NOT ARG_GRPC)
    set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  set(${out_var} ${sources} PARENT_SCOPE)
endfunction()

# warpsweep_embed(TARGET SYMBOL FILES file...): defines warpsweep::SYMBOL(), which lists the files'
# paths and texts (see core/embedded.h).
function(warpsweep_embed target symbol)
  cmake_parse_arguments(ARG "" "" "FILES" ${ARGN})
  set(entries "")
  foreach(file IN LISTS ARG_FILES)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    file(READ ${file} text)
    string(APPEND entries "    {\"${path}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/generated/${symbol}.cc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# pip builds this, through pyproject.toml: the native module, and the programs that the wheel carries.
cmake_minimum_required(VERSION 3.25)
project(warpsweep_python LANGUAGES CXX)

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
set(WARPSWEEP_PROGRAMS "" CACHE PATH "A build folder that has the programs; default: build them")

if(NOT WARPSWEEP_PROGRAMS)
  set(WARPSWEEP_PROGRAMS ${PROJECT_BINARY_DIR}/programs)
  # pip hides itself from a build through these variables.
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND env -u PYTHONPATH -u PYTHONNOUSERSITE ${root}/scripts/setup --only-downloads)
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${CMAKE_COMMAND} -S ${root} -B ${WARPSWEEP_PROGRAMS} -DWARPSWEEP_TESTS=OFF)
  # A compiler takes up to 1.2 GB.
  cmake_host_system_information(RESULT host QUERY NUMBER_OF_LOGICAL_CORES AVAILABLE_PHYSICAL_MEMORY)
  list(POP_FRONT host jobs mebibytes)
  math(EXPR room "${mebibytes} / 1200 + 1")
  if(room LESS jobs)
    set(jobs ${room})
  endif()
  add_custom_target(programs ALL USES_TERMINAL
    COMMAND ${CMAKE_COMMAND} --build ${WARPSWEEP_PROGRAMS} --parallel ${jobs} --target programs)
endif()
load_cache(${WARPSWEEP_PROGRAMS} READ_WITH_PREFIX built_ WARPSWEEP_NVCC)
if(NOT built_WARPSWEEP_NVCC)
  message(FATAL_ERROR "The programs were built without CUDA 13; scripts/setup fetches it")
endif()
file(REAL_PATH ${built_WARPSWEEP_NVCC} nvcc)
cmake_path(GET nvcc PARENT_PATH nvcc_folder)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
nanobind_add_module(_native STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  native/argument.cc native/launch.cc native/module.cc)
target_include_directories(_native PRIVATE ${root})
target_include_directories(_native SYSTEM PRIVATE ${nvcc_folder}/../include)
target_compile_options(_native PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(_native PRIVATE ${CMAKE_DL_LIBS})

install(TARGETS _native DESTINATION warpsweep)
file(GLOB nanobind_licence ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
install(FILES "${nanobind_licence}" DESTINATION warpsweep/_programs/share/warpsweep/licenses
  RENAME nanobind)
install(CODE "
  set(prefix \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/warpsweep/_programs\")
  execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET COMMAND \"${CMAKE_COMMAND}\"
    --install \"${WARPSWEEP_PROGRAMS}\" --strip --component archive --prefix \"\${prefix}\")
  file(REMOVE_RECURSE \"\${prefix}/docker\" \"\${prefix}/docs\")")

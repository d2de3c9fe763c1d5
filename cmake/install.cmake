# What `cmake --install` puts where. The programs find each other and CCCL's headers relative to
# themselves, so bin/ and share/warpsweep/ are not configurable, and any prefix will do.
#
# The components `main` and `worker` are the default installation. `archive` is both in the layout
# of an archive, with the shared libraries; `archive-tests` must be installed before it.

# warpsweep_install_main(COMPONENT PAPERS [OPTION...]): PAPERS is the manual's folder.
function(warpsweep_install_main component papers)
  set(options COMPONENT ${component} ${ARGN})
  install(TARGETS warpsweep DESTINATION bin ${options})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake DESTINATION lib ${options})
  install(PROGRAMS docker/warpsweep-certificates DESTINATION bin ${options})
  install(FILES README.md LICENSE THIRD_PARTY.md DESTINATION ${papers} ${options})
  # Without the data and credentials that trying them out leaves there.
  install(DIRECTORY docs examples docker DESTINATION ${papers} USE_SOURCE_PERMISSIONS ${options}
    PATTERN __pycache__ EXCLUDE REGEX "\\.(db|db-[a-z]+|env|key|pem|token)$" EXCLUDE)
  # The licences of the libraries that are compiled in, where Debian and Ubuntu have them.
  foreach(package libcli11-dev libeigen3-dev libjs-chart.js libxxhash-dev nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION share/warpsweep/licenses
      RENAME ${package} OPTIONAL ${options})
  endforeach()
endfunction()

# warpsweep_install_worker(COMPONENT [OPTION...])
function(warpsweep_install_worker component)
  set(options COMPONENT ${component} ${ARGN})
  install(TARGETS warpsweep-worker DESTINATION bin ${options})
  if(TARGET warpsweep-inject)
    install(TARGETS warpsweep-inject DESTINATION lib/warpsweep ${options})
  endif()
  file(REAL_PATH ${WARPSWEEP_CCCL} cccl)
  install(DIRECTORY ${cccl}/ DESTINATION share/warpsweep/cccl ${options})
  # Where NVIDIA's wheel has CCCL's licences and the toolkit's; another copy of CCCL may not.
  install(FILES ${cccl}/../../cccl/LICENSE ${cccl}/../../License.txt
    DESTINATION share/warpsweep/cccl OPTIONAL ${options})
endfunction()

# warpsweep_install_service(COMPONENT UNIT PACKAGE): what an archive leaves out.
function(warpsweep_install_service component unit package)
  install(FILES docker/systemd/${unit} DESTINATION lib/systemd/system COMPONENT ${component})
  install(FILES ${PROJECT_BINARY_DIR}/generated/copyright DESTINATION share/doc/${package}
    COMPONENT ${component})
endfunction()

# The build folder has the layout of an installation, so find_package works on it too.
include(CMakePackageConfigHelpers)
configure_file(cmake/warpsweep-config.cmake lib/cmake/warpsweep/warpsweep-config.cmake COPYONLY)
write_basic_package_version_file(lib/cmake/warpsweep/warpsweep-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

file(READ THIRD_PARTY.md notices)
file(READ LICENSE license)
file(CONFIGURE OUTPUT generated/copyright CONTENT "@notices@\n@license@" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS THIRD_PARTY.md LICENSE)

warpsweep_install_main(main share/warpsweep)
warpsweep_install_service(main warpsweep-coordinator.service warpsweep)
install(FILES docker/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME warpsweep.conf
  COMPONENT main)
warpsweep_install_main(archive . EXCLUDE_FROM_ALL)

# They ask the program, so they never fall behind it.
file(CONFIGURE OUTPUT generated/completion.bash CONTENT "eval \"$(warpsweep completion bash)\"\n" @ONLY)
file(CONFIGURE OUTPUT generated/completion.fish CONTENT "warpsweep completion fish | source\n" @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/generated/completion.bash DESTINATION share/bash-completion/completions
  RENAME warpsweep COMPONENT main)
install(FILES ${PROJECT_BINARY_DIR}/generated/completion.fish DESTINATION share/fish/vendor_completions.d
  RENAME warpsweep.fish COMPONENT main)

if(WARPSWEEP_CUDA)
  warpsweep_install_worker(worker)
  warpsweep_install_service(worker warpsweep-worker.service warpsweep-worker)
  warpsweep_install_worker(archive EXCLUDE_FROM_ALL)
endif()

if(TARGET gpu_tests)
  install(TARGETS gpu_tests DESTINATION bin COMPONENT archive-tests EXCLUDE_FROM_ALL)
  install(DIRECTORY bench/gpu DESTINATION bench USE_SOURCE_PERMISSIONS
    COMPONENT archive-tests EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
endif()

# Last, when all programs are in place.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    \"${PROJECT_SOURCE_DIR}/scripts/carry-libraries\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\")"
  COMPONENT archive EXCLUDE_FROM_ALL)

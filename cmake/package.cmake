# CPack's settings: a .deb for each component of install.cmake, and one tarball.

set(CPACK_GENERATOR DEB TXZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_archive.cmake)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME warpsweep-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The warpsweep project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tuner of GPU kernels")
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_VERBATIM_VARIABLES ON)
# Whatever the umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# warpsweep_deb(COMPONENT PACKAGE UNIT DEPENDS DESCRIPTION)
macro(warpsweep_deb component package unit depends description)
  list(APPEND CPACK_COMPONENTS_ALL ${component})
  string(TOUPPER CPACK_DEBIAN_${component} deb)
  set(${deb}_PACKAGE_NAME ${package})
  set(${deb}_PACKAGE_DEPENDS "${depends}")
  set(${deb}_DESCRIPTION "${description}")
  set(unit ${unit})
  foreach(script postinst prerm)
    set(made ${PROJECT_BINARY_DIR}/generated/${package}/${script})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/deb/${script}.in ${made} @ONLY)
    list(APPEND ${deb}_PACKAGE_CONTROL_EXTRA ${made})
  endforeach()
endmacro()

warpsweep_deb(main warpsweep warpsweep-coordinator.service "ca-certificates, openssl, tzdata"
  "The client, the coordinator and the replay worker. They need no CUDA.")
if(WARPSWEEP_CUDA)
  # CUDA is no dependency, since it comes under many names, and often from no package.
  warpsweep_deb(worker warpsweep-worker warpsweep-worker.service
    "warpsweep (= ${PROJECT_VERSION}), g++"
    "The GPU worker. It needs NVIDIA's driver and the CUDA 13 Toolkit.")
endif()

include(CPack)

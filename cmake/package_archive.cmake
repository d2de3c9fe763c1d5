# CPack reads this for each generator. All but DEB pack the component `archive`, whole.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  list(TRANSFORM CPACK_INSTALL_CMAKE_PROJECTS REPLACE "^ALL$" archive)
endif()

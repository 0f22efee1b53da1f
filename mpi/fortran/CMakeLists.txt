# The Fortran module. It is an archive of its own, so that libsplitbox.so needs no Fortran runtime.

set(sources splitbox_c.f90 splitbox.f90)
install(FILES ${sources} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/splitbox)
if(NOT have_fortran)
  return()
endif()

add_library(splitbox_fortran STATIC ${sources})
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set_target_properties(splitbox_fortran PROPERTIES POSITION_INDEPENDENT_CODE ON
  Fortran_MODULE_DIRECTORY ${modules} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(splitbox_fortran INTERFACE ${modules})
target_link_libraries(splitbox_fortran PUBLIC libsplitbox MPI::MPI_Fortran PRIVATE settings)

install(TARGETS splitbox_fortran)
# Not beside the header: pkg-config drops -I/usr/include, where gfortran does not look for modules.
install(DIRECTORY ${modules}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/splitbox)

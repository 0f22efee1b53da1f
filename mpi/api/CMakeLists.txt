# libsplitbox.so, and the files through which other projects find it.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sb_api STATIC ${sources})
set_target_properties(sb_api PROPERTIES POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(sb_api PUBLIC sb_mpi)

# SOVERSION changes only when a compiled program would no longer work.
add_library(libsplitbox SHARED $<TARGET_OBJECTS:sb_api>)
set_target_properties(libsplitbox PROPERTIES OUTPUT_NAME splitbox EXPORT_NAME splitbox SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(have_cuda)
  set_property(TARGET libsplitbox APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()
target_include_directories(libsplitbox INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/mpi/include>)
target_link_libraries(libsplitbox PRIVATE sb_api)
target_link_options(libsplitbox PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

install(TARGETS libsplitbox EXPORT splitbox-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ../include/splitbox.h TYPE INCLUDE)

# Both descriptions find the other files from their own place, so that the prefix can be moved.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/splitbox)
configure_package_config_file(splitbox-config.cmake.in splitbox-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(splitbox-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT splitbox-targets NAMESPACE splitbox:: DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/splitbox-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/splitbox-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH to_includes ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(TARGET splitbox_fortran)
  # The archive adds nothing to a program that does not use the module.
  set(fortran_cflags " -I\${libdir}/splitbox")
  set(fortran_libs " -lsplitbox_fortran")
endif()
configure_file(splitbox.pc.in splitbox.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/splitbox.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

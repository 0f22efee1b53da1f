# The program with kernels that can be told to skip their work.
# Each function that faulty_kernels.c names is wrapped.
add_executable(splitbox-faulty-kernels faulty_kernels.c ${PROJECT_SOURCE_DIR}/src/main.c)
target_link_libraries(splitbox-faulty-kernels PRIVATE sb_app)
set_target_properties(splitbox-faulty-kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faulty_kernels.c)
file(READ faulty_kernels.c wrapped)
string(REGEX MATCHALL "\n[A-Z]+\\(sb_[a-z_]+" wrapped "${wrapped}")
list(TRANSFORM wrapped REPLACE ".*\\(" "LINKER:--wrap=")
target_link_options(splitbox-faulty-kernels PRIVATE LINKER:--wrap=sb_bench_next ${wrapped})

# The program that stays for one command line after another.
add_executable(splitbox-resident resident.c ${PROJECT_SOURCE_DIR}/src/main.c)
target_include_directories(splitbox-resident SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
target_link_libraries(splitbox-resident PRIVATE sb_app)
set_target_properties(splitbox-resident PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_options(splitbox-resident PRIVATE
  LINKER:--wrap=main,--wrap=exit,--wrap=MPI_Init_thread,--wrap=MPI_Finalize)

# The program with a stand-in for a GPU.
add_executable(splitbox-mock mock_gpu.c ${PROJECT_SOURCE_DIR}/src/main.c)
target_link_libraries(splitbox-mock PRIVATE sb_app)
set_target_properties(splitbox-mock PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_options(splitbox-mock PRIVATE LINKER:--wrap=sb_gpu_open,--wrap=sb_gpu_free_bytes)

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "Building without unit tests: they need cmocka")
  return()
endif()

set(lazy_device lazy_device.c lazy_fft.c)

function(add_unit_program name)
  add_executable(${name} ${name}.c ${ARGN})
  target_link_libraries(${name} PRIVATE sb_app PkgConfig::CMOCKA)
endfunction()

foreach(name test_adjoint test_cgroup test_phases test_progress test_random test_real_rows
    test_shape)
  add_unit_program(${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_unit_program(test_ucx)
target_compile_definitions(test_ucx PRIVATE MODULES="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(test_ucx PRIVATE ${CMAKE_DL_LIBS})
file(CONFIGURE OUTPUT empty.c CONTENT "int empty;")
foreach(module mca_pml_ucx uct_cuda)
  add_library(${module} MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  add_dependencies(test_ucx ${module})
endforeach()
add_test(NAME test_ucx COMMAND test_ucx)

# The GPU's FFT kernels on the host. They read tables and shared memory through several types.
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  add_executable(test_gpu_fft test_gpu_fft.cc)
  target_compile_features(test_gpu_fft PRIVATE cxx_std_17)
  target_compile_options(test_gpu_fft PRIVATE -O1 -fno-strict-aliasing)
  target_link_libraries(test_gpu_fft PRIVATE sb_kernels PkgConfig::CMOCKA)
  add_test(NAME test_gpu_fft COMMAND test_gpu_fft)
endif()

add_unit_program(test_stream ${lazy_device})
add_test(NAME test_stream COMMAND test_stream)

foreach(name test_box test_plan)
  add_unit_program(${name} ${lazy_device})
  foreach(ranks RANGE 1 5)
    add_test(NAME ${name}_${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${name}>)
    set_tests_properties(${name}_${ranks} PROPERTIES TIMEOUT 300)
  endforeach()
endforeach()
target_sources(test_plan PRIVATE trimmed_plans.c)

add_unit_program(test_transports ${lazy_device})
target_link_libraries(test_transports PRIVATE sb_api)
target_link_options(test_transports PRIVATE LINKER:--wrap=MPI_Alltoallv)
add_test(NAME test_transports
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:test_transports>)
set_tests_properties(test_transports PROPERTIES TIMEOUT 300)

add_unit_program(test_transfer ${lazy_device})
target_include_directories(test_transfer SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
target_link_libraries(test_transfer PRIVATE ${HDF5_C_LIBRARIES} PkgConfig::IMAGES)
add_test(NAME test_transfer
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:test_transfer>)
set_tests_properties(test_transfer PROPERTIES TIMEOUT 300)

add_unit_program(test_distance ${lazy_device})
add_test(NAME test_distance
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:test_distance>)
set_tests_properties(test_distance PROPERTIES TIMEOUT 300)

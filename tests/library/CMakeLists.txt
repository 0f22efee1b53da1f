# The programs of test_c.py and test_fortran.py. They land beside libsplitbox.so and find it there,
# so that they can be carried to another machine.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(examples ${PROJECT_SOURCE_DIR}/docs/examples)

function(add_c_caller name library)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/mpi/include)
  target_link_libraries(${name} PRIVATE ${library} settings MPI::MPI_C OpenMP::OpenMP_C m)
  if(have_cuda)
    target_link_libraries(${name} PRIVATE CUDA::cudart)
    target_compile_definitions(${name} PRIVATE WITH_CUDA)
    set_target_properties(${name} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  endif()
endfunction()

add_c_caller(library-poisson libsplitbox ${examples}/poisson.c)
add_c_caller(library-values libsplitbox values.c caller.c)

# This one has the library's objects within it, so that the linker can wrap what they call.
add_c_caller(library-errors sb_api errors.c caller.c resources.c)
set(wrapped malloc calloc realloc aligned_alloc posix_memalign free
  MPI_Comm_dup MPI_Comm_split MPI_Comm_split_type MPI_Comm_free MPI_Type_commit MPI_Type_free
  sb_tile_plan)
if(have_cuda)
  list(APPEND wrapped cudaMalloc cudaFree cudaHostRegister cudaHostUnregister)
endif()
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(library-errors PRIVATE ${wrapped})

if(have_fortran)
  add_executable(library-fortran fortran.f90)
  add_executable(library-poisson-fortran ${examples}/poisson.f90)
  target_link_libraries(library-fortran PRIVATE splitbox_fortran settings)
  target_link_libraries(library-poisson-fortran PRIVATE splitbox_fortran settings)
endif()

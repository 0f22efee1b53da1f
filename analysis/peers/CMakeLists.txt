# The programs that splitbox is timed beside. They share no code with it, and are not installed.

if(have_cuda)
  add_executable(peer-cufft cufft.cu)
  target_link_libraries(peer-cufft PRIVATE settings CUDA::cufft)
  set_target_properties(peer-cufft PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

find_library(FFTW_MPI_LIBRARY fftw3f_mpi HINTS ${FFTW_LIBRARY_DIRS})
if(FFTW_MPI_LIBRARY)
  add_executable(peer-fftw-mpi fftw_mpi.c)
  target_link_libraries(peer-fftw-mpi PRIVATE settings ${FFTW_MPI_LIBRARY} PkgConfig::FFTW MPI::MPI_C m)
  set_target_properties(peer-fftw-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

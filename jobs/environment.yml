# All that splitbox needs, from conda-forge, for a user without root:
#
#   micromamba create --file jobs/environment.yml     # or: conda env create --file ...
#   micromamba activate splitbox
#   jobs/quickstart
name: splitbox
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The build
  - c-compiler
  - fortran-compiler
  - cmake >=3.20
  - make
  - pkg-config
  # For GPUs, uncomment these, with a version that the driver supports. Installing them afterwards
  # can replace the parallel HDF5 with a serial one.
  # - cuda-version 13.0.*
  # - cuda-nvcc
  # - cuda-cudart-dev
  # - libcufft-dev
  # The program
  - openmpi 5.*
  - hdf5 >=1.14 mpi_openmpi_*
  - fftw * mpi_openmpi_*
  - yaml
  - expat
  - jansson
  - libtiff
  - libpng
  - libdeflate
  - blosc
  - zstd
  - zlib
  # The Python packages
  - python >=3.11
  - pip
  - setuptools >=70.1
  - h5py
  - matplotlib-base >=3.6
  - mpi4py
  - numpy >=1.23
  # The tests
  - cmocka
  - cxx-compiler
  - imagecodecs
  - mrcfile
  - nibabel
  - ome-zarr
  - pandas
  - pytest
  - pytest-xdist
  - pyyaml
  - scikit-image
  - scipy
  - tifffile
  - zarr >=3

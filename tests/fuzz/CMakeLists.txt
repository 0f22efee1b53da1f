# A project of its own, for libFuzzer needs clang, and the parsers need neither MPI nor HDF5.
cmake_minimum_required(VERSION 3.20)
project(splitbox_fuzz LANGUAGES C)
set(CMAKE_C_STANDARD 11)
find_package(PkgConfig REQUIRED)
pkg_check_modules(IMAGES REQUIRED IMPORTED_TARGET libtiff-4 libpng zlib expat jansson libzstd blosc)

set(root ${PROJECT_SOURCE_DIR}/../..)
file(GLOB sources CONFIGURE_DEPENDS ${root}/kernels/base/*.c ${root}/src/io/images/*.c
  ${root}/src/io/molecules/*.c ${root}/src/io/mrc/cell.c ${root}/src/io/mrc/input.c
  ${root}/src/io/npy/*.c ${root}/src/io/tables/*.c
  ${root}/src/io/text/*.c ${root}/src/io/vdif/*.c)
list(FILTER sources EXCLUDE REGEX "_absent|output\\.c$")
foreach(name cast element flat_input foreign geometry geometry_attributes gzip index placement raw
    reader selection units)
  list(APPEND sources ${root}/src/io/base/${name}.c)
endforeach()
foreach(name allocation error tasks)
  list(APPEND sources ${root}/src/base/${name}.c)
endforeach()
add_library(parsers STATIC fuzz.c ${sources})
target_include_directories(parsers PUBLIC ${root})
target_compile_definitions(parsers PUBLIC _GNU_SOURCE)
target_compile_options(parsers PUBLIC
  -g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_libraries(parsers PUBLIC PkgConfig::IMAGES m -fsanitize=fuzzer,address,undefined)

foreach(name attributes description image molecules mrc npy slices table vdif)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} parsers)
endforeach()

set(zarr_reader base/inflate_absent base/packing base/scaling zarr/attributes zarr/catalogue
  zarr/choice
  zarr/chunks zarr/crc32c zarr/decode zarr/describe zarr/fill zarr/frames zarr/input zarr/json
  zarr/layout zarr/node zarr/ome zarr/read zarr/scatter zarr/types)
list(TRANSFORM zarr_reader PREPEND ${root}/src/io/)
list(TRANSFORM zarr_reader APPEND .c)
target_sources(parsers PRIVATE store.c ${zarr_reader})
foreach(name zarr_chunk zarr_metadata)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} parsers)
endforeach()

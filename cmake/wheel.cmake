# Stands in for the toolkit and the system's packages when pip builds the run-time library.

# pip's build environment comes last. The user's own may hold only the part of the toolkit that PyTorch needs.
set(environments ${CMAKE_PREFIX_PATH})
list(REVERSE environments)
find_path(CUDAToolkit_INCLUDE_DIRS crt/host_defines.h PATHS ${environments} PATH_SUFFIXES nvidia/cu13/include
          NO_DEFAULT_PATH REQUIRED)
cmake_path(REPLACE_FILENAME CUDAToolkit_INCLUDE_DIRS lib OUTPUT_VARIABLE libraries)
set(CUDA_nvrtc_LIBRARY ${libraries}/libnvrtc.so.13)
add_library(CUDA::cudart_static STATIC IMPORTED)
set_target_properties(CUDA::cudart_static PROPERTIES IMPORTED_LOCATION ${libraries}/libcudart_static.a
                                                     INTERFACE_LINK_LIBRARIES rt)

include(FetchContent)

option(KUKRI_FETCH_HEADERS "Fetch libraries even if the system has them, as a build for another system must" OFF)

# Makes a target of a library that is all headers. Unless the system has them, they come from conda-forge's package.
function(kukri_headers_of target header package sha256)
  string(REGEX MATCH "^[^-]+" name ${package})
  if(NOT KUKRI_FETCH_HEADERS)
    find_path(KUKRI_${name}_DIR ${header})
  endif()
  if(NOT KUKRI_${name}_DIR)
    FetchContent_Declare(${name} URL https://conda.anaconda.org/conda-forge/linux-64/${package}.tar.bz2
                                 URL_HASH SHA256=${sha256})
    FetchContent_MakeAvailable(${name})
    FetchContent_GetProperties(${name} SOURCE_DIR root)
    set(KUKRI_${name}_DIR ${root}/include)
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${KUKRI_${name}_DIR})
  target_compile_definitions(${target} INTERFACE ${ARGN})
endfunction()

kukri_headers_of(fmt::fmt-header-only fmt/format.h fmt-9.1.0-h924138e_0
                 bd48506faffa86e07f7b40d54f2d7e13b0fc956eda9760236750f5ea20db7129 FMT_HEADER_ONLY)
kukri_headers_of(nlohmann_json::nlohmann_json nlohmann/json.hpp nlohmann_json-3.11.2-h27087fc_0
                 55ac71e0431267b30b3bc9ea0238d1b9dc69644938d213511749c71b91506a7b)
kukri_headers_of(kukri::xxhash xxhash.h xxhash-0.8.0-h7f98852_3
                 c048c715b63fff3b8d9521d08f67ddda97bdd346c4ae71f54eda24f634695962 XXH_INLINE_ALL)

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

# Makes a target of a library that is all headers, which are fetched unless the system has them.
function(kukri_headers_of target header repository tag folder)
  cmake_path(GET repository FILENAME name)
  find_path(KUKRI_${name}_DIR ${header})
  if(NOT KUKRI_${name}_DIR)
    FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                                 SOURCE_SUBDIR nothing-to-build)
    FetchContent_MakeAvailable(${name})
    FetchContent_GetProperties(${name} SOURCE_DIR root)
    set(KUKRI_${name}_DIR ${root}/${folder})
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${KUKRI_${name}_DIR})
  target_compile_definitions(${target} INTERFACE ${ARGN})
endfunction()

kukri_headers_of(fmt::fmt-header-only fmt/format.h fmtlib/fmt 9.1.0 include FMT_HEADER_ONLY)
kukri_headers_of(nlohmann_json::nlohmann_json nlohmann/json.hpp nlohmann/json v3.11.2 include)
kukri_headers_of(kukri::xxhash xxhash.h Cyan4973/xxHash v0.8.1 . XXH_INLINE_ALL)

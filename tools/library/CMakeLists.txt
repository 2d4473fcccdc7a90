find_library(KUKRI_XXHASH NAMES libxxhash.a xxhash REQUIRED)

function(kukri_embed_headers function root)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${root}/kukri/*.h)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)
  add_custom_command(
    OUTPUT ${function}.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DFUNCTION=${function} -DOUTPUT=${function}.cpp -P ${script}
    DEPENDS ${headers} ${script}
    VERBATIM)
endfunction()
kukri_embed_headers(library_headers ${PROJECT_SOURCE_DIR}/include)
kukri_embed_headers(emulator_headers ${PROJECT_SOURCE_DIR}/tools/emulator/include)

# What the library's own sources and tests are compiled with.
add_library(kukri_library_internals INTERFACE)
target_include_directories(kukri_library_internals INTERFACE src)
target_compile_definitions(kukri_library_internals INTERFACE KUKRI_TOOLKIT_INCLUDE_DIR="${KUKRI_TOOLKIT_INCLUDE_DIR}"
                                                             KUKRI_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
target_link_libraries(kukri_library_internals INTERFACE fmt::fmt-header-only)

# NVRTC is named by its file, since the target CUDA::nvrtc would link the driver too.
add_library(
  kukri_library_common OBJECT
  src/candidates.cpp
  src/compiler.cpp
  src/config_text.cpp
  src/disk_cache.cpp
  src/gemm.cpp
  src/kernel_family.cpp
  src/nvrtc_compiler.cpp
  src/operation.cpp
  src/source.cpp
  library_headers.cpp)
set_target_properties(kukri_library_common PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(library_headers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(kukri_library_common PUBLIC include)
target_link_libraries(
  kukri_library_common
  PUBLIC kukri_util
  PRIVATE kukri_library_internals ${CUDA_nvrtc_LIBRARY} ${KUKRI_XXHASH} ${CMAKE_DL_LIBS} Threads::Threads)
# NVRTC opens its builtins by name. A program's RPATH counts in that search, but its RUNPATH would not.
target_link_options(kukri_library_common INTERFACE LINKER:--disable-new-dtags)

add_library(kukri_library STATIC src/load_on_gpu.cpp)
add_library(kukri::library ALIAS kukri_library)
set_target_properties(kukri_library PROPERTIES OUTPUT_NAME kukri)
target_link_libraries(
  kukri_library
  PUBLIC kukri_library_common CUDA::cudart_static
  PRIVATE kukri_library_internals)

add_library(kukri_library_emulated STATIC src/load_on_emulator.cpp emulator_headers.cpp)
set_target_properties(kukri_library_emulated PROPERTIES OUTPUT_NAME kukri_emulated)
target_link_libraries(
  kukri_library_emulated
  PUBLIC kukri_emulator kukri_library_common
  PRIVATE kukri_library_internals)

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
cmake_path(GET CUDA_nvrtc_LIBRARY PARENT_PATH toolkit_library_dir)
target_compile_definitions(
  kukri_library_internals
  INTERFACE KUKRI_HOST_COMPILER="${CMAKE_CXX_COMPILER}" KUKRI_TOOLKIT_INCLUDE_DIR="${KUKRI_TOOLKIT_INCLUDE_DIR}"
            KUKRI_TOOLKIT_LIBRARY_DIR="${toolkit_library_dir}" KUKRI_VERSION="${PROJECT_VERSION}")
target_link_libraries(kukri_library_internals INTERFACE fmt::fmt-header-only kukri::xxhash)

add_library(
  kukri_library_common OBJECT
  src/background.cpp
  src/c_api/blas.cpp
  src/c_api/boundary.cpp
  src/c_api/convolution.cpp
  src/c_api/copies.cpp
  src/c_api/gemm_args.cpp
  src/c_api/plan.cpp
  src/c_api/sparse.cpp
  src/c_api/structured_blas.cpp
  src/c_api/weights.cpp
  src/candidates.cpp
  src/compiler.cpp
  src/config_text.cpp
  src/conversions.cpp
  src/disk_cache.cpp
  src/gemm.cpp
  src/kernel_family.cpp
  src/kernel_parts.cpp
  src/nvrtc_compiler.cpp
  src/nvrtc_library.cpp
  src/operation.cpp
  src/recipe.cpp
  src/recipe_checks.cpp
  src/source.cpp
  src/tuning.cpp
  library_headers.cpp)
set_target_properties(kukri_library_common PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(library_headers.cpp src/tuning.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Optimising the JSON library further takes long, and gains little.
set_source_files_properties(src/tuning.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(kukri_library_common PRIVATE kukri_util kukri_library_internals nlohmann_json::nlohmann_json)
target_include_directories(kukri_library_common PRIVATE include)

# The libraries look for it beside themselves.
add_executable(kukri_compiler src/kukri_compiler.cpp)
target_link_libraries(kukri_compiler PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(kukri_compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

# Makes libNAME of the common part and some more sources.
function(kukri_add_library target name)
  add_library(${target} SHARED ${ARGN})
  add_dependencies(${target} kukri_compiler)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE kukri_library_common kukri_util kukri_library_internals ${CMAKE_DL_LIBS}
                                          Threads::Threads)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs=ALL,-Bsymbolic-functions)
endfunction()

# Its own copy of the CUDA runtime opens the driver on first use.
kukri_add_library(kukri_library kukri src/load_on_gpu.cpp)
add_library(kukri::library ALIAS kukri_library)
target_link_libraries(kukri_library PUBLIC kukri kukri_toolkit_headers PRIVATE CUDA::cudart_static)

if(SKBUILD)
  return()
endif()

kukri_add_library(kukri_library_emulated kukri_emulated src/load_on_emulator.cpp emulator_headers.cpp)
add_library(kukri::library_emulated ALIAS kukri_library_emulated)
target_link_libraries(kukri_library_emulated PUBLIC kukri_emulator)
set(host_flags -std=c++20 -O1 -fPIC -DKUKRI_RUN_TIME_COMPILATION -isystem ${KUKRI_TOOLKIT_INCLUDE_DIR})
list(JOIN host_flags "\",\"" quoted)
target_compile_definitions(kukri_library_emulated PRIVATE KUKRI_HOST_FLAGS="${quoted}")

# The tests compile hundreds of kernels, each of which would spend a third of its time on the same headers.
if(KUKRI_BUILD_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/precompiled/kukri)
  # GCC opens this if the header is included again.
  file(CONFIGURE OUTPUT ${folder}/gemm.h CONTENT "#include_next <kukri/gemm.h>\n")
  add_custom_command(
    OUTPUT ${folder}/gemm.h.gch
    COMMAND ${CMAKE_CXX_COMPILER} ${host_flags} -I${PROJECT_SOURCE_DIR}/tools/emulator/include
            -I${PROJECT_SOURCE_DIR}/include -xc++-header ${CMAKE_CURRENT_SOURCE_DIR}/src/precompiled.h -o ${folder}/gemm.h.gch
    DEPENDS src/precompiled.h ${CMAKE_CURRENT_BINARY_DIR}/library_headers.cpp ${CMAKE_CURRENT_BINARY_DIR}/emulator_headers.cpp
    VERBATIM)
  target_sources(kukri_library_emulated PRIVATE ${folder}/gemm.h.gch)
endif()

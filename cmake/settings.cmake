# How Kukri's own programs are built. None of this reaches a project that only uses the headers.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(Threads REQUIRED)
if(SKBUILD)
  include(${CMAKE_CURRENT_LIST_DIR}/wheel.cmake)
else()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 80-virtual)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12.8 REQUIRED)
  find_package(fmt REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_library(KUKRI_XXHASH NAMES libxxhash.a xxhash REQUIRED)
  add_library(kukri::xxhash INTERFACE IMPORTED)
  target_link_libraries(kukri::xxhash INTERFACE ${KUKRI_XXHASH})
endif()
list(GET CUDAToolkit_INCLUDE_DIRS 0 KUKRI_TOOLKIT_INCLUDE_DIR)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KUKRI_WARNINGS_AS_ERRORS})

# Designated initialisers leave fields out on purpose, and no tensor map is passed to code from before GCC 4.6.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-Wno-psabi>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall>")
# GCC 12 sees overlapping copies in `"text" + string`.
add_compile_options("$<$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>:-Wno-restrict>")

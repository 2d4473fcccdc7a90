# A user's project. FROM says how it gets Kukri, and KUKRI where from.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX CUDA)

if(FROM STREQUAL "package")
  find_package(kukri 0.1 REQUIRED PATHS ${KUKRI} NO_DEFAULT_PATH)
elseif(FROM STREQUAL "folder")
  add_subdirectory(${KUKRI} kukri)
else()
  include(FetchContent)
  FetchContent_Declare(kukri GIT_REPOSITORY ${KUKRI} GIT_TAG main)
  FetchContent_MakeAvailable(kukri)
endif()

add_executable(on_gpu product.cu)
set_target_properties(on_gpu PROPERTIES CUDA_ARCHITECTURES 90a-real)
target_link_libraries(on_gpu PRIVATE kukri::kukri)

if(FROM STREQUAL "package")
  add_library(compat OBJECT compat.cpp)
  target_link_libraries(compat PRIVATE kukri::cutlass_compat kukri::toolkit_headers)

  add_executable(emulated emulated.cpp)
  target_link_libraries(emulated PRIVATE kukri::emulator)

  add_executable(from_c from_c.c)
  target_link_libraries(from_c PRIVATE kukri::library)
endif()

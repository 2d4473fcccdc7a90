cmake_minimum_required(VERSION 3.25)
project(kukri VERSION 0.1.0 LANGUAGES CXX)

option(KUKRI_BUILD_TOOLS "Build the emulator, the run-time library and the profiler" ${PROJECT_IS_TOP_LEVEL})
option(KUKRI_BUILD_TESTS "Build the tests and examples, which need the tools" ${PROJECT_IS_TOP_LEVEL})
option(KUKRI_WARNINGS_AS_ERRORS "Fail on warnings" OFF)
option(KUKRI_SANITIZE "Run the emulator's tests under AddressSanitizer and UBSan" OFF)

add_library(kukri INTERFACE)
add_library(kukri::kukri ALIAS kukri)
target_include_directories(kukri INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(kukri INTERFACE cxx_std_20)
if(CMAKE_VERSION VERSION_LESS 3.25.2) # It does not know that nvcc has C++20.
  target_compile_options(kukri INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
else()
  target_compile_features(kukri INTERFACE cuda_std_20)
endif()

if(KUKRI_BUILD_TOOLS OR KUKRI_BUILD_TESTS)
  include(cmake/settings.cmake)
  add_subdirectory(tools)
endif()

if(KUKRI_BUILD_TESTS)
  enable_testing()
  include(cmake/programs.cmake)
  add_subdirectory(test)
  add_subdirectory(examples)
endif()

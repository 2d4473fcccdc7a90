cmake_minimum_required(VERSION 3.25)
project(kukri VERSION 0.1.0 LANGUAGES CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)

option(KUKRI_BUILD_TOOLS "Build the emulator, the run-time library and the profiler" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(KUKRI_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL}
                       "KUKRI_BUILD_TOOLS;NOT SKBUILD" OFF)
option(KUKRI_INSTALL "Add rules that install Kukri" ${PROJECT_IS_TOP_LEVEL})
option(KUKRI_WARNINGS_AS_ERRORS "Fail on warnings" OFF)
option(KUKRI_SANITIZE "Run the emulator's tests under AddressSanitizer and UBSan" OFF)

add_library(kukri INTERFACE)
add_library(kukri::kukri ALIAS kukri)
target_include_directories(kukri INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(kukri INTERFACE cxx_std_20)
if(CMAKE_VERSION VERSION_LESS 3.25.2) # It does not know that nvcc has C++20.
  target_compile_options(kukri INTERFACE $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>>)
else()
  target_compile_features(kukri INTERFACE $<BUILD_INTERFACE:cuda_std_20>)
endif()

add_library(kukri_cutlass_compat INTERFACE)
add_library(kukri::cutlass_compat ALIAS kukri_cutlass_compat)
target_include_directories(kukri_cutlass_compat INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/compat>
                                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/kukri-compat>)
target_link_libraries(kukri_cutlass_compat INTERFACE kukri)

if(KUKRI_BUILD_TOOLS)
  include(cmake/settings.cmake)
  add_subdirectory(tools)
endif()

if(KUKRI_BUILD_TESTS)
  enable_testing()
  include(cmake/programs.cmake)
  add_subdirectory(test)
  add_subdirectory(examples)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_subdirectory(docs)
endif()

if(SKBUILD)
  install(TARGETS kukri_library kukri_compiler kukri_binding DESTINATION kukri COMPONENT wheel)
elseif(KUKRI_INSTALL)
  include(cmake/install.cmake)
endif()

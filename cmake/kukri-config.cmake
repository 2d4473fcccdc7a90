# Read by find_package(kukri).
if(TARGET kukri::kukri)
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/kukri-targets.cmake)

if(CMAKE_VERSION VERSION_LESS 3.25.2) # It does not know that nvcc has C++20.
  target_compile_options(kukri::kukri INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
else()
  target_compile_features(kukri::kukri INTERFACE cuda_std_20)
endif()

if(TARGET kukri::toolkit_headers)
  include(CMakeFindDependencyMacro)
  find_dependency(CUDAToolkit)
  target_include_directories(kukri::toolkit_headers INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
endif()

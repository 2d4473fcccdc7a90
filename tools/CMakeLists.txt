# The toolkit's declarations without its run-time library, which the emulator replaces.
add_library(kukri_toolkit_headers INTERFACE)
target_include_directories(kukri_toolkit_headers SYSTEM INTERFACE "$<BUILD_INTERFACE:${CUDAToolkit_INCLUDE_DIRS}>")

add_library(kukri_util INTERFACE)
target_include_directories(kukri_util INTERFACE util/include)
target_link_libraries(kukri_util INTERFACE kukri kukri_toolkit_headers)

add_subdirectory(library)
if(SKBUILD)
  return()
endif()
add_subdirectory(emulator)
add_subdirectory(profiler)
add_subdirectory(fit)
add_subdirectory(benchmarks)
add_subdirectory(figures)

set(Boost_USE_STATIC_LIBS OFF)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

# On its own, so that GPU tests can hold it to the hardware.
add_library(kukri_tensor_core OBJECT src/tensor_core.cpp)
target_link_libraries(kukri_tensor_core PRIVATE kukri kukri_toolkit_headers)

# Shared, so that kernels loaded at run time find the same machine as the program that loads them.
add_library(
  kukri_emulator SHARED
  src/barrier.cpp
  src/fiber.cpp
  src/global_memory.cpp
  src/machine.cpp
  src/memory.cpp
  src/mma.cpp
  src/pixel_map.cpp
  src/runtime_context.cpp
  src/runtime_device.cpp
  src/runtime_launch.cpp
  src/runtime_memory.cpp
  src/runtime_stream.cpp
  src/shared_memory.cpp
  src/tensor_map.cpp
  src/thread.cpp
  src/tma.cpp
  src/wgmma.cpp)
add_library(kukri::emulator ALIAS kukri_emulator)
set_target_properties(kukri_emulator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# Its headers replace kukri/arch by coming first on the include path: link it before kukri::kukri, or alone.
target_include_directories(kukri_emulator BEFORE PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/kukri-emulator>)
target_compile_options(kukri_emulator PRIVATE -fno-semantic-interposition)
target_link_libraries(
  kukri_emulator
  PUBLIC kukri kukri_toolkit_headers
  PRIVATE kukri_tensor_core Boost::context fmt::fmt-header-only Threads::Threads)

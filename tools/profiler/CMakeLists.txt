find_package(CLI11 REQUIRED)
find_path(KUKRI_FCCP_INCLUDE_DIR libfccp/csv.h REQUIRED)

add_library(
  kukri_profiler_common STATIC
  command_line.cpp
  console.cpp
  csv_report.cpp
  operands.cpp
  problem.cpp
  profile.cpp
  reference.cpp
  workloads.cpp)
set_target_properties(kukri_profiler_common PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0) # Optimising CLI11 takes long.
target_include_directories(kukri_profiler_common PUBLIC . ../library/include)
target_include_directories(kukri_profiler_common SYSTEM PRIVATE ${KUKRI_FCCP_INCLUDE_DIR})
target_link_libraries(
  kukri_profiler_common
  PUBLIC kukri_util fmt::fmt-header-only
  PRIVATE CLI11::CLI11)
# The CSV library cuts long names short on purpose.
set_source_files_properties(workloads.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-truncation>)

add_library(kukri_profiler_gpu OBJECT gpu/check.cu gpu/cublas_peer.cpp gpu/platform.cpp gpu/timing.cpp)
set_target_properties(kukri_profiler_gpu PROPERTIES UNITY_BUILD ON)
target_link_libraries(kukri_profiler_gpu PUBLIC kukri_profiler_common kukri_library CUDA::cudart_static CUDA::cublas
                                                CUDA::cublasLt)

add_library(kukri_profiler_emulated OBJECT emulated/platform.cpp)
target_link_libraries(kukri_profiler_emulated PUBLIC kukri_profiler_common kukri_library_emulated)

# A program has either the CUDA runtime or the emulator's. With no GPU, the first of these starts the second.
add_executable(cutlass_profiler main.cpp)
target_link_libraries(cutlass_profiler PRIVATE kukri_profiler_gpu)
add_executable(cutlass_profiler_emulated main.cpp)
target_link_libraries(cutlass_profiler_emulated PRIVATE kukri_profiler_emulated)
add_dependencies(cutlass_profiler cutlass_profiler_emulated)

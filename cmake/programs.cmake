# A test exits with this status if it needs a GPU and finds none.
set(KUKRI_SKIPPED 77)

# The host code of tests and examples runs for far less time than optimising it takes. Kernels are not affected.
string(REPLACE -O3 -Xcompiler=-Og CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

add_library(kukri_sanitizers INTERFACE)
if(KUKRI_SANITIZE)
  # Instrumented code takes over twice as long to compile at -O1, which its few seconds of running do not repay.
  target_compile_options(kukri_sanitizers INTERFACE -Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(kukri_sanitizers INTERFACE -fsanitize=address,undefined)
endif()

# Builds the same sources, given by absolute paths, twice: NAME for an H100, and NAME_emulated for the emulator.
function(kukri_add_program name)
  set(sources ${ARGN})
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES 90a-real
                                           CUDA_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/cmake/refuse_slow_code.sh)
  target_link_libraries(${name} PRIVATE kukri_util)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)

  add_subdirectory(${PROJECT_SOURCE_DIR}/cmake/as_cpp ${name}_emulated)
  target_link_libraries(${name}_emulated PRIVATE kukri_emulator kukri_util)
endfunction()

find_package(GTest REQUIRED CONFIG)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_library(kukri_test_settings INTERFACE)
target_include_directories(kukri_test_settings INTERFACE . ../tools/emulator/src)
target_compile_definitions(kukri_test_settings INTERFACE KUKRI_SKIPPED=${KUKRI_SKIPPED})
target_link_libraries(kukri_test_settings INTERFACE kukri_util GTest::gmock)

# Host code that is the same for both runtimes. It is not sanitised, since reference products would take far longer.
add_library(kukri_test_support OBJECT support/gemm_check.cpp support/main.cpp support/matrix.cpp
                                      kernel/any_shape_test.cpp)
target_link_libraries(kukri_test_support PUBLIC kukri_test_settings)

# One suite for the GPU and the emulator.
kukri_add_program(
  kukri_tests
  arch/barrier_test.cu
  arch/memory_test.cu
  arch/thread_test.cu
  arch/tma_test.cu
  arch/wgmma_test.cu
  device/gemm_test.cu
  epilogue/fused_test.cu
  epilogue/linear_combination_test.cu
  kernel/layouts_test.cu
  kernel/warp_specialized_test.cu
  library/gemm_test.cpp
  profiler/reference_test.cpp)
target_link_libraries(kukri_tests PRIVATE kukri_test_support kukri_profiler_gpu kukri_tensor_core)
target_link_libraries(kukri_tests_emulated PRIVATE kukri_test_support kukri_profiler_emulated)

# Tests of host code, and of the emulator itself.
target_sources(
  kukri_tests_emulated
  PRIVATE core/config_test.cpp
          core/convert_test.cpp
          core/layout_test.cpp
          emulator/broken_gemm_test.cpp
          emulator/fault_test.cpp
          library/disk_cache_test.cpp
          schedule/scheduler_test.cpp)
target_link_libraries(kukri_tests_emulated PRIVATE kukri_library_internals)

set(environment
    KUKRI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
    KUKRI_COMPILE_TIME_REPORT=${CMAKE_CURRENT_BINARY_DIR}/compile_time.txt
    KUKRI_CXX=${CMAKE_CXX_COMPILER}
    KUKRI_NVCC=${CMAKE_CUDA_COMPILER}
    KUKRI_PROFILER=$<TARGET_FILE:cutlass_profiler>
    KUKRI_TOOLKIT_INCLUDE_DIR=${KUKRI_TOOLKIT_INCLUDE_DIR})

include(GoogleTest)
gtest_discover_tests(
  kukri_tests_emulated
  TEST_PREFIX emulator. NO_PRETTY_VALUES
  DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  PROPERTIES ENVIRONMENT KUKRI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

add_test(NAME gpu COMMAND kukri_tests)
set_tests_properties(gpu PROPERTIES SKIP_RETURN_CODE ${KUKRI_SKIPPED} ENVIRONMENT "${environment}")

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script IN LISTS scripts)
  add_test(NAME ${script} COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${script} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

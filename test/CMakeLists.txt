find_package(GTest REQUIRED CONFIG)
find_library(KUKRI_RAPIDCHECK NAMES librapidcheck.a rapidcheck REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_library(kukri_test_settings INTERFACE)
target_include_directories(kukri_test_settings INTERFACE . ../tools/emulator/src)
target_compile_definitions(kukri_test_settings INTERFACE KUKRI_SKIPPED=${KUKRI_SKIPPED})
target_link_libraries(kukri_test_settings INTERFACE kukri_util kukri_cutlass_compat GTest::gmock ${KUKRI_RAPIDCHECK})

# Host code that is the same for both runtimes. It is not sanitised, since reference products would take far longer.
add_library(kukri_test_support OBJECT support/gemm_check.cpp support/main.cpp support/matrix.cpp
                                      kernel/any_shape_test.cpp)
set_target_properties(kukri_test_support PROPERTIES UNITY_BUILD ON)
target_link_libraries(kukri_test_support PUBLIC kukri_test_settings)

# Parsing GoogleTest costs more than most test files do, so they are compiled in bundles, each in a namespace of its
# own. Appends the bundle to the list `list`.
function(kukri_bundle list name)
  file(GLOB members CONFIGURE_DEPENDS ${ARGN})
  list(TRANSFORM members REPLACE "(.+)" "#include \"\\1\"\n")
  list(JOIN members "" text)
  file(CONFIGURE OUTPUT ${name} CONTENT "${text}")
  set(${list} ${${list}} ${CMAKE_CURRENT_BINARY_DIR}/${name} PARENT_SCOPE)
endfunction()

# One suite for the GPU and the emulator.
kukri_bundle(suite kernel.cu kernel/*.cu)
kukri_bundle(suite device.cu device/*.cu epilogue/*.cu schedule/*.cu)
kukri_bundle(suite arch.cu arch/*.cu)
kukri_bundle(suite compat.cu compat/*.cu)
kukri_bundle(suite library.cpp library/*_test.cpp profiler/*.cpp support/weights.cpp)
kukri_add_program(kukri_tests ${suite})
target_link_libraries(kukri_tests PRIVATE kukri_test_support kukri_profiler_gpu kukri_tensor_core kukri_library_internals)
target_link_libraries(kukri_tests_emulated PRIVATE kukri_test_support kukri_profiler_emulated kukri_library_internals
                                                   kukri_sanitizers)

# Tests of host code, and of the emulator itself.
kukri_bundle(host host.cpp core/*.cpp device/*.cpp emulator/*.cpp schedule/*.cpp released/*_test.cpp)
target_sources(kukri_tests_emulated PRIVATE ${host})
target_compile_definitions(kukri_tests_emulated PRIVATE KUKRI_RELEASED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/released")

# Writes the files that a release adds to released/.
add_executable(kukri_write_released EXCLUDE_FROM_ALL released/write_files.cpp support/matrix.cpp)
target_link_libraries(kukri_write_released PRIVATE kukri_library_emulated kukri_test_settings)

# One source under each kind of architecture flags, for the GPU.
foreach(build IN ITEMS ptx:80-virtual hopper:90a plain:90 fat:80-real,90a-real ada:89-real)
  string(REGEX MATCHALL "[^:,]+" architectures ${build})
  list(POP_FRONT architectures name)
  add_library(ones_${name} MODULE builds/ones.cu)
  set_target_properties(ones_${name} PROPERTIES CUDA_ARCHITECTURES "${architectures}" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_link_libraries(ones_${name} PRIVATE kukri_util)
endforeach()
kukri_bundle(on_gpu builds.cpp builds/*.cpp)
target_sources(kukri_tests PRIVATE ${on_gpu})

find_program(KUKRI_NVDISASM nvdisasm HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)
find_program(KUKRI_BROWSER chromium)
set(environment
    KUKRI_BROWSER=$<$<BOOL:${KUKRI_BROWSER}>:${KUKRI_BROWSER}>
    KUKRI_BUILD_DIR=${PROJECT_BINARY_DIR}
    KUKRI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
    KUKRI_CXX=${CMAKE_CXX_COMPILER}
    KUKRI_NVCC=${CMAKE_CUDA_COMPILER}
    KUKRI_NVDISASM=${KUKRI_NVDISASM}
    KUKRI_PROFILER=$<TARGET_FILE:cutlass_profiler>
    KUKRI_TOOLKIT_INCLUDE_DIR=${KUKRI_TOOLKIT_INCLUDE_DIR})

# For tools/test_part.sh: one file of tests, which compiles quickly without optimisation, or what a script needs.
set(KUKRI_PART "" CACHE FILEPATH "The file of tests that the target kukri_part builds")
list(JOIN environment "\n" lines)
file(GENERATE OUTPUT environment.txt CONTENT "${lines}\n")
if(KUKRI_PART MATCHES "\\.(cu|cpp)$")
  kukri_bundle(part part.cpp ${KUKRI_PART} support/weights.cpp)
  add_executable(kukri_part EXCLUDE_FROM_ALL ${part})
  set_target_properties(kukri_part PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(kukri_part PRIVATE -O0 -g1)
  target_compile_definitions(kukri_part PRIVATE KUKRI_RELEASED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/released")
  target_link_libraries(kukri_part PRIVATE kukri_library_emulated kukri_library_internals kukri_test_support)
  if(KUKRI_PART MATCHES /test/profiler/)
    target_link_libraries(kukri_part PRIVATE kukri_profiler_emulated)
  endif()
else()
  add_custom_target(kukri_part)
  add_dependencies(kukri_part kukri_library_emulated kukri_binding)
  if(NOT KUKRI_PART MATCHES /test/python/)
    add_dependencies(kukri_part cutlass_profiler kukri_diagrams)
  endif()
endif()

include(GoogleTest)
gtest_discover_tests(
  kukri_tests_emulated
  TEST_PREFIX emulator. NO_PRETTY_VALUES
  DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  PROPERTIES ENVIRONMENT KUKRI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

add_test(NAME gpu COMMAND kukri_tests)
set_tests_properties(gpu PROPERTIES SKIP_RETURN_CODE ${KUKRI_SKIPPED} ENVIRONMENT "${environment}")

# With their cost they start first, and the short tests fill the cores at the end.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script IN LISTS scripts)
  add_test(NAME ${script} COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${script} PROPERTIES ENVIRONMENT "${environment}" COST 100)
endforeach()

# They follow the others, so that they find their kernels in the cache.
list(FILTER scripts INCLUDE REGEX ^python/)
foreach(age IN ITEMS oldest newest)
  string(TOUPPER KUKRI_${age}_TORCH folder)
  set(${folder} "" CACHE PATH "A folder of Python packages with the ${age} PyTorch that the manual names")
  if(${folder})
    add_test(NAME ${age}_torch COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
    set_tests_properties(${age}_torch PROPERTIES DEPENDS "${scripts}" COST 200 ENVIRONMENT
                                                 "${environment};CUDA_VISIBLE_DEVICES=;KUKRI_TORCH=${age};PYTHONPATH=${${folder}}")
  endif()
endforeach()

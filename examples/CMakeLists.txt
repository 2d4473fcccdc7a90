# Builds an example for the GPU and for the emulator, and makes each a test.
function(kukri_add_example name source)
  kukri_add_program(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  # They run for far less time than they take to compile.
  target_compile_options(${name}_emulated PRIVATE -O0)
  target_link_libraries(${name}_emulated PRIVATE ${ARGN})
  add_test(NAME examples/${name} COMMAND ${name}_emulated)
  add_test(NAME gpu/examples/${name} COMMAND sh -c "nvidia-smi -L || exit ${KUKRI_SKIPPED}; $0" $<TARGET_FILE:${name}>)
  set_tests_properties(gpu/examples/${name} PROPERTIES SKIP_RETURN_CODE ${KUKRI_SKIPPED})
endfunction()

file(GLOB examples CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  kukri_add_example(${name} ${source})
  set_target_properties(${name}_emulated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  file(STRINGS ${source} includes REGEX "^#include")
  list(APPEND headers ${includes})
  string(APPEND bodies "namespace example_${name} {\n#include \"${source}\"\n}\n")
endforeach()

# clang-tidy reads them as one file, since it spends most of its time on the headers that they share.
list(REMOVE_DUPLICATES headers)
list(JOIN headers "\n" headers)
file(CONFIGURE OUTPUT all_examples.cpp CONTENT "${headers}\n${bodies}")
add_library(all_examples OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/all_examples.cpp)
target_include_directories(all_examples PRIVATE .)
target_compile_options(all_examples PRIVATE -Wno-return-type)
target_link_libraries(all_examples PRIVATE kukri_emulator kukri_util)

kukri_add_example(cutlass_2x ${CMAKE_CURRENT_SOURCE_DIR}/cutlass_2x/gemm.cu kukri::cutlass_compat)

# The extension needs a GPU to run. Here its kernel file is only compiled, as the emulator sees it.
set_source_files_properties(pytorch/extension/soft_cap.cu PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -O0)
add_library(pytorch_extension OBJECT pytorch/extension/soft_cap.cu)
target_link_libraries(pytorch_extension PRIVATE kukri::emulator)

file(GLOB examples CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  kukri_add_program(${name} ${source})
  add_test(NAME examples/${name} COMMAND ${name}_emulated)
endforeach()

kukri_add_program(cutlass_2x ${CMAKE_CURRENT_SOURCE_DIR}/cutlass_2x/gemm.cu)
target_link_libraries(cutlass_2x PRIVATE kukri::cutlass_compat)
target_link_libraries(cutlass_2x_emulated PRIVATE kukri::cutlass_compat)
add_test(NAME examples/cutlass_2x COMMAND cutlass_2x_emulated)

# The extension needs a GPU to run. Here its kernel file is only checked, as the emulator sees it.
set_source_files_properties(pytorch/extension/soft_cap.cu PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -O0)
add_library(pytorch_extension OBJECT pytorch/extension/soft_cap.cu)
target_link_libraries(pytorch_extension PRIVATE kukri::emulator)

# The package looks for it beside libkukri. It links neither that nor Python nor PyTorch.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
add_library(kukri_binding MODULE binding/binding.cpp)
target_compile_definitions(kukri_binding PRIVATE Py_LIMITED_API=0x030A0000)
target_include_directories(kukri_binding PRIVATE ../library/include)
target_link_libraries(kukri_binding PRIVATE Python3::Module)
set_target_properties(kukri_binding PROPERTIES PREFIX "" SUFFIX .abi3.so CXX_VISIBILITY_PRESET hidden)

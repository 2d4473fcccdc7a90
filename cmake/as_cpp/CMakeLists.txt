# A source has one language per directory, so kukri_add_program() enters this one to build .cu files as C++.
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_executable(${name}_emulated ${sources})

add_executable(kukri_diagrams diagrams.cpp)
target_link_libraries(kukri_diagrams PRIVATE kukri_util fmt::fmt-header-only)
target_compile_options(kukri_diagrams PRIVATE -O0)

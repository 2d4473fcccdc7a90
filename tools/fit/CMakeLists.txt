add_executable(kukri_fit_cost_model main.cpp sample.cpp)
target_include_directories(kukri_fit_cost_model SYSTEM PRIVATE ${KUKRI_FCCP_INCLUDE_DIR})
target_compile_options(kukri_fit_cost_model PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-truncation>)
target_link_libraries(kukri_fit_cost_model PRIVATE kukri_profiler_gpu)

find_package(CLI11 REQUIRED)
find_path(KUKRI_UTFCPP_INCLUDE_DIR utf8cpp/utf8.h REQUIRED)
find_library(KUKRI_LIBCSV NAMES libcsv.a csv REQUIRED)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/report.html report/report.js)
file(READ report/report.js script)
file(READ report/report.html page)
string(REPLACE "@script@" "${script}" page "${page}")
configure_file(report/template.cpp.in template.cpp @ONLY)

set(reading foreign_names.cpp kernel_names.cpp problem.cpp input/cases.cpp input/command_line.cpp input/conv_text.cpp input/flags.cpp
            input/named_files.cpp input/problem_text.cpp input/row_reader.cpp input/steps_text.cpp input/structure_text.cpp input/table.cpp
            input/words.cpp input/workloads.cpp)
set(running run/bench.cpp run/case_runner.cpp run/ending.cpp run/explorer.cpp run/listing.cpp run/operands.cpp run/prologue.cpp
            run/reference.cpp run/structured.cpp run/supervisor.cpp run/tensor.cpp run/verifier.cpp run/worker.cpp)
set(reporting report/console.cpp report/csv_report.cpp report/documents.cpp report/record.cpp report/reporter.cpp
              report/summary.cpp ${CMAKE_CURRENT_BINARY_DIR}/template.cpp)
add_library(kukri_profiler_common STATIC ${reading} ${running} ${reporting})
set_target_properties(kukri_profiler_common PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group IN ITEMS reading running reporting)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
# None of it is timed, and optimising it takes long.
target_compile_options(kukri_profiler_common PRIVATE -Og)
target_include_directories(kukri_profiler_common PUBLIC . ../library/include)
target_include_directories(kukri_profiler_common SYSTEM PRIVATE ${KUKRI_UTFCPP_INCLUDE_DIR})
target_link_libraries(
  kukri_profiler_common
  PUBLIC kukri_util fmt::fmt-header-only nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 ${KUKRI_LIBCSV} ${CMAKE_DL_LIBS} Threads::Threads)

add_library(kukri_profiler_gpu OBJECT gpu/check.cu gpu/cublas_peer.cpp gpu/cudnn_peer.cpp
                                      gpu/cusparselt_peer.cpp gpu/level3_peer.cpp gpu/platform.cpp gpu/timing.cpp)
# PyTorch's wheels bring it.
file(GLOB wheel_headers ${PROJECT_SOURCE_DIR}/.deps/venv/lib/python3*/site-packages/nvidia/cusparselt/include)
find_path(KUKRI_CUSPARSELT_INCLUDE_DIR cusparseLt.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${wheel_headers})
if(KUKRI_CUSPARSELT_INCLUDE_DIR)
  target_include_directories(kukri_profiler_gpu SYSTEM PRIVATE ${KUKRI_CUSPARSELT_INCLUDE_DIR})
endif()
set_target_properties(kukri_profiler_gpu PROPERTIES UNITY_BUILD ON)
target_link_libraries(kukri_profiler_gpu PUBLIC kukri_profiler_common kukri_library CUDA::cudart_static CUDA::cublas
                                                CUDA::cublasLt ${CMAKE_DL_LIBS})

add_library(kukri_profiler_emulated OBJECT emulated/platform.cpp)
target_link_libraries(kukri_profiler_emulated PUBLIC kukri_profiler_common kukri_library_emulated)

add_library(kukri_profiler_main OBJECT main.cpp)
target_link_libraries(kukri_profiler_main PRIVATE kukri_profiler_common)

# With no GPU, the first of these starts the second.
add_executable(cutlass_profiler)
target_link_libraries(cutlass_profiler PRIVATE kukri_profiler_main kukri_profiler_gpu)
add_executable(cutlass_profiler_emulated)
target_link_libraries(cutlass_profiler_emulated PRIVATE kukri_profiler_main kukri_profiler_emulated)
add_dependencies(cutlass_profiler cutlass_profiler_emulated)

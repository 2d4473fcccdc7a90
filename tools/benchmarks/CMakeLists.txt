add_library(kukri_header_only OBJECT header_only.cu)
set_target_properties(kukri_header_only PROPERTIES CUDA_ARCHITECTURES 90a-real POSITION_INDEPENDENT_CODE ON)
target_link_libraries(kukri_header_only PUBLIC kukri_util)

add_library(kukri_header_gemm MODULE header_gemm.cpp layer_gemm.cu)
set_target_properties(kukri_header_gemm PROPERTIES CUDA_ARCHITECTURES 90a-real)
target_link_libraries(kukri_header_gemm PRIVATE kukri_header_only kukri::cutlass_compat)

add_executable(kukri_host_time host_time.cpp)
target_link_libraries(kukri_host_time PRIVATE kukri_header_only kukri_library CUDA::cublas fmt::fmt-header-only)

add_library(kukri_attention MODULE attention.cu)
set_target_properties(kukri_attention PROPERTIES CUDA_ARCHITECTURES 90a-real)
target_include_directories(kukri_attention PRIVATE ../../examples)
target_link_libraries(kukri_attention PRIVATE kukri_util)

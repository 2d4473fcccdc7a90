add_executable(kukri_host_time host_time.cpp header_only.cu)
set_target_properties(kukri_host_time PROPERTIES CUDA_ARCHITECTURES 90a-real)
target_link_libraries(kukri_host_time PRIVATE kukri_library kukri_util CUDA::cublas fmt::fmt-header-only)

# What `cmake --install` puts in place. All of it may be moved afterwards.
include(CMakePackageConfigHelpers)

# Makes TARGET known to find_package() as kukri::NAME.
function(kukri_export target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT kukri)
endfunction()

kukri_export(kukri kukri)
kukri_export(kukri_cutlass_compat cutlass_compat)
install(DIRECTORY include/kukri TYPE INCLUDE)
install(DIRECTORY include/compat/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kukri-compat PATTERN .* EXCLUDE)

if(KUKRI_BUILD_TOOLS)
  kukri_export(kukri_toolkit_headers toolkit_headers)
  kukri_export(kukri_emulator emulator)
  kukri_export(kukri_library library)
  kukri_export(kukri_library_emulated library_emulated)
  install(DIRECTORY tools/library/include/ TYPE INCLUDE)
  install(DIRECTORY tools/emulator/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kukri-emulator)
  install(TARGETS cutlass_profiler cutlass_profiler_emulated)
  install(TARGETS kukri_compiler DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(FILES tools/profiler/workloads.csv tools/profiler/serving.csv tools/profiler/convolutions.csv
          DESTINATION ${CMAKE_INSTALL_DATADIR}/kukri)
  set_target_properties(
    cutlass_profiler cutlass_profiler_emulated kukri_library_emulated
    PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR} INSTALL_RPATH_USE_LINK_PATH ON)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kukri)
write_basic_package_version_file(kukri-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT kukri NAMESPACE kukri:: FILE kukri-targets.cmake DESTINATION ${package_dir})
install(FILES cmake/kukri-config.cmake ${PROJECT_BINARY_DIR}/kukri-config-version.cmake DESTINATION ${package_dir})

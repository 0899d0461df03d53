# Install rules, and the package that find_package(slant) reads. The prefix can be moved.
include(CMakePackageConfigHelpers)

set(slant_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/slant)

install(TARGETS slant EXPORT slant)
install(DIRECTORY host/include/slant TYPE INCLUDE)

# The library's own dependencies are all private, so the exported target is the whole package.
install(EXPORT slant NAMESPACE slant:: FILE slant-config.cmake DESTINATION ${slant_package_dir})
write_basic_package_version_file(slant-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/slant-config-version.cmake DESTINATION ${slant_package_dir})

if(SLANT_HAS_CUDA)
  set_property(TARGET slant APPEND PROPERTY INSTALL_RPATH $ORIGIN ${CUDAToolkit_LIBRARY_DIR})
endif()

if(SLANT_CLI)
  install(TARGETS slant-cli)
  file(RELATIVE_PATH slant_bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET slant-cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/${slant_bin_to_lib})
endif()

# The target `docs` writes the manual and the reference to docs/html in the build folder.
find_program(KUKRI_DOXYGEN doxygen)
find_file(KUKRI_DOXYGEN_THEME doxygen-awesome.css PATH_SUFFIXES share/doxygen-awesome-css)
if(NOT KUKRI_DOXYGEN OR NOT KUKRI_DOXYGEN_THEME)
  add_custom_target(docs COMMAND ${CMAKE_COMMAND} -E echo "Install doxygen and doxygen-awesome-css, and run CMake again."
                         COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

file(GLOB_RECURSE examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/examples ../examples/*.cu ../examples/*.py)
list(TRANSFORM examples REPLACE "(.+)" "/** @example \\1 */\n")
list(JOIN examples "" text)
file(CONFIGURE OUTPUT examples.dox CONTENT "${text}")
configure_file(site/Doxyfile.in Doxyfile @ONLY)
add_custom_target(docs COMMAND ${KUKRI_DOXYGEN} ${CMAKE_CURRENT_BINARY_DIR}/Doxyfile WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

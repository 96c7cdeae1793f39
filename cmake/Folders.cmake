# Makes the current folder the library sunda_NAME. Its headers are reached as "NAME/header.h" through a link that
# only its dependants have on their include path, so a folder cannot include what it does not link.
function(sunda_folder name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set(view "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${view}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${view}/${name}" SYMBOLIC)
  add_library(sunda_${name} STATIC ${sources})
  target_include_directories(sunda_${name} PUBLIC "${view}")
  target_link_libraries(sunda_${name} ${ARGN})
endfunction()

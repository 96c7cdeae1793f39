add_library(two_nodes MODULE two_nodes.cpp)
set_target_properties(two_nodes PROPERTIES
  OUTPUT_NAME numa
  SUFFIX .so.1
  CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/two-nodes")
target_link_options(two_nodes PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map")

# A stand-in for the library through which the HSA runtime reaches the kernel driver. See docs/hsa.md.
file(GLOB sources CONFIGURE_DEPENDS *.cpp driver/*.cpp gfx90a/*.cpp)
add_library(hsa_sim SHARED ${sources})
set_target_properties(hsa_sim PROPERTIES
  OUTPUT_NAME hsakmt
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/hsa-sim"
  CXX_VISIBILITY_PRESET default)
target_include_directories(hsa_sim PRIVATE .)
target_include_directories(hsa_sim SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Each instruction is a loop over 64 lanes, which is only bearable as vector code.
target_compile_options(hsa_sim PRIVATE -O2 -march=x86-64-v3 -fno-math-errno -fno-semantic-interposition)
target_link_options(hsa_sim PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,nodelete")
# The shared LLVM, whose symbols are versioned, cannot meet the static one that is hidden in the agent.
target_link_libraries(hsa_sim PRIVATE LLVM fmt Threads::Threads)

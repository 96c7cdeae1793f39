# Only the JDK's headers are needed, and those of the JDK that compiles the Java half will do.
find_package(Java 17 REQUIRED COMPONENTS Development)
file(REAL_PATH "${Java_JAVAC_EXECUTABLE}" javac)
cmake_path(SET jdk_headers NORMALIZE "${javac}/../../include")

sunda_folder(jni PUBLIC
  sunda_codegen
  sunda_frontend
  sunda_cpu
  sunda_cuda
  sunda_hsa
  sunda_hsail
  sunda_java
  sunda_options
  sunda_resume
  sunda_runtime
  sunda_x86
)
target_include_directories(sunda_jni SYSTEM PUBLIC "${jdk_headers}" "${jdk_headers}/linux")

# Every object, because files bind their native methods by static constructors that nothing refers to. LLVM's package names
# libraries (Z3, libxml2, terminfo) that the parts used here never call, and a GPU host may lack.
add_library(agent MODULE $<TARGET_OBJECTS:sunda_jni>)
target_link_libraries(agent PRIVATE sunda_jni)
target_link_options(agent PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:--exclude-libs,ALL,--as-needed,--no-undefined,--gc-sections,--build-id,--wrap=__cxa_atexit)
set_target_properties(agent PROPERTIES
  OUTPUT_NAME sunda
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# Only the JDK's headers are needed, and those of the JDK that compiles the Java half will do.
find_package(Java 17 REQUIRED COMPONENTS Development)
file(REAL_PATH "${Java_JAVAC_EXECUTABLE}" javac)
cmake_path(SET jdk_headers NORMALIZE "${javac}/../../include")

# From the bottom up.
sunda_folder(jni/support PUBLIC sunda_bytecode sunda_options fmt)
sunda_folder(jni/hotspot PUBLIC sunda_jni_support sunda_runtime_device)
sunda_folder(jni/classes PUBLIC sunda_jni_hotspot sunda_java sunda_x86)
sunda_folder(jni/resume PUBLIC sunda_jni_classes sunda_resume)
sunda_folder(jni/bindings PUBLIC sunda_jni_resume sunda_runtime_dispatch PRIVATE
  sunda_frontend sunda_codegen sunda_cpu sunda_cuda sunda_hsa sunda_hsail)
sunda_folder(jni/agent PUBLIC sunda_jni_bindings)
target_include_directories(sunda_jni_support SYSTEM PUBLIC "${jdk_headers}" "${jdk_headers}/linux")

# Every object, because files bind their native methods by static constructors that nothing refers to. LLVM's package names
# libraries (Z3, libxml2, terminfo) that the parts used here never call, and a GPU host may lack.
add_library(sunda_jni INTERFACE)
target_link_libraries(sunda_jni INTERFACE sunda_jni_agent)
foreach(folder support hotspot classes resume bindings agent)
  target_sources(sunda_jni INTERFACE $<TARGET_OBJECTS:sunda_jni_${folder}>)
endforeach()
add_library(agent MODULE)
target_link_libraries(agent PRIVATE old_glibc sunda_jni)
target_link_options(agent PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map"
  "LINKER:--script=${CMAKE_CURRENT_SOURCE_DIR}/support/late_constructors.ld"
  # The JVM unloads a library whose Agent_OnAttach fails, although events may lead into it by then.
  LINKER:-z,nodelete
  LINKER:--exclude-libs,ALL,--as-needed,--no-undefined,--gc-sections,--build-id,--wrap=__cxa_atexit)
set_target_properties(agent PROPERTIES
  OUTPUT_NAME sunda
  SKIP_BUILD_RPATH ON
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map;${CMAKE_CURRENT_SOURCE_DIR}/support/late_constructors.ld"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

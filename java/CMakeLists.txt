# The Java half, compiled as if it were part of java.base, and turned into a table of bytes for the agent to define.
find_package(Java 17 REQUIRED COMPONENTS Development)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS java/*.java sunda/*.java)
set(classes "${CMAKE_CURRENT_BINARY_DIR}/classes")
set(table "${CMAKE_CURRENT_BINARY_DIR}/class_table.cpp")
set(lint -Xlint:all)
if(SUNDA_WERROR)
  list(APPEND lint -Werror)
endif()

# Inline concatenation needs no bootstrap method, which would cost milliseconds at its first use.
add_custom_command(
  OUTPUT "${table}"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${classes}"
  COMMAND "${Java_JAVAC_EXECUTABLE}" -J-XX:TieredStopAtLevel=1 -d "${classes}" -g -encoding UTF-8 -XDstringConcat=inline
          --patch-module "java.base=${CMAKE_CURRENT_SOURCE_DIR}:${CMAKE_CURRENT_SOURCE_DIR}/stubs" -implicit:none -Xprefer:source
          --add-modules java.desktop,jdk.jfr
          --add-reads java.base=java.desktop,jdk.jfr ${lint} ${sources}
  COMMAND "${CMAKE_COMMAND}" "-DCLASSES=${classes}" "-DTABLE=${table}" -P "${PROJECT_SOURCE_DIR}/cmake/EmbedClasses.cmake"
  DEPENDS ${sources} stubs/java/util/stream/ReduceOps.java "${PROJECT_SOURCE_DIR}/cmake/EmbedClasses.cmake"
  COMMENT "Compiling and embedding the Java classes"
  VERBATIM)

add_library(sunda_java STATIC "${table}")
target_include_directories(sunda_java PRIVATE "${PROJECT_SOURCE_DIR}/jni/classes")

# The optional API, which programs compile against and which also runs without the agent.
include(UseJava)
file(GLOB api_sources CONFIGURE_DEPENDS api/sunda/*.java)
set(CMAKE_JAVA_COMPILE_FLAGS --release 17 -encoding UTF-8 ${lint})
add_jar(api ${api_sources} OUTPUT_NAME sunda OUTPUT_DIR "${PROJECT_BINARY_DIR}")

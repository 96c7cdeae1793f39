find_package(nlohmann_json 3 REQUIRED)

# Debian's AsmJit is an archive built for executables. All that keeps it out of a shared library is its direct use of
# stderr, so a copy is made to use a variable in walker.cpp instead.
find_library(ASMJIT_ARCHIVE libasmjit.a REQUIRED)
set(asmjit "${CMAKE_CURRENT_BINARY_DIR}/libasmjit.a")
add_custom_command(OUTPUT "${asmjit}" DEPENDS "${ASMJIT_ARCHIVE}"
  COMMAND "${CMAKE_OBJCOPY}" --redefine-sym stderr=sundaAsmJitLog "${ASMJIT_ARCHIVE}" "${asmjit}")
add_custom_target(asmjit_archive DEPENDS "${asmjit}")

sunda_folder(runtime PUBLIC sunda_ir sunda_options Threads::Threads fmt PRIVATE "${asmjit}" nlohmann_json::nlohmann_json)
target_compile_definitions(sunda_runtime PRIVATE ASMJIT_STATIC)
add_dependencies(sunda_runtime asmjit_archive)

if(SUNDA_SANITISERS MATCHES "undefined")
  # That check reads a signature before the callee, and the generated walkers have none.
  set_property(SOURCE walk.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
endif()

find_package(nlohmann_json 3 REQUIRED)

# Debian's AsmJit is an archive built for executables. All that keeps it out of a shared library is its direct use of
# stderr, so a copy is made to use a variable in heapwalk/walker.cpp instead.
find_library(ASMJIT_ARCHIVE libasmjit.a REQUIRED)
set(asmjit "${CMAKE_CURRENT_BINARY_DIR}/libasmjit.a")
add_custom_command(OUTPUT "${asmjit}" DEPENDS "${ASMJIT_ARCHIVE}"
  COMMAND "${CMAKE_OBJCOPY}" --redefine-sym stderr=sundaAsmJitLog "${ASMJIT_ARCHIVE}" "${asmjit}")
add_custom_target(asmjit_archive DEPENDS "${asmjit}")

# From the bottom up. dispatch decides and executor runs; they meet only at device/device.h.
sunda_folder(runtime/support PUBLIC Threads::Threads fmt)
sunda_folder(runtime/gc PUBLIC sunda_kernel Threads::Threads)
sunda_folder(runtime/device PUBLIC sunda_runtime_support sunda_runtime_gc sunda_ir)
sunda_folder(runtime/pages PUBLIC sunda_runtime_support)
sunda_folder(runtime/heapwalk PUBLIC sunda_runtime_device sunda_runtime_pages PRIVATE "${asmjit}")
sunda_folder(runtime/transfer PUBLIC sunda_runtime_heapwalk)
sunda_folder(runtime/executor PUBLIC sunda_runtime_transfer)
sunda_folder(runtime/policy PUBLIC sunda_runtime_support)
sunda_folder(runtime/report PUBLIC sunda_runtime_policy sunda_runtime_device PRIVATE nlohmann_json::nlohmann_json)
sunda_folder(runtime/dispatch PUBLIC sunda_runtime_report sunda_runtime_pages sunda_options
  PRIVATE nlohmann_json::nlohmann_json)

target_compile_definitions(sunda_runtime_heapwalk PRIVATE ASMJIT_STATIC)
add_dependencies(sunda_runtime_heapwalk asmjit_archive)

if(SUNDA_SANITISERS MATCHES "undefined")
  # That check reads a signature before the callee, and the generated walkers have none.
  set_property(SOURCE heapwalk/walk.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
endif()

# The target `llvm`: static, with the three back ends that Sunda emits code for.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)

llvm_map_components_to_libnames(llvm_libraries asmparser passes orcjit X86CodeGen X86AsmParser NVPTXCodeGen AMDGPUCodeGen AMDGPUAsmParser)
add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm INTERFACE ${llvm_libraries})

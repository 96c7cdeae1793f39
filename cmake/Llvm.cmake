# The target `llvm`: static, with the three back ends that Sunda emits code for.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)

llvm_map_components_to_libnames(llvm_libraries asmparser passes orcjit X86CodeGen X86AsmParser NVPTXCodeGen AMDGPUCodeGen AMDGPUAsmParser)
add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm INTERFACE ${llvm_libraries})

# A GPU host may lack these two, or have older ones.
find_library(STATIC_ZLIB libz.a REQUIRED)
find_library(STATIC_ZSTD libzstd.a REQUIRED)
get_target_property(support_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(TRANSFORM support_needs REPLACE "^ZLIB::.*" "${STATIC_ZLIB}")
list(TRANSFORM support_needs REPLACE "^zstd::.*" "${STATIC_ZSTD}")
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${support_needs}")

find_path(HSA_INCLUDE_DIR hsa/hsa.h REQUIRED)

# lld's own CMake targets would bring in the shared LLVM.
find_library(LLD_ELF liblldELF.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
find_library(LLD_COMMON liblldCommon.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
llvm_map_components_to_libnames(lld_needs lto option debuginfodwarf)

sunda_folder(hsa PUBLIC sunda_runtime_device PRIVATE sunda_runtime_executor sunda_codegen ${LLD_ELF} ${LLD_COMMON} ${lld_needs} llvm fmt ${CMAKE_DL_LIBS})
target_include_directories(sunda_hsa SYSTEM PUBLIC ${HSA_INCLUDE_DIR})

set(absent ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM absent X86 NVPTX AMDGPU)
list(TRANSFORM absent REPLACE ".+" "SUNDA_ABSENT(\\0)")
list(JOIN absent " " absent)
set_source_files_properties(linker.cpp PROPERTIES COMPILE_DEFINITIONS "SUNDA_ABSENT_TARGETS=${absent}")
add_subdirectory(hsail)

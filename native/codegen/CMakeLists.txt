# From the bottom up.
sunda_folder(codegen/scalar PUBLIC sunda_ir llvm)
sunda_folder(codegen/simd PUBLIC sunda_codegen_scalar sunda_lanes)
sunda_folder(codegen/llvm_passes PUBLIC llvm)
sunda_folder(codegen PUBLIC sunda_codegen_simd Threads::Threads PRIVATE sunda_codegen_llvm_passes sunda_options)

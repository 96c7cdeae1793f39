sunda_folder(codegen PUBLIC sunda_ir llvm Threads::Threads)
target_precompile_headers(sunda_codegen PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/Module.h> <llvm/IR/MDBuilder.h>)

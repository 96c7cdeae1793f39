sunda_folder(codegen PUBLIC sunda_ir llvm Threads::Threads)

sunda_folder(cpu PUBLIC sunda_runtime PRIVATE sunda_codegen)

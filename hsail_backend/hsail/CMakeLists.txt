sunda_folder(hsail PUBLIC sunda_ir PRIVATE sunda_codegen fmt)

sunda_folder(frontend PUBLIC sunda_ir PRIVATE sunda_passes)

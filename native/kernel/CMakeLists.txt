sunda_folder(kernel PUBLIC sunda_bytecode)

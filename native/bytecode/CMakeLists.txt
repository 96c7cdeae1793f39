sunda_folder(bytecode PUBLIC fmt)

sunda_folder(passes PUBLIC sunda_ir)

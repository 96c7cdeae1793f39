sunda_folder(ir PUBLIC sunda_kernel)

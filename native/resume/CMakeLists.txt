sunda_folder(resume PUBLIC sunda_kernel)

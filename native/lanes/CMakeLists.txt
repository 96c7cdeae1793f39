sunda_folder(lanes PUBLIC sunda_passes)

sunda_folder(options PUBLIC fmt)

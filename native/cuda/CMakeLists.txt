sunda_folder(cuda PUBLIC sunda_runtime PRIVATE sunda_codegen ${CMAKE_DL_LIBS})

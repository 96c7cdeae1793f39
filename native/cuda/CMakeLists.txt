sunda_folder(cuda PUBLIC sunda_runtime_device PRIVATE sunda_runtime_executor sunda_codegen ${CMAKE_DL_LIBS})

sunda_folder(codegen PUBLIC sunda_ir llvm Threads::Threads)
set_property(SOURCE cache.cpp PROPERTY COMPILE_DEFINITIONS SUNDA_VERSION="${PROJECT_VERSION}")

sunda_folder(codegen PUBLIC sunda_lanes llvm Threads::Threads)
file(GLOB gang CONFIGURE_DEPENDS gang/*.cpp)
target_sources(sunda_codegen PRIVATE ${gang})

sunda_folder(codegen PUBLIC sunda_lanes llvm Threads::Threads)
file(GLOB gang CONFIGURE_DEPENDS gang/*.cpp)
target_sources(sunda_codegen PRIVATE ${gang})
set_property(SOURCE cache.cpp PROPERTY COMPILE_DEFINITIONS SUNDA_VERSION="${PROJECT_VERSION}")

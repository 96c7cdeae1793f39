find_package(asmjit REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

sunda_folder(runtime PUBLIC sunda_ir sunda_options Threads::Threads fmt PRIVATE asmjit::asmjit nlohmann_json::nlohmann_json)

find_package(asmjit REQUIRED)

sunda_folder(runtime PUBLIC sunda_kernel $<TARGET_NAME_IF_EXISTS:sunda_ir> Threads::Threads PRIVATE fmt asmjit::asmjit)
if(NOT TARGET sunda_ir)
  target_include_directories(sunda_runtime PUBLIC ..)
endif()

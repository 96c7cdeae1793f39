#include "hsa/metadata.h"

#include <llvm/BinaryFormat/AMDGPUMetadataVerifier.h>
#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Object/ELF.h>

#include "kernel/profile.h"

namespace sunda::hsa {
namespace {

[[noreturn]] void refuse(const std::string& why) { throw Declined("cannot read a code object: " + why); }

template <class T>
T orRefuse(llvm::Expected<T> value) {
  if (!value) refuse(llvm::toString(value.takeError()));
  return std::move(*value);
}

llvm::StringRef findNote(llvm::StringRef codeObject) {
  const auto file = orRefuse(llvm::object::ELF64LEFile::create(codeObject));
  llvm::StringRef found;
  for (const auto& segment : orRefuse(file.program_headers())) {
    if (segment.p_type != llvm::ELF::PT_NOTE) continue;
    llvm::Error error = llvm::Error::success();
    for (const auto& note : file.notes(segment, error)) {
      if (note.getType() == llvm::ELF::NT_AMDGPU_METADATA) found = note.getDescAsStringRef(segment.p_align);
    }
    if (error) refuse(llvm::toString(std::move(error)));
  }
  return found;
}

KernelMetadata readKernel(llvm::msgpack::MapDocNode& fields) {
  const auto number = [&](const char* key) { return static_cast<uint32_t>(fields[key].getUInt()); };
  const llvm::msgpack::DocNode dynamicStack = fields[".uses_dynamic_stack"];
  KernelMetadata kernel{.argumentBytes = number(".kernarg_segment_size"),
                        .groupBytes = number(".group_segment_fixed_size"),
                        .privateBytes = number(".private_segment_fixed_size"),
                        .hasDynamicStack = !dynamicStack.isEmpty() && dynamicStack.getBool(),
                        .vectorRegisters = number(".vgpr_count"),
                        .wavefrontThreads = number(".wavefront_size")};
  for (auto& argument : fields[".args"].getArray(/*Convert=*/true)) {
    kernel.hasHiddenArguments |= argument.getMap()[".value_kind"].getString().starts_with("hidden_");
  }
  return kernel;
}

}  // namespace

Metadata readMetadata(std::string_view codeObject) {
  llvm::msgpack::Document document;
  if (!document.readFromBlob(findNote(codeObject), /*Multi=*/false) ||
      !llvm::AMDGPU::HSAMD::V3::MetadataVerifier(/*Strict=*/true).verify(document.getRoot())) {
    refuse("it has no valid metadata");
  }
  auto& root = document.getRoot().getMap();
  Metadata metadata{.isa = root["amdhsa.target"].getString().str()};
  for (auto& kernel : root["amdhsa.kernels"].getArray()) {
    metadata.kernels[kernel.getMap()[".name"].getString().str()] = readKernel(kernel.getMap());
  }
  return metadata;
}

}  // namespace sunda::hsa

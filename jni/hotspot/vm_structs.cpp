#include "jni/hotspot/vm_structs.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "jni/support/jni_support.h"

namespace sunda::jni::vm {
namespace {

Address findSymbol(const std::string& name) {
  // By name, since a program that embeds the JVM need not have made its symbols global.
  static void* const library = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
  return static_cast<Address>(dlsym(library ? library : RTLD_DEFAULT, name.c_str()));
}

[[noreturn]] void missing(std::string_view name) { throw JvmError(fmt::format("this JVM does not describe {}", name)); }

template <class T>
T exported(const std::string& name) {
  const Address symbol = findSymbol(name);
  if (!symbol) missing(name);
  return read<T>(symbol);
}

/// One of the arrays, such as gHotSpotVMStructs. Other symbols give its stride and the offsets of its columns.
class Table {
 public:
  explicit Table(std::string_view kind) : prefix_(fmt::format("gHotSpotVM{}", kind)) {}

  /// The `column` of the row that has one of the names, which is "type::field" if there is a `qualifierColumn`.
  template <class T>
  T find(Spellings names, std::string_view column, std::string_view nameColumn, std::string_view qualifierColumn = {}) {
    const auto stride = exported<uint64_t>(prefix_ + "EntryArrayStride");
    const size_t nameAt = offsetOfColumn(nameColumn);
    const size_t qualifierAt = qualifierColumn.empty() ? 0 : offsetOfColumn(qualifierColumn);
    for (auto row = exported<Address>(prefix_ + "s"); read<const char*>(row, nameAt); row += stride) {
      const std::string_view name = read<const char*>(row, nameAt);
      const auto matches = [&](std::string_view wanted) {
        if (qualifierColumn.empty()) return wanted == name;
        return wanted.ends_with(name) && wanted == fmt::format("{}::{}", read<const char*>(row, qualifierAt), name);
      };
      if (std::ranges::any_of(names, matches)) return read<T>(row, offsetOfColumn(column));
    }
    missing(*names.begin());
  }

 private:
  [[nodiscard]] size_t offsetOfColumn(std::string_view column) const {
    return exported<uint64_t>(fmt::format("{}Entry{}Offset", prefix_, column));
  }

  std::string prefix_;
};

}  // namespace

void* function(const char* name) { return const_cast<std::byte*>(findSymbol(name)); }

Address constMethodOf(jmethodID id) {
  static const size_t offset = offsetOf({"Method::_constMethod"});
  return read<Address>(methodOf(id), offset);
}

bool hasStructs() { return findSymbol("gHotSpotVMStructs") != nullptr; }

size_t offsetOf(Spellings names) { return Table("Struct").find<uint64_t>(names, "Offset", "FieldName", "TypeName"); }

Address addressOf(Spellings names) { return Table("Struct").find<Address>(names, "Address", "FieldName", "TypeName"); }

size_t sizeOf(std::string_view type) { return Table("Type").find<uint64_t>({type}, "Size", "TypeName"); }

int32_t intConstant(Spellings names) { return Table("IntConstant").find<int32_t>(names, "Value", "Name"); }

uint64_t longConstant(Spellings names) { return Table("LongConstant").find<uint64_t>(names, "Value", "Name"); }

Address flagAddress(std::string_view name) {
  static const auto flags = read<Address>(addressOf({"JVMFlag::flags"}));
  static const auto count = read<size_t>(addressOf({"JVMFlag::numFlags"}));
  static const size_t stride = sizeOf("JVMFlag");
  static const size_t nameAt = offsetOf({"JVMFlag::_name"});
  static const size_t addressAt = offsetOf({"JVMFlag::_addr"});
  for (Address flag = flags; flag != flags + (count * stride); flag += stride) {
    const char* flagName = read<const char*>(flag, nameAt);
    if (flagName && flagName == name) return read<Address>(flag, addressAt);
  }
  return nullptr;
}

bool isOn(std::string_view flag) {
  const Address value = flagAddress(flag);
  return value != nullptr && read<bool>(value);
}

size_t sizeFlag(std::string_view flag) {
  const Address value = flagAddress(flag);
  if (!value) missing(flag);
  return read<size_t>(value);
}

std::vector<std::string_view> arguments() {
  const auto* first = read<const char* const*>(addressOf({"Arguments::_jvm_args_array"}));
  return {first, first + read<int>(addressOf({"Arguments::_num_jvm_args"}))};
}

}  // namespace sunda::jni::vm

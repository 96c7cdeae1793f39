#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "ir/program.h"

namespace sunda::frontend {

/// The kernel's arguments, each with the value that it has now. Whatever the compiler learns from that value becomes
/// an expectation, and so part of the kernel's key.
class Arguments {
 public:
  Arguments(Classes& classes, const Profile& profile, ir::Program& program)
      : classes_(classes), profile_(profile), program_(program) {}

  ir::Node* work(Object object);
  ir::Node* mirror(const Class& type);
  ir::Node* string(const Method& method, uint16_t index);
  ir::Node* classWord(const Class& type);
  /// `holder` must have been found not to be null.
  ir::Node* field(ir::Node* holder, const Field& field, const ir::Stamp& stamp);
  ir::Node* length(ir::Node* array);
  /// The memory at the argument `address`, as an array of the region's type.
  ir::Node* region(const ir::Node* address, Footprint::Region region);

  /// Null for a reference that is null, which it is then expected to stay; likewise if it is not.
  ir::Node* fixNullness(ir::Node* argument);
  /// For a reference that is not null.
  const Class& fixClass(ir::Node* argument);

  [[nodiscard]] Object sample(const ir::Node* argument) const { return sample(argument->value); }
  [[nodiscard]] Object sample(size_t number) const { return entries_.at(number).sample; }
  /// The class that `node` is the java.lang.Class of, if that is known.
  [[nodiscard]] const Class* mirrored(const ir::Node* node) const;
  /// The argument that `argument` is a field of, or null.
  [[nodiscard]] ir::Node* holderOf(const ir::Node* argument) const;
  [[nodiscard]] std::vector<Footprint::Region> regions() const;

  [[nodiscard]] size_t size() const { return entries_.size(); }
  void truncate(size_t size);

 private:
  using Key = std::tuple<Argument::Source, const void*, uint32_t>;

  struct Entry {
    Key key;
    ir::Node* node = nullptr;
    Object sample = nullptr;
    std::optional<Footprint::Region> region;
  };

  [[nodiscard]] ir::Node* find(const Key& key) const;
  [[nodiscard]] Argument& described(const ir::Node* node) const { return program_.info.arguments.at(node->value); }
  ir::Node* add(const Key& key, Argument argument, Object sample, const ir::Stamp& stamp);
  ir::Node* addPrimitive(const Key& key, Argument argument, uint64_t word);
  ir::Node* addConstantObject(const Key& key, Argument argument, Object object);

  Classes& classes_;
  const Profile& profile_;
  ir::Program& program_;
  std::vector<Entry> entries_;
  std::map<Key, ir::Node*> known_;
};

}  // namespace sunda::frontend

// What the runtime tells a flight recorder. java/sunda/events has one class for each kind, with the same fields.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

namespace sunda {

/// An event that has begun. One that is never committed leaves no trace. Used only without the GC lock.
class Event {
 public:
  enum class Kind : uint8_t { Compilation, Dispatch, Deoptimization };

  struct Field {
    const char* name = nullptr;
    std::variant<std::string_view, int64_t> value;
  };

  virtual ~Event() = default;
  virtual void commit(std::initializer_list<Field> fields) = 0;
};

}  // namespace sunda

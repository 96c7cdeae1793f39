// What a kernel can reach in the heap, as a graph that a walker follows from the arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "bytecode/classes.h"

namespace sunda {

/// A sum of products of integer arguments.
struct Polynomial {
  struct Term {
    int64_t coefficient = 0;
    std::vector<uint32_t> arguments;
    bool operator==(const Term&) const = default;
  };
  std::vector<Term> terms;

  /// Nothing on overflow.
  [[nodiscard]] std::optional<int64_t> evaluate(std::span<const uint64_t> arguments) const;
  bool operator==(const Polynomial&) const = default;
};

/// Item i touches only the indices from `scale * i + low` to `scale * i + high`, both included. They may lie outside
/// the array: the item then exits.
struct Window {
  struct Cover {
    int64_t first = 0;
    int64_t end = 0;
    bool dense = false;  ///< The items' windows leave no gap between them.
  };

  /// Stands for i in the above: `(scale * i + offset) / divisor`.
  struct Quotient {
    Polynomial scale;
    Polynomial offset;
    Polynomial divisor;
    bool operator==(const Quotient&) const = default;
  };

  Polynomial scale;
  Polynomial low;
  Polynomial high;
  /// Trip counts and strides that the window assumes to be ints which are not negative.
  std::vector<Polynomial> preconditions;
  std::optional<Quotient> quotient;

  /// The indices that the items [first, end) touch. Nothing where the program's arithmetic may wrap: then any index.
  [[nodiscard]] std::optional<Cover> cover(std::span<const uint64_t> arguments, int64_t first, int64_t end) const;
  bool operator==(const Window&) const = default;
};

/// The operator of an atomic update. FloatingAdd takes a long's bits for a double.
enum class Merge : uint8_t { Add, FloatingAdd, And, Or, Xor, Min, Max };

struct Footprint {
  static constexpr uint32_t kNoNode = UINT32_MAX;

  struct Access {
    Type type = Type::Void;
    bool read = false;
    bool written = false;  ///< Never a reference.
    /// Changed only by atomic updates whose results are unused; to be committed by one more, with `merge`.
    bool added = false;
    Merge merge = Merge::Add;
    bool claimed = false;  ///< Items claim it in order to write it, so it needs a tag: see TagTable.
    /// This and a node's `usual` members are speculated: see LaunchHeader::regular. Only for a reference that is
    /// followed.
    bool seldomNull = false;
    uint32_t target = kNoNode;  ///< For a reference that is followed, the node that its object belongs to.

    [[nodiscard]] bool mayChange() const { return written || added; }
  };

  struct FieldAccess : Access {
    uint32_t offset = 0;
  };

  struct ElementAccess : Access {
    /// All elements if empty. Otherwise those in any of these windows.
    std::vector<Window> windows;
    /// There is one window, and each item that leaves no record writes all of it, if it has a cover.
    bool overwritten = false;
  };

  /// Objects of exactly this class belong to `target` as well.
  struct Case {
    const Class* type = nullptr;
    uint32_t target = kNoNode;
  };

  /// A set of objects that the kernel treats alike. Their headers (class and length) are always read. An object may
  /// belong to several nodes, and nodes may form cycles. Every object that gets here has these fields or elements.
  struct Node {
    std::vector<FieldAccess> fields;
    std::optional<ElementAccess> elements;
    std::vector<Case> cases;
    const Class* usualClass = nullptr;
    int32_t usualLength = -1;
  };

  struct Root {
    uint32_t argument = 0;
    uint32_t node = 0;
  };

  /// Memory off the heap: that of a direct buffer or a segment, which the kernel treats as an array of one type.
  /// Regions may overlap, also with different types if none is written.
  struct Region {
    /// A MemorySegment's session that another thread could close. It is closed once the int at `offset` is negative.
    struct Session {
      uint32_t argument = 0;
      uint32_t offset = 0;
    };

    /// Its value is the address. Its slot is to hold the Reference of an array whose elements begin there.
    uint32_t argument = 0;
    Polynomial bytes;
    /// Never `added` or `overwritten`. An item exits rather than touch an element that is not aligned.
    ElementAccess elements;
    std::optional<Session> session;
    /// Allocated memory stays for as long as the call holds its owner. A file can be changed or truncated under its
    /// mapping. Memory that is known only by its address may be either, and may end anywhere.
    enum class Kind : uint8_t { Allocated, File, Unknown } kind = Kind::Allocated;
  };

  std::vector<Node> nodes;
  std::vector<Root> roots;
  std::vector<Region> regions;
};

}  // namespace sunda

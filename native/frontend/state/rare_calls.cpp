#include "frontend/state/rare_calls.h"

#include <algorithm>
#include <array>

#include "frontend/state/unusual_arguments.h"

namespace sunda::frontend {
namespace {

struct Call {
  Samples& samples;
  const Compilation::Activation& caller;
  const Method& callee;
  const std::vector<Node*>& arguments;
};

struct RareKind {
  /// The beginnings of the callers' class names, or whole ones before a semicolon. Items that meet a rare case in any
  /// of them bring in all calls of the kind.
  std::array<std::string_view, 4> callers;
  bool (*matches)(const Call& call);

  [[nodiscard]] bool isIn(const Method& method) const {
    const std::string& owner = method.owner->name;
    return std::ranges::any_of(callers, [&](std::string_view name) {
      return name.ends_with(';') ? owner == name.substr(0, name.size() - 1) : !name.empty() && owner.starts_with(name);
    });
  }
};

/// BigDecimal beyond 18 digits.
bool inflatesDecimal(const Call& call) {
  return call.callee.owner->name.ends_with("BigInteger") && call.callee.name != "valueOf";
}

/// A hash table's bucket with eight keys or more.
bool usesTreeBucket(const Call& call) {
  return call.callee.owner->name.ends_with("$TreeNode") || call.callee.name == "treeifyBin";
}

/// Text beyond Latin-1, unless the data has some. Other text also starts in that class, if it is made of chars.
bool usesWideText(const Call& call) {
  const Method& callee = call.callee;
  const auto isWide = [](const Method& method) { return method.owner->name.starts_with("java/lang/StringUTF16"); };
  const bool widens = callee.name == "inflate" && callee.descriptor.find("[C") == std::string::npos;
  const bool entersWide =
      isWide(callee) && !isWide(*call.caller.method) && callee.name != "compress" && callee.name != "coderFromArrayLen";
  return (widens || entersWide) && !call.samples.reachWideText();
}

/// A sort of 32 objects or more.
bool mergesRuns(const Call& call) {
  return call.callee.name == "<init>" && call.callee.owner->name.ends_with("TimSort");
}

/// A nested stream that has told its size gets a buffer that grows. Where the two ways meet, the compiler would lose
/// sight of the whole stream.
bool growsDespiteSize(const Call& call) {
  const Method& caller = *call.caller.method;
  return caller.name.ends_with("uilder") && call.callee.name == caller.name && caller.descriptor.starts_with("(J") &&
         !call.caller.arguments.front()->isConstant();
}

/// A range of more than Long.MAX_VALUE numbers is two ranges. The same holds where those meet.
bool halvesRange(const Call& call) {
  return call.caller.method->name.starts_with("range") && call.callee.name == "divideUnsigned";
}

/// A copy that must check each element, unless the array was made for it.
bool checksElements(const Call& call) { return call.callee.name == "areAllFor" && !call.arguments.back()->stamp.exact; }

constexpr std::array kRareKinds{
    RareKind{{"java/math/BigDecimal", "sunda/substitutes/BigDecimal"}, inflatesDecimal},
    RareKind{{"java/util/HashMap", "java/util/LinkedHashMap"}, usesTreeBucket},
    RareKind{{"java/lang/String", "java/lang/AbstractStringBuilder", "sunda/substitutes/String",
              "sunda/substitutes/Concatenation"},
             usesWideText},
    RareKind{{"java/util/TimSort", "java/util/ComparableTimSort"}, mergesRuns},
    RareKind{{"java/util/stream/Nodes;"}, growsDespiteSize},
    RareKind{{"java/util/stream/LongStream"}, halvesRange},
    RareKind{{"sunda/substitutes/System"}, checksElements},
};

}  // namespace

bool isRareCall(const Path& path, const Method& callee, const std::vector<Node*>& arguments) {
  Compilation& unit = path.unit();
  return std::ranges::any_of(kRareKinds, [&](const RareKind& kind) {
    return kind.isIn(path.method()) && kind.matches({unit.samples, unit.activations.back(), callee, arguments}) &&
           std::ranges::none_of(unit.profile.classes, [&](const auto& learnt) {
             return kind.isIn(*learnt.first.method) && standForUnusualArguments(learnt.second);
           });
  });
}

}  // namespace sunda::frontend

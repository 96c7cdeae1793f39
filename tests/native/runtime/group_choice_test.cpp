#include "runtime/executor/group_choice.h"

#include <catch2/catch.hpp>

namespace sunda {
namespace {

constexpr int64_t kGroups = 2000;

TEST_CASE("few items get groups, and many one thread each") {
  GroupChoice choice;
  CHECK(choice.choose(100, kGroups));
  CHECK(!choice.choose(1'000'000, kGroups));
  CHECK(!choice.choose(100, 0));
}

TEST_CASE("in between, the quicker form takes nearly all slices") {
  const int64_t items = GENERATE(2000, 10'000);
  const bool groupsWin = GENERATE(false, true);
  GroupChoice choice;
  int lost = 0;
  for (int slice = 0; slice < 2000; slice++) {
    const bool inGroups = choice.choose(items, kGroups);
    choice.ran(inGroups, items, std::chrono::milliseconds(inGroups == groupsWin ? 1 : 3));
    lost += inGroups == groupsWin ? 0 : 1;
  }
  CHECK(lost < 200);
}

TEST_CASE("groups that keep failing are tried ever more rarely") {
  GroupChoice choice;
  int tries = 0;
  for (int slice = 0; slice < 1000; slice++) {
    if (!choice.choose(100, kGroups)) continue;
    tries++;
    choice.failed();
  }
  CHECK(tries > 1);
  CHECK(tries < 20);
}

}  // namespace
}  // namespace sunda

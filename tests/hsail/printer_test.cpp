#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <algorithm>
#include <array>
#include <catch2/catch.hpp>
#include <set>

#include "exercises.h"
#include "hsail/hsail.h"
#include "kernel/profile.h"
#include "tools.h"

using namespace sunda;
using hsail::test::Library;

namespace {

std::string printed(const std::string& body) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyString(
      "define amdgpu_kernel void @kernel(ptr addrspace(1) %p, i64 %n) {\n" + body + "\n}", error, context);
  INFO(error.getMessage().str());
  REQUIRE(module);
  return hsail::print(*module);
}

/// What the kernel leaves at %p.
uint64_t resultOf(const std::string& body, uint64_t n) {
  uint64_t result = 0;
  Library::fromHsail(printed(body)).launch("kernel", 1, std::array{reinterpret_cast<uint64_t>(&result), n});
  return result;
}

}  // namespace

TEST_CASE("clang's code for the simulator's exercises computes the same as HSAIL") {
  // These need vectors, generic pointers to the stack, or operations that no Java method becomes.
  const std::set<std::string> leftOut{"floatPairs", "shortPairs", "indexedRegisters",
                                      "recursion",  "scalings",   "floatOrderings"};
  std::vector<Exercise> exercises = allExercises();
  std::erase_if(exercises, [&](const Exercise& exercise) { return leftOut.contains(exercise.name); });

  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyFile(SUNDA_TEST_KERNELS, error, context);
  REQUIRE(module);
  for (llvm::Function& function : *module) {
    const auto isIts = [&](const Exercise& exercise) { return function.getName() == exercise.name + "_by_lane"; };
    if (!function.isDeclaration() && std::ranges::none_of(exercises, isIts)) function.deleteBody();
  }
  const Library library = Library::fromHsail(hsail::print(*module));

  std::vector<uint64_t> out(4096);
  const std::vector<uint64_t> in = sampleOperands(out.size());
  for (const Exercise& exercise : exercises) {
    library.launch((exercise.name + "_by_lane").c_str(), out.size(),
                   std::array{reinterpret_cast<uint64_t>(in.data()), reinterpret_cast<uint64_t>(out.data())});
    CHECK(exercise.firstMistake(in, out) == "");
  }
}

TEST_CASE("phis that feed each other change at once") {
  const std::string fibonacci = R"(
    entry: br label %loop
    loop:  %a = phi i64 [0, %entry], [%b, %loop]
           %b = phi i64 [1, %entry], [%sum, %loop]
           %old = phi i64 [0, %entry], [%a, %loop]
           %i = phi i64 [0, %entry], [%next, %loop]
           %sum = add i64 %a, %b
           %next = add i64 %i, 1
           %more = icmp ult i64 %i, %n
           br i1 %more, label %loop, label %done
    done:  store i64 %old, ptr addrspace(1) %p
           ret void)";
  CHECK(resultOf(fibonacci, 11) == 55);
}

TEST_CASE("the closed form of a loop keeps its 65th bit") {
  const std::string triangle = R"(
    %wide = zext i64 %n to i65
    %less = sub i64 %n, 1
    %wideLess = zext i64 %less to i65
    %product = mul i65 %wide, %wideLess
    %half = lshr i65 %product, 1
    %result = trunc i65 %half to i64
    store i64 %result, ptr addrspace(1) %p
    ret void)";
  constexpr uint64_t kCount = 5'000'000'000;
  CHECK(resultOf(triangle, kCount) == kCount / 2 * (kCount - 1));
}

TEST_CASE("a long function reuses its registers") {
  std::string body = "%v0 = add i64 %n, 0\n";
  for (int i = 1; i <= 3000; ++i) body += "%v" + std::to_string(i) + " = add i64 %v" + std::to_string(i - 1) + ", %n\n";
  CHECK(resultOf(body + "store i64 %v3000, ptr addrspace(1) %p\nret void", 2) == 6002);
}

TEST_CASE("what HSAIL cannot express is refused by name") {
  const auto [body, name] = GENERATE(table<std::string, std::string>({
      {"%v = load atomic i8, ptr addrspace(1) %p monotonic, align 1", "an atomic load of i8"},
      {"%v = atomicrmw fadd ptr addrspace(1) %p, double 1.0 monotonic", "an atomic fadd"},
      {"%v = load <2 x float>, ptr addrspace(1) %p", "the type <2 x float>"},
      {"%v = frem double 1.0, 2.0", "frem"},
      {"%v = call double @llvm.sin.f64(double 1.0)", "llvm.sin.f64"},
      {"%v = alloca i8, i64 %n", "a dynamic alloca"},
      {"%w = zext i64 %n to i128\n%q = udiv i128 %w, 3\n%v = trunc i128 %q to i64", "udiv of i128"},
  }));
  CHECK_THROWS_MATCHES(printed(body + "\nret void"), Declined, Catch::Message("HSAIL cannot express " + name));
}

TEST_CASE("more live values than registers are refused") {
  std::string loads;
  std::string stores;
  for (int i = 0; i < 1100; ++i) {
    loads += "%v" + std::to_string(i) + " = load i64, ptr addrspace(1) %p\n";
    stores += "store i64 %v" + std::to_string(i) + ", ptr addrspace(1) %p\n";
  }
  CHECK_THROWS_WITH(printed(loads + stores + "ret void"), Catch::Contains("more than 2048 registers"));
}

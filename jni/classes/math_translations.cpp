#include "jni/classes/math_translations.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <limits>
#include <mutex>
#include <random>
#include <set>

#include "bytecode/class_file.h"
#include "jni/classes/math_routines.h"
#include "jni/support/environment.h"
#include "jni/support/jni_support.h"

namespace sunda::jni {
namespace {

using Arguments = std::vector<std::vector<double>>;

constexpr const char* kMath = "java/lang/Math";
constexpr const char* kStrictMath = "java/lang/StrictMath";

/// The exponents between which programs mostly have an argument. They decide only what a kernel's first version holds.
struct Range {
  int lowest;
  int highest;
  bool isSigned = true;
};

struct Function {
  const char* name;
  Range first;
  std::optional<Range> second;
  bool oftenUnderflows = false;  ///< As in Gaussians and softmax.
};

constexpr std::array kFunctions{Function{"exp", {-12, 9}, {}, true},
                                Function{"expm1", {-8, 6}},
                                Function{"log", {-12, 12, false}},
                                Function{"log10", {-12, 12, false}},
                                Function{"log1p", {-8, 8}},
                                Function{"pow", {-6, 8, false}, Range{-5, 4}},
                                Function{"cbrt", {-12, 12}},
                                Function{"hypot", {-8, 8}, Range{-8, 8}},
                                Function{"sin", {-6, 16}},
                                Function{"cos", {-6, 16}},
                                Function{"tan", {-8, 13}},
                                Function{"asin", {-4, 0}},
                                Function{"acos", {-4, 0}},
                                Function{"atan", {-4, 6}},
                                Function{"atan2", {-4, 4}, Range{-4, 4}},
                                Function{"sinh", {-6, 6}},
                                Function{"cosh", {-6, 6}},
                                Function{"tanh", {-6, 6}}};

/// The same in every run, so that the translation is too.
class Samples {
 public:
  explicit Samples(const Function& function) : function_(function) {}

  Arguments usual() {
    constexpr int kCount = 128;
    Arguments all = combinations({0, 1, 0.99, 1.5}, {2, 0.5, 1, 0, 2.4});
    for (int i = 0; i < kCount; i++) add(all, [&](const Range& range) { return within(range); });
    for (int i = 0; function_.oftenUnderflows && i < kCount; i++)
      all.insert(all.end(), {{-700 - 0.41 * i}, {-std::ldexp(1.1, i / 4)}});
    return all;
  }

  Arguments forCheck() {
    constexpr int kCount = 128;
    using Limits = std::numeric_limits<double>;
    std::vector<double> edges;
    for (const double edge : {0.0, Limits::denorm_min(), Limits::min(), 0.5, 1.0, 2.0, 3.0, 709.5, 740.0, Limits::max(),
                              Limits::infinity(), Limits::quiet_NaN()})
      edges.insert(edges.end(), {edge, -edge});
    Arguments all = combinations(edges, edges);
    for (int i = 0; i < kCount; i++) {
      add(all, [&](const Range& range) { return within(range); });
      add(all, [&](const Range& range) { return within({range.lowest - 20, range.highest + 20}); });
      if (i % 4 == 0) add(all, [&](const Range& /*range*/) { return std::bit_cast<double>(random_()); });
    }
    return all;
  }

 private:
  double within(const Range& range) {
    const double fraction = 1 + std::ldexp(static_cast<double>(random_() >> 12), -52);
    const double size =
        std::ldexp(fraction, range.lowest + static_cast<int>(random_() % (range.highest - range.lowest)));
    return range.isSigned && random_() % 2 == 0 ? -size : size;
  }

  template <class Draw>
  void add(Arguments& all, Draw draw) {
    all.push_back({draw(function_.first)});
    if (function_.second) all.back().push_back(draw(*function_.second));
  }

  [[nodiscard]] Arguments combinations(const std::vector<double>& firsts, const std::vector<double>& seconds) const {
    Arguments all;
    for (const double first : firsts) {
      if (!function_.second) all.push_back({first});
      for (const double second : function_.second ? seconds : std::vector<double>{}) all.push_back({first, second});
    }
    return all;
  }

  const Function& function_;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

/// One method of Math or StrictMath.
class Translator {
 public:
  Translator(JNIEnv* env, const char* owner, const Function& function)
      : env_(env), owner_(owner), function_(function), descriptor_(function.second ? "(DD)D" : "(D)D") {}

  void define() {
    try {
      if (auto routine = owner_ == kMath ? findStub(function_.name) : findNative(function_.name)) {
        translate(*routine);
      } else {
        defineClass(x86::emptyClass(owner_, function_.name));
        if (owner_ != kMath) throw x86::Untranslatable("no code for it in the JDK's library");
        // Math's bytecode calls StrictMath, but HotSpot may run a copy of its own instead.
        compareWith(bootClass(env_, kStrictMath), function_.name);
      }
      env_->SetStaticBooleanField(class_, field(translation::kCheckedField, "Z"), JNI_TRUE);
    } catch (const x86::Untranslatable& error) {
      refuse(error);
    } catch (const MalformedClass& error) {
      refuse(error);
    }
  }

 private:
  void trace(std::string_view text) const {
    if (options().trace) say(fmt::format("{}.{} {}", owner_ == kMath ? "Math" : "StrictMath", function_.name, text));
  }

  void refuse(const std::exception& error) const {
    trace(fmt::format("stays on the JVM, since its translation met {}", error.what()));
  }

  void defineClass(const std::vector<uint8_t>& file) {
    class_ = checked(env_, env_->DefineClass(nullptr, nullptr, reinterpret_cast<const jbyte*>(file.data()),
                                             static_cast<jsize>(file.size())));
  }

  jfieldID field(std::string_view name, const char* descriptor) {
    return checked(env_, env_->GetStaticFieldID(class_, std::string(name).c_str(), descriptor));
  }

  void translate(x86::Routine& routine) {
    const auto started = std::chrono::steady_clock::now();
    routine.owner = owner_;
    routine.name = function_.name;
    routine.usualArguments = Samples(function_).usual();
    const x86::Translation translation = x86::translate(routine);
    defineClass(translation.classFile);
    for (const auto& [name, longs] : translation.longFields)
      env_->SetStaticObjectField(class_, field(name, "[J"), longArray(env_, longs));
    for (const auto& [name, ints] : translation.intFields) {
      jintArray array = checked(env_, env_->NewIntArray(static_cast<jsize>(ints.size())));
      env_->SetIntArrayRegion(array, 0, static_cast<jsize>(ints.size()), ints.data());
      env_->SetStaticObjectField(class_, field(name, "[I"), array);
    }
    compareWith(class_, translation::kUsualMethod);
    compareWith(class_, translation::kWholeMethod);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - started;
    trace(fmt::format("is translated and checked in {:.1f} ms{}{}", time.count(),
                      translation.failure.empty() ? "" : ", but for the way to ", translation.failure));
  }

  /// Throws Untranslatable unless the method gives the JVM's bits. All NaNs count as one.
  void compareWith(jclass type, std::string_view name) {
    jclass original = bootClass(env_, owner_);
    jmethodID expected = staticMethodId(env_, original, function_.name, descriptor_);
    jmethodID actual = staticMethodId(env_, type, std::string(name).c_str(), descriptor_);
    for (const std::vector<double>& sample : Samples(function_).forCheck()) {
      const std::array arguments{jvalue{.d = sample.front()}, jvalue{.d = sample.back()}};
      const double a = checked(env_, env_->CallStaticDoubleMethodA(original, expected, arguments.data()));
      const double b = checked(env_, env_->CallStaticDoubleMethodA(type, actual, arguments.data()));
      if (std::bit_cast<uint64_t>(a) != std::bit_cast<uint64_t>(b) && !(std::isnan(a) && std::isnan(b)))
        throw x86::Untranslatable(fmt::format("the result {} instead of {}, for {}", b, a, fmt::join(sample, " and ")));
    }
  }

  JNIEnv* env_;
  const char* owner_;
  const Function& function_;
  const char* descriptor_;
  jclass class_ = nullptr;
};

}  // namespace

void defineTranslation(JNIEnv* env, std::string_view name) {
  // Recursive, because another agent's transformer may run a stream while the class is being defined.
  static auto& mutex = *new std::recursive_mutex;
  static auto& begun = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (!begun.emplace(name).second) return;
  for (const Function& function : kFunctions) {
    for (const char* owner : {kMath, kStrictMath}) {
      if (name != translation::classFor(owner, function.name)) continue;
      const LocalFrame frame(env);
      return Translator(env, owner, function).define();
    }
  }
}

}  // namespace sunda::jni

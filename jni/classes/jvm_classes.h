#pragma once

#include <jni.h>

#include <functional>
#include <memory>

#include "bytecode/class_file.h"
#include "bytecode/classes.h"

namespace sunda::jni {

/// The live JVM's classes, for the thread of `env`. Making one costs nothing: what it learns is shared by all. Its
/// Objects are local handles of the current JNI frame. Throws JvmError; never leaves a Java exception pending.
class JvmClasses final : public Classes {
 public:
  using Keeper = std::function<void(std::shared_ptr<const Class>)>;

  /// `keeper` gets each record that is given out. With none, they last only while their classes are loaded.
  explicit JvmClasses(JNIEnv* env, Keeper keeper = {}) : env_(env), keeper_(std::move(keeper)) {}

  [[nodiscard]] const Class* find(const Class* from, std::string_view name) override;
  [[nodiscard]] bool isInitialised(const Class& type) override;
  void initialise(const Class& type) override;
  [[nodiscard]] const MethodBody* code(const Method& method) override;
  [[nodiscard]] Constant constant(const Method& method, uint16_t index) override;
  [[nodiscard]] const Class* lambdaClass(const Method& method, uint16_t index) override;
  [[nodiscard]] std::optional<std::vector<std::string_view>> typeSwitchLabels(const Method& method,
                                                                              uint16_t index) override;
  [[nodiscard]] bool canResume(const Method& method) override;

  [[nodiscard]] std::vector<const Class*> loadedSubtypes(const Class& type, size_t most) override;

  [[nodiscard]] const Class* mirroredBy(Object mirror) override;
  [[nodiscard]] Object mirror(const Class& type) override;
  [[nodiscard]] Object string(const Method& method, uint16_t index) override;
  [[nodiscard]] const Class& classOf(Object object) override;
  [[nodiscard]] Object referenceIn(Object holder, const Field& field) override;
  [[nodiscard]] uint64_t primitiveIn(Object holder, const Field& field) override;
  [[nodiscard]] int32_t lengthOf(Object array) override;
  [[nodiscard]] bool isSame(Object one, Object other) override;
  /// A primitive comes in a box.
  [[nodiscard]] Object elementOf(Object array, int32_t index) override;

  /// The class that a java.lang.Class object stands for, which is not a primitive type.
  [[nodiscard]] const Class& classFor(jclass mirror);
  /// Like `mirror`, but null only once the class is unloaded: items begun before a redefinition must still be finished.
  [[nodiscard]] jclass mirrorEvenIfRedefined(const Class& type);
  /// Like `code`, read once and kept, so that it outlasts a redefinition. `code` reads it too.
  [[nodiscard]] const ClassConstants& constants(const Class& type);
  [[nodiscard]] static jmethodID idOf(const Method& method);

 private:
  Object keep(jobject local);

  JNIEnv* env_;
  Keeper keeper_;
  uint32_t handles_ = 0;
};

}  // namespace sunda::jni

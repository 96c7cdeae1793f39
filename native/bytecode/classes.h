// What native code may ask about the program's classes and objects. The agent answers from the live JVM, tests from
// classes that they assemble. Classes and their members are interned: pointers to them compare equal exactly when they
// mean the same, and stay valid after the JVM has unloaded the class, for as long as the pipeline that asked for them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bytecode/type.h"

namespace sunda {

struct Class;

struct AccessFlags {
  uint16_t bits = 0;

  [[nodiscard]] bool isPublic() const { return (bits & 0x0001) != 0; }
  [[nodiscard]] bool isPrivate() const { return (bits & 0x0002) != 0; }
  [[nodiscard]] bool isProtected() const { return (bits & 0x0004) != 0; }
  [[nodiscard]] bool isStatic() const { return (bits & 0x0008) != 0; }
  [[nodiscard]] bool isFinal() const { return (bits & 0x0010) != 0; }
  [[nodiscard]] bool isSynchronized() const { return (bits & 0x0020) != 0; }
  [[nodiscard]] bool isVolatile() const { return (bits & 0x0040) != 0; }
  [[nodiscard]] bool isNative() const { return (bits & 0x0100) != 0; }
  [[nodiscard]] bool isInterface() const { return (bits & 0x0200) != 0; }
  [[nodiscard]] bool isAbstract() const { return (bits & 0x0400) != 0; }
};

struct Field {
  const Class* owner = nullptr;
  std::string name;
  std::string descriptor;
  AccessFlags flags;
  Type type = Type::Void;
  uint32_t offset = 0;  ///< In an instance or, if static, in the owner's java.lang.Class object.
};

struct Method {
  const Class* owner = nullptr;
  std::string name;
  std::string descriptor;
  AccessFlags flags;
};

struct Class {
  std::string name;  ///< As in a class file: "java/lang/String", "[I".
  std::string sourceFile;
  AccessFlags flags;
  bool hidden = false;
  const void* loader = nullptr;  ///< Equal for classes of one loader; null for the boot loader.
  const Class* super = nullptr;
  std::vector<const Class*> interfaces;
  Type elementType = Type::Void;        ///< Void unless this is an array class.
  const Class* elementClass = nullptr;  ///< Null unless the elements are references.
  std::vector<Field> fields;            ///< Those it declares, in the order of its class file.
  std::vector<Method> methods;          ///< Those it declares, in an order that is the same in every run.
  uint64_t classWord = 0;               ///< What ObjectLayout::classWordOf gives for its instances.

  [[nodiscard]] bool isArray() const { return elementType != Type::Void; }
};

struct ExceptionHandler {
  uint16_t start = 0;
  uint16_t end = 0;
  uint16_t target = 0;
  uint16_t catchType = 0;

  [[nodiscard]] bool covers(uint32_t bci) const { return start <= bci && bci < end; }
};

struct LineNumber {
  uint16_t start = 0;
  uint16_t line = 0;
};

/// A constant pool entry with its indirections followed.
struct Constant {
  enum class Kind : uint8_t { Other, Int, Long, Float, Double, String, Class, Field, Method, CallSite };

  Kind kind = Kind::Other;
  uint64_t bits = 0;           ///< Of a number.
  std::string_view className;  ///< Of a class, or of a member's owner.
  std::string_view name;       ///< Of a member or a call site.
  std::string_view descriptor;
};

struct Code {
  std::vector<uint8_t> bytes;
  uint16_t maxLocals = 0;
  std::vector<ExceptionHandler> handlers;
  std::vector<LineNumber> lines;
};

/// A handle to a Java object, valid until the stream call that obtained it ends. Null stands for Java's null.
using Object = struct ObjectHandle*;

/// One thread's access to the JVM. Nothing here may be called under the GC lock.
class Classes {
 public:
  virtual ~Classes() = default;

  /// The class that `name` means to code in `from` (to the boot loader if null), loaded and linked if need be, but
  /// never initialised. Null if that fails.
  [[nodiscard]] virtual const Class* find(const Class* from, std::string_view name) = 0;
  [[nodiscard]] virtual bool isInitialised(const Class& type) = 0;
  /// Only for Sunda's own classes and some of the JDK's: when the program's are initialised is the program's business.
  virtual void initialise(const Class& type) = 0;
  /// Null for a native or abstract method.
  [[nodiscard]] virtual const Code* code(const Method& method) = 0;
  /// An entry of the pool that `method`'s code refers to.
  [[nodiscard]] virtual Constant constant(const Method& method, uint16_t index) = 0;
  /// For a call site of LambdaMetafactory, an initialised class whose instances the site might return; its instance
  /// fields are the captured values, in order. Null for any other call site.
  [[nodiscard]] virtual const Class* lambdaClass(const Method& method, uint16_t index) = 0;
  /// For a call site of SwitchBootstraps.typeSwitch whose labels are all classes, their names.
  [[nodiscard]] virtual std::optional<std::vector<std::string_view>> typeSwitchLabels(const Method& /*method*/,
                                                                                      uint16_t /*index*/) {
    return std::nullopt;
  }
  /// Whether the JVM can take over a frame of `method` at any of its bytecodes.
  [[nodiscard]] virtual bool canResume(const Method& method) = 0;

  /// The classes that are assignable to `type` and could have instances by now, unless they are more than `most`.
  [[nodiscard]] virtual std::vector<const Class*> loadedSubtypes(const Class& /*type*/, size_t /*most*/) { return {}; }

  /// The class that a java.lang.Class object stands for. Null for a primitive type.
  [[nodiscard]] virtual const Class* mirroredBy(Object /*mirror*/) { return nullptr; }
  /// The java.lang.Class object, which holds the static fields. Null once the class is unloaded or redefined.
  [[nodiscard]] virtual Object mirror(const Class& type) = 0;
  /// The interned string at a pool index.
  [[nodiscard]] virtual Object string(const Method& method, uint16_t index) = 0;
  [[nodiscard]] virtual bool isSame(Object one, Object other) = 0;
  [[nodiscard]] virtual const Class& classOf(Object object) = 0;
  /// For a static field, `holder` is the owner's mirror.
  [[nodiscard]] virtual Object referenceIn(Object holder, const Field& field) = 0;
  /// The value's bits: an int's and anything narrower sign- or zero-extended as Java widens it to long, a float's in
  /// the low half. Every primitive that travels in a 64-bit word has this form.
  [[nodiscard]] virtual uint64_t primitiveIn(Object holder, const Field& field) = 0;
  [[nodiscard]] virtual int32_t lengthOf(Object array) = 0;
  [[nodiscard]] virtual Object elementOf(Object array, int32_t index) = 0;
};

}  // namespace sunda

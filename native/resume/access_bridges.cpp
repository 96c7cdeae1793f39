#include "resume/access_bridges.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "bytecode/linking.h"

namespace sunda::resume {
namespace {

using enum Opcode;
using Tag = ConstantPool::Tag;

constexpr std::string_view kObject = "Ljava/lang/Object;";
constexpr std::string_view kHandle = "Ljava/lang/invoke/MethodHandle;";

/// The instruction that each kind of method handle stands for; the kinds count from one.
constexpr std::array kHandleKinds{Nop,           Getfield,     Getstatic,     Putfield, Putstatic,
                                  Invokevirtual, Invokestatic, Invokespecial, New,      Invokeinterface};

bool isFieldAccess(Opcode access) { return isBetween(access, Getstatic, Putfield); }

std::string_view packageOf(const Class& type) {
  return std::string_view(type.name).substr(0, type.name.rfind('/') + 1);
}

struct Declaration {
  const Class* owner = nullptr;
  AccessFlags flags;
};

Declaration resolve(const Class& type, Opcode access, const Constant& member) {
  auto of = [](const auto* found) { return found ? Declaration{found->owner, found->flags} : Declaration{}; };
  return isFieldAccess(access) ? of(resolveField(type, member.name, member.descriptor))
                               : of(resolveMethod(type, member.name, member.descriptor));
}

bool inOnePackage(const Class& a, const Class& b) { return a.loader == b.loader && packageOf(a) == packageOf(b); }

bool isForeignProtected(const Declaration& member, const Class& user) {
  return member.flags.isProtected() && !inOnePackage(*member.owner, user);
}

bool needsSubclass(Classes& classes, const Class& user, Opcode access, const Constant& member) {
  if (member.className.starts_with('[')) return false;
  // Asking the user's own superclasses first spares loading every class that the method mentions.
  for (const Class* ancestor = user.super; ancestor; ancestor = ancestor->super) {
    if (!isForeignProtected(resolve(*ancestor, access, member), user)) continue;
    const Class* named = classes.find(&user, member.className);
    return named && isForeignProtected(resolve(*named, access, member), user);
  }
  return false;
}

/// The instruction by which a nestmate makes the same access, if there is one.
std::optional<Opcode> asNestmate(Classes& classes, const Class& user, Opcode access, const Constant& member) {
  const bool own = member.className == user.name;
  if (own && user.hidden) return std::nullopt;
  if (member.name == "<init>") return access;
  const Declaration declared = own ? resolve(user, access, member) : Declaration{};
  if (access == Invokespecial) {
    if (declared.owner != &user || !declared.flags.isPrivate()) return std::nullopt;
    return user.flags.isInterface() ? Invokeinterface : Invokevirtual;
  }
  // Class files older than Java 9 may set their own final fields in any method.
  if ((access == Putfield || access == Putstatic) && declared.flags.isFinal()) return std::nullopt;
  return needsSubclass(classes, user, access, member) ? std::nullopt : std::optional(access);
}

bool canReachConstant(Classes& classes, const MethodSource& source, uint16_t index) {
  const ConstantPool& pool = source.constants.pool;
  const Class& user = *source.method.owner;
  auto reachable = [&](uint16_t part) { return canReachConstant(classes, source, part); };
  switch (pool.tag(index)) {
    case Tag::Class: return !user.hidden || pool.text(index) != user.name;
    case Tag::MethodHandle: {
      const auto [kind, member] = pool.links(index);
      return asNestmate(classes, user, kHandleKinds.at(kind), pool.constant(member)).has_value();
    }
    case Tag::Dynamic:
    case Tag::InvokeDynamic: {
      const BootstrapMethod& bootstrap = source.constants.bootstrapMethods.at(pool.links(index).first);
      return reachable(bootstrap.handle) && std::ranges::all_of(bootstrap.arguments, reachable);
    }
    default: return true;
  }
}

/// The descriptor of a static method that takes and leaves on the stack what the access does.
std::string bridgeDescriptor(Opcode access, std::string_view member) {
  const std::string_view receiver = access == Getstatic || access == Putstatic || access == Invokestatic ? "" : kObject;
  if (access == Getstatic || access == Getfield) return fmt::format("({}){}", receiver, member);
  if (isFieldAccess(access)) return fmt::format("({}{})V", receiver, member);
  return fmt::format("({}{}", receiver, member.substr(1));
}

std::string_view erased(std::string_view type) { return typeOf(type) == Type::Reference ? kObject : type; }

/// A bridge casts its result, which the original never had to.
bool canCastTo(Classes& classes, const Class& user, std::string_view descriptor) {
  const std::string_view element = descriptor.substr(descriptor.find_first_not_of('['));
  if (typeOf(element) != Type::Reference) return true;
  const Class* type = classes.find(&user, classNameIn(element));
  // To the JVM, a protected member class is a public one.
  return type && (type->flags.isPublic() || type->flags.isProtected() || inOnePackage(*type, user));
}

/// Has a null receiver raise its exception in the copied code, where it gets its message, and not in a method handle.
void checkReceiver(CodeWriter& code, PoolWriter& pool, std::string_view bridgeDescriptor, uint32_t spare) {
  const Signature signature(bridgeDescriptor);
  const std::span arguments = std::span(signature.parameters).subspan(1);
  for (size_t i = arguments.size(); i-- > 0;) code.store(typeOf(arguments[i]), spare + 2 * i);
  code.emit(Dup);
  code.emit(Invokevirtual, pool.member(Tag::Methodref, classNameIn(kObject), "getClass", "()Ljava/lang/Class;"));
  code.emit(Pop);
  for (size_t i = 0; i < arguments.size(); i++) code.load(typeOf(arguments[i]), spare + 2 * i);
}

}  // namespace

bool usesPool(Opcode opcode) {
  return opcode == Ldc || isBetween(opcode, Getstatic, New) || opcode == Anewarray || opcode == Checkcast ||
         opcode == Instanceof || opcode == Multianewarray;
}

bool canBridge(Classes& classes, const MethodSource& source, const Bytecode& bytecode) {
  if (!usesPool(bytecode.opcode)) return true;
  if (!isBetween(bytecode.opcode, Getstatic, Invokeinterface)) return canReachConstant(classes, source, bytecode.index);
  const Class& user = *source.method.owner;
  const Constant member = source.constants.pool.constant(bytecode.index);
  if (asNestmate(classes, user, bytecode.opcode, member)) return true;
  const std::string descriptor = bridgeDescriptor(bytecode.opcode, member.descriptor);
  return canCastTo(classes, user, Signature(descriptor).result);
}

uint16_t AccessBridges::constant(uint16_t index) {
  const ConstantPool& pool = source_.constants.pool;
  const Tag tag = pool.tag(index);
  switch (tag) {
    case Tag::Class:
    case Tag::String:
    case Tag::MethodType: return out_.pool().text(tag, pool.text(index));
    case Tag::Fieldref:
    case Tag::Methodref:
    case Tag::InterfaceMethodref: {
      const Constant member = pool.constant(index);
      return out_.pool().member(tag, member.className, member.name, member.descriptor);
    }
    case Tag::MethodHandle: return methodHandle(index);
    case Tag::Dynamic:
    case Tag::InvokeDynamic: {
      BootstrapMethod bootstrap = source_.constants.bootstrapMethods.at(pool.links(index).first);
      bootstrap.handle = constant(bootstrap.handle);
      for (uint16_t& argument : bootstrap.arguments) argument = constant(argument);
      const auto [name, descriptor] = pool.links(pool.links(index).second);
      return out_.pool().dynamic(tag, bootstrap, pool.utf8(name), pool.utf8(descriptor));
    }
    default: return out_.pool().number(tag, pool.constant(index).bits);
  }
}

uint16_t AccessBridges::methodHandle(uint16_t index) {
  const ConstantPool& pool = source_.constants.pool;
  const auto [kind, member] = pool.links(index);
  const Opcode access =
      asNestmate(classes_, *source_.method.owner, kHandleKinds.at(kind), pool.constant(member)).value();
  return out_.pool().methodHandle(std::ranges::find(kHandleKinds, access) - kHandleKinds.begin(), constant(member));
}

void AccessBridges::emit(const Bytecode& bytecode, CodeWriter& code, std::optional<uint32_t> spare) {
  const std::span<const uint8_t> original(source_.body.bytes);
  if (bytecode.opcode == Ldc) {
    return code.emit(original[bytecode.bci] == static_cast<uint8_t>(Ldc2W) ? Ldc2W : LdcW, constant(bytecode.index));
  }
  if (isBetween(bytecode.opcode, Getstatic, Invokeinterface)) {
    const Constant member = source_.constants.pool.constant(bytecode.index);
    const std::optional<Opcode> access = asNestmate(classes_, *source_.method.owner, bytecode.opcode, member);
    if (!access && spare && isBetween(bytecode.opcode, Getfield, Invokevirtual)) {
      checkReceiver(code, out_.pool(), bridgeDescriptor(bytecode.opcode, member.descriptor), *spare);
    }
    if (!access) return code.emit(Invokestatic, bridgeFor(bytecode.opcode, member));
    if (access == Invokeinterface) return code.callInterface(member.className, member.name, member.descriptor);
    return code.emit(*access, constant(bytecode.index));
  }
  code.emit(bytecode.opcode, constant(bytecode.index));
  code.append(original.subspan(bytecode.bci + 3, bytecode.next - bytecode.bci - 3));
}

uint16_t AccessBridges::bridgeFor(Opcode access, const Constant& member) {
  const bool own = member.className == source_.method.owner->name;
  const Bridge bridge{access, std::string(own ? "" : member.className), std::string(member.name),
                      std::string(member.descriptor)};
  const auto number = std::ranges::find(bridges_, bridge) - bridges_.begin();
  const std::string field = fmt::format("handle{}", number);
  const std::string descriptor = bridgeDescriptor(access, member.descriptor);
  if (number == std::ssize(bridges_)) {
    bridges_.push_back(bridge);
    addBridge(field, descriptor);
  }
  return out_.pool().member(Tag::Methodref, self_, field, descriptor);
}

void AccessBridges::addBridge(const std::string& field, const std::string& descriptor) {
  PoolWriter& pool = out_.pool();
  const Signature signature(descriptor);
  CodeWriter code(pool);
  code.emit(Getstatic, pool.member(Tag::Fieldref, self_, field, kHandle));
  std::string parameters;
  uint32_t slots = 0;
  for (const std::string_view parameter : signature.parameters) {
    code.load(typeOf(parameter), slots);
    slots += takesTwoSlots(typeOf(parameter)) ? 2 : 1;
    parameters += erased(parameter);
  }
  const std::string type = fmt::format("({}){}", parameters, erased(signature.result));
  code.emit(Invokevirtual, pool.member(Tag::Methodref, classNameIn(kHandle), "invokeExact", type));
  if (erased(signature.result) != signature.result) code.emit(Checkcast, pool.type(classNameIn(signature.result)));
  code.returnA(typeOf(signature.result));

  constexpr uint16_t kFlags = ClassWriter::kPrivate | ClassWriter::kStatic;
  out_.addField(kFlags | ClassWriter::kFinal, field, kHandle);  // Final, so that the JIT inlines through it.
  out_.addMethod(kFlags, field, descriptor, code.finish(slots + 2, slots));
}

}  // namespace sunda::resume

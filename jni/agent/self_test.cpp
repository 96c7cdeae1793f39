#include "jni/agent/self_test.h"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/linking.h"
#include "jni/classes/jvm_classes.h"
#include "jni/hotspot/heap_access.h"
#include "jni/hotspot/heap_layout.h"
#include "jni/support/environment.h"

namespace sunda::jni {
namespace {

constexpr jlong kShared = 0x0123'4567'89AB'CDEF;
constexpr jshort kOwn = -12'345;

void expect(bool holds, std::string_view what) {
  if (!holds) throw JvmError(fmt::format("the self-test failed: this JVM has another layout of {}", what));
}

void testCode(JvmClasses& classes, const Class& type) {
  const Method& method = *resolveMethod(type, "everyPart", "([Ljava/lang/Object;)Ljava/util/function/IntSupplier;");
  const MethodBody& body = *classes.code(method);
  const ConstantPool& pool = classes.constants(type).pool;
  // A coverage agent may have added to each of these.
  auto isHandler = [&](const ExceptionHandler& handler) {
    return handler.catchType != 0 && pool.text(handler.catchType) == "java/lang/IllegalStateException";
  };
  auto isFactory = [&](const BootstrapMethod& bootstrap) {
    return pool.constant(pool.links(bootstrap.handle).second).name == "metafactory" && bootstrap.arguments.size() == 3;
  };
  expect(std::ranges::any_of(body.handlers, isHandler), "exception tables");
  expect(std::ranges::any_of(classes.constants(type).bootstrapMethods, isFactory), "bootstrap methods");
}

void testObjects(JNIEnv* env, JvmClasses& classes, jclass mirror) {
  const Class& type = classes.classFor(mirror);
  jobject specimen = checked(env, env->NewObject(mirror, methodId(env, mirror, "<init>", "()V")));
  jobjectArray objects = checked(env, env->NewObjectArray(3, mirror, specimen));
  jlongArray longs = checked(env, env->NewLongArray(1));
  env->SetLongArrayRegion(longs, 0, 1, &kShared);
  check(env);
  const Global moved(env, objects);
  const ObjectLayout& layout = objectLayout();
  const HeapRange range = readHeapRange();
  {
    const HeapAccess heap(env);
    auto load = [&](jobject holder, uint32_t offset, Type kind) {
      const Reference object = heap.read(holder);
      expect(reinterpret_cast<uint64_t>(heap.address(object)) - range.start < range.bytes, "handles");
      return heap.load(object, offset, kind);
    };
    auto field = [&](jobject holder, std::string_view name, std::string_view descriptor) {
      return load(holder, resolveField(type, name, descriptor)->offset, typeOf(descriptor));
    };
    const Reference self = heap.read(specimen);
    expect(field(specimen, "own", "S") == static_cast<uint64_t>(kOwn), "fields");
    expect(field(mirror, "shared", "J") == kShared, "static fields");
    expect(field(specimen, "self", "Ljava/lang/Object;") == self, "references");
    expect(layout.classWordOf(heap.address(self)) == type.classWord, "object headers");
    expect(load(objects, layout.lengthOffset, Type::Int) == 3, "arrays");
    expect(load(objects, layout.firstElement(Type::Reference), Type::Reference) == self, "arrays");
    expect(load(longs, layout.firstElement(Type::Long), Type::Long) == kShared, "arrays");
    expect(heap.read(moved.get()) == heap.read(objects), "handles");
    heap.write(moved, self);
  }
  expect(env->IsSameObject(moved.get(), specimen) != JNI_FALSE, "handles");
}

}  // namespace

void selfTest(JNIEnv* env) {
  const LocalFrame frame(env);
  JvmClasses classes(env);
  jclass mirror = bootClass(env, "sunda/agent/Specimen");
  testObjects(env, classes, mirror);
  testCode(classes, classes.classFor(mirror));
}

}  // namespace sunda::jni

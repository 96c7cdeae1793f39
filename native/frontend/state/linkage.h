// Symbolic references. Whatever the JVM would first have to initialise, or would refuse to link, is an exit.
#pragma once

#include "frontend/state/path.h"

namespace sunda::frontend {

const Class& linkClass(Path& path, std::string_view name);
const Class& linkClass(Path& path, uint16_t index);
const Class& arrayOf(Path& path, const Class& element);
/// A static one's class is initialised.
const Field& linkField(Path& path, uint16_t index, bool isStatic);
const Method& linkMethod(Path& path, const Constant& reference, bool isStatic);

void requireInitialised(Path& path, const Class& type);
Node* mirrorOf(Path& path, const Class& type);

}  // namespace sunda::frontend

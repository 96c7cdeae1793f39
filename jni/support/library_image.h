// What it takes to carry LLVM inside another program's process.
#pragma once

namespace sunda::jni {

/// Runs LLVM's static constructors, once. They would take most of the time that loading adds to a JVM's start, so the
/// loader does not run them, and this must come before any use of the compiler or a device.
void constructLlvm();

/// Unmaps the pages of this library that relocation and those constructors have read: about 32 MB, which a JVM that
/// compiles no kernel never needs again. They come back from the file on use, but without a debugger's breakpoints.
void releaseLoadedPages();

}  // namespace sunda::jni

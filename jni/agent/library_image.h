// What it takes to carry LLVM inside another program's process.
#pragma once

namespace sunda::jni {

/// Unmaps the pages of this library that relocation and LLVM's static constructors have read: about 32 MB, which a JVM
/// without parallel streams never needs again. They come back from the file on use, but without a debugger's
/// breakpoints.
void releaseLoadedPages();

}  // namespace sunda::jni

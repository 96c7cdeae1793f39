/* Keeps the loader from running LLVM's static constructors: see library_image.h. */
SECTIONS {
  .llvm_init_array : {
    HIDDEN(sunda_llvm_constructors = .);
    KEEP(*libLLVM*.a:*(.init_array))
    KEEP(*liblld*.a:*(.init_array))
    KEEP(*libPolly*.a:*(.init_array))
    HIDDEN(sunda_llvm_constructors_end = .);
  }
} INSERT AFTER .init_array;

package neverslower;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints whether the library of a GPU's driver has been loaded, without which no GPU can have been opened. */
public final class NoParallelStream {
    private NoParallelStream() {}

    public static void main(String[] args) throws IOException {
        String mappings = Files.readString(Path.of("/proc/self/maps"));
        System.out.println(mappings.contains("libcuda") || mappings.contains("libhsa") ? "a driver is loaded" : "no driver");
    }
}

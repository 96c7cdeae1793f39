package sunda.test;

import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** What scripts/jtreg found on this machine. */
public final class Machine {
    private Machine() {}

    public static Path build() {
        return Path.of(System.getProperty("sunda.build"));
    }

    public static Path agent() {
        return build().resolve("libsunda.so");
    }

    public static Path launcher() {
        return build().resolve("sunda");
    }

    /** The JDK that jtreg was given. */
    public static Path jdk() {
        return Path.of(System.getProperty("test.jdk"));
    }

    /** One installed JDK for each supported feature release that was found, the default one included. */
    public static List<Path> jdks() {
        return Arrays.stream(System.getProperty("sunda.jdks").split(File.pathSeparator)).map(Path::of).toList();
    }

    /** The devices to test on. A missing card is reported as a skip. */
    public static List<String> devices() {
        List<String> devices = List.of(System.getProperty("sunda.devices").split(","));
        if (!devices.contains("cuda")) skip("cuda", "no NVIDIA card");
        return devices;
    }

    /** Notes a part of the test that cannot run here. scripts/test counts these lines. */
    public static void skip(String part, String why) {
        System.out.println("SKIPPED " + part + ": " + why);
    }
}

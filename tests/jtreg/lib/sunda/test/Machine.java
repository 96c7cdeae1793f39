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

    /** The devices to test on. */
    public static List<String> devices() {
        return List.of(System.getProperty("sunda.devices").split(","));
    }

    /** Notes a part of the test that cannot run here. scripts/test shows these lines. A whole test throws SkippedException. */
    public static void leaveOut(String part, String why) {
        System.out.println("Left out: " + part + ", since " + why);
    }
}

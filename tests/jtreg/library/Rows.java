import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import sunda.test.Check;
import sunda.test.Items;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Output;
import sunda.test.Run;

/**
 * The rows of docs/offloading.md as tests. A program prints what its streams compute, and the line of each stream's
 * first function ends with a comment that says where the items must run.
 */
final class Rows {
    static final int SIZE = 20_000;
    private static final Pattern VERDICT = Pattern.compile("// (device|device in place|not device|resumes|jvm)$");

    private Rows() {}

    static IntStream items() {
        return IntStream.range(0, SIZE).parallel();
    }

    static void show(String name, Object value) {
        System.out.println(name + " " + value);
    }

    static void show(String name, IntStream values) {
        show(name, Arrays.hashCode(values.toArray()));
    }

    static void show(String name, LongStream values) {
        show(name, Arrays.hashCode(values.toArray()));
    }

    static void show(String name, DoubleStream values) {
        show(name, Arrays.hashCode(values.toArray()));
    }

    /** Every device on the default JDK, and the mirror, which asks most of the compiler, on the others. */
    static void check(Class<?> program, String... classPath) throws IOException, InterruptedException {
        for (Path jdk : Machine.jdks()) {
            Launch launch = Launch.of(program).classPath(classPath).jdk(jdk);
            boolean isDefault = Files.isSameFile(jdk, Machine.jdk());
            List<Run> runs = isDefault ? launch.compareOnEachDevice() : List.of(launch.compareOn("cpu:mirrored"));
            check(Path.of(System.getProperty("test.file")), runs, jdk);
        }
    }

    static void check(Path source, List<Run> runs, Path jdk) throws IOException {
        List<String> faults = new ArrayList<>();
        for (Run run : runs) faults.addAll(faults(source, run, jdk));
        Check.that(faults.isEmpty(), String.join("\n", faults));
    }

    /** For a program in `NAME.java.txt`, which neither JDK 17 nor the linters can read. False if no JDK is new enough. */
    static boolean checkText(String name, int leastFeature) throws IOException, InterruptedException {
        for (Path jdk : Machine.jdks()) {
            if (featureOf(jdk) < leastFeature) continue;
            Path folder = Files.createTempDirectory(Path.of(""), name).toAbsolutePath();
            Path source = Files.copy(Path.of(System.getProperty("test.src"), name + ".java.txt"), folder.resolve(name + ".java"));
            Output.of(jdk.resolve("bin/javac").toString(), "-cp", System.getProperty("test.class.path"), source.toString()).assertSuccess();
            check(source, Launch.of(name).classPath(folder.toString()).jdk(jdk).compareOnEachDevice(), jdk);
            return true;
        }
        return false;
    }

    static int featureOf(Path jdk) throws IOException {
        return Integer.parseInt(Files.readString(jdk.resolve("release")).replaceAll("(?s).*JAVA_VERSION=\"(\\d+).*", "$1"));
    }

    private static List<String> faults(Path source, Run run, Path jdk) throws IOException {
        List<String> lines = Files.readAllLines(source);
        Check.that(lines.stream().anyMatch(VERDICT.asPredicate()), source + " has no rows");
        List<String> faults = new ArrayList<>();
        for (int i = 0; i < lines.size(); i++) {
            Matcher verdict = VERDICT.matcher(lines.get(i));
            if (!verdict.find()) continue;
            Items items = run.siteNamed(source.getFileName() + ":" + (i + 1)).items();
            boolean onDevice = items.device() > 0.9 * items.total();
            boolean holds = switch (verdict.group(1)) {
                case "device" -> onDevice;
                case "device in place" -> onDevice || !run.device().equals("cpu");
                case "not device" -> items.device() == 0;
                case "resumes" -> items.resumed() > 0 && items.device() > 0;
                default -> items.device() + items.resumed() == 0;
            };
            if (!holds) faults.add(jdk.getFileName() + ": " + lines.get(i).strip() + "\n    " + items);
        }
        return faults;
    }
}

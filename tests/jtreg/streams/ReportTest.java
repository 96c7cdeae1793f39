import com.google.gson.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary The trace, the report and the dump say what happened, however the JVM ends, and patterns choose the sites.
 * @library /lib
 * @build sunda.test.*
 * @run main ReportTest
 */
public class ReportTest {
    static class Program {
        static void wanted() {
            try {
                IntStream.range(100, 5100).parallel().map(i -> 1000 / (i - 4321)).sum(); // site: divides
            } catch (ArithmeticException e) {
                System.out.println("caught");
            }
        }

        static void other() {
            System.out.println(IntStream.range(0, 3000).parallel().map(i -> i + 1).sum()); // site: other
        }

        public static void main(String[] args) {
            wanted();
            other();
            if (args[0].equals("halt")) Runtime.getRuntime().halt(0);
            if (args[0].equals("exit")) System.exit(0);
        }
    }

    static class Queries {
        record Order(int quantity, String product) {}

        public static void main(String[] args) {
            List<Order> orders = IntStream.range(0, 100).mapToObj(i -> new Order(i, "p" + i)).toList();
            orders.parallelStream().mapToInt(Order::quantity).sum(); // site: sum
            orders.parallelStream().mapToInt(Order::quantity).max(); // site: max
            Stream.of("a", "bc").parallel().mapToInt(String::length).sum(); // site: length
            for (int end = 0; end < 2; end++) IntStream.range(0, 50 * end).parallel().map(i -> i + 1).sum(); // site: empty
            System.out.println(orders.size());
        }
    }

    private static void names() throws Exception {
        Run run = Launch.of(Queries.class).compareOn("cpu");
        run.site("sum").items().assertExactly(100, 0, 0);
        run.site("max").items().assertExactly(100, 0, 0);
        Check.equal(2L, run.site("length").items().total(), "items");
        Check.equal(null, run.site("empty").declined(), "reason");
    }

    private static JsonObject first(JsonObject site, String list) {
        return site.getAsJsonArray(list).get(0).getAsJsonObject();
    }

    private static void traceAndDump() throws Exception {
        Path dump = Files.createTempDirectory(Path.of(""), "dump").toAbsolutePath().resolve("not yet there");
        Run run = Launch.of(Program.class, "halt").switches("+TraceGPUOffload", "GPUOffloadDump=" + dump).compareOn("cpu:mirrored");
        run.site("divides").items().assertExactly(4999, 1, 0);
        JsonObject site = run.site("divides").json();
        String name = run.site("divides").name();
        Check.equal(5000, site.getAsJsonObject("devices").get("cpu:mirrored").getAsInt(), "items begun");
        Check.equal("4321", first(site, "thrown").get("element").getAsString(), "element");
        Check.equal("zero", first(site, "exits").get("reason").getAsString(), "reason");
        Check.equal(name, first(site, "exits").get("line").getAsString(), "line");
        Check.that(site.getAsJsonObject("millis").get("compile").getAsDouble() > 0, "compile time in " + site);
        Check.that(run.output().stderr().contains(name + ": element 4321 threw java.lang.ArithmeticException"), run.output().stderr());
        try (Stream<Path> files = Files.list(dump)) {
            List<String> names = files.map(file -> file.getFileName().toString()).filter(file -> file.startsWith("001-")).toList();
            for (String extension : List.of(".ir", ".ll", ".ptx", ".amdgpu.s", ".hsail")) {
                Check.that(names.stream().anyMatch(file -> file.endsWith(extension)), extension + " among " + names);
            }
        }
    }

    private static void patterns() throws Exception {
        for (String pattern : List.of("GPUOffloadInclude=*Program.wanted", "GPUOffloadExclude=*Program::other")) {
            Run run = Launch.of(Program.class, "exit").switches(pattern).compareOn("cpu");
            run.site("divides").items().assertOffloaded();
            run.site("other").items().assertExactly(0, 0, 3000);
            Check.that(run.site("other").declined().startsWith(pattern.split("=")[0]), run.site("other").declined());
            Check.equal("", run.output().stderr(), "stderr without the trace");
        }
    }

    private static void unwritableDump() throws Exception {
        Path file = Files.createTempFile(Path.of(""), "file", "").toAbsolutePath();
        Run run = Launch.of(Program.class, "return").switches("GPUOffloadDump=" + file.resolve("below")).compareOn("cpu");
        run.assertEachSiteOffloaded();
        Check.that(run.output().stderr().contains("cannot write " + file), run.output().stderr());
    }

    public static void main(String[] args) throws Exception {
        traceAndDump();
        patterns();
        names();
        unwritableDump();
    }
}

/*
 * @test
 * @summary The hook is installed although modules, a CDS archive or an AOT cache have loaded the stream classes before the agent starts
 * @library /lib
 * @build sunda.test.*
 * @run main EarlyLoadingTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import sunda.test.Check;
import sunda.test.Machine;
import sunda.test.Output;
import sunda.test.Run;

public class EarlyLoadingTest {
    private static final String MAIN = """
            package app;
            public class Main {
                private static int square(int i) { return i * i; }
                public static void main(String[] arguments) {
                    System.out.println(java.util.stream.IntStream.range(0, 1000).parallel().map(Main::square).sum());
                }
            }
            """;

    public static void main(String[] arguments) throws Exception {
        Files.writeString(Path.of("Main.java"), MAIN);
        Files.writeString(Path.of("module-info.java"), "module app {}");
        tool("javac", "-d", "app", "Main.java", "module-info.java");
        tool("jar", "--create", "--file", "app.jar", "--main-class", "app.Main", "-C", "app", ".");
        for (Path jdk : Machine.jdks()) {
            String java = jdk.resolve("bin/java").toString();
            offloads(java, "--limit-modules", "java.base", "-p", "app.jar", "-m", "app");
            Output.of(java, "-XX:ArchiveClassesAtExit=app.jsa", "-jar", "app.jar").assertSuccess();
            offloads(java, "-Xshare:on", "-XX:SharedArchiveFile=app.jsa", "-jar", "app.jar");
            if (Files.readString(jdk.resolve("release")).contains("JAVA_VERSION=\"25")) {
                Output.of(java, "-XX:AOTCacheOutput=app.aot", "-jar", "app.jar").assertSuccess();
                offloads(java, "-XX:AOTMode=on", "-XX:AOTCache=app.aot", "-jar", "app.jar");
            }
        }
    }

    private static void tool(String name, String... arguments) {
        Check.equal(0, ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments), name);
    }

    private static void offloads(String java, String... arguments) throws Exception {
        Path report = Path.of("report.json");
        Files.deleteIfExists(report);
        List<String> command = new ArrayList<>(List.of(java, "-agentpath:" + Machine.agent()
                + "=GPUOffloadDevice=cpu,GPUOffloadPolicy=always,GPUOffloadCache=off,GPUOffloadReport=" + report));
        command.addAll(List.of(arguments));
        Output output = Output.of(command.toArray(String[]::new));
        Check.equal(new Output(0, "332833500\n", ""), output, String.join(" ", command));
        new Run("cpu", output, report).items().assertExactly(1000, 0, 0);
    }
}

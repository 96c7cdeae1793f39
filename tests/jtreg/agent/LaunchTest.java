/*
 * @test
 * @summary The three ways of giving switches, the launcher, and launches that must stop with one clear line
 * @library /lib
 * @build sunda.test.*
 * @run main LaunchTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Machine;
import sunda.test.Output;
import sunda.test.Run;

public class LaunchTest {
    private static final String JAVA = Machine.jdk().resolve("bin/java").toString();
    private static final String SUNDA = Machine.launcher().toString();
    private static final String AGENT = "-agentpath:" + Machine.agent();

    static class Program {
        public static void main(String[] arguments) {
            boolean[] hooked = {false};
            IntStream.of(0).parallel().forEach(i -> hooked[0] = StackWalker.getInstance()
                    .walk(frames -> frames.anyMatch(frame -> frame.getClassName().contains("Sunda"))));
            System.out.println(IntStream.range(0, 1000).parallel().map(i -> i * i).sum() // site: squares
                    + " " + List.of(arguments) + (arguments.length == 0 ? " hooked=" + hooked[0] : ""));
        }
    }

    public static void main(String[] arguments) throws Exception {
        eachWayOfGivingSwitches();
        mistakes();
        Check.equal(new Output(0, "332833500 [] hooked=false\n", ""),
                run(JAVA, AGENT + "=-GPUOffload,GPUOffloadDevice=cuda:99,GPUOffloadReport=off.json"), "switched off");
        Check.that(!Files.exists(Path.of("off.json")), "a report was written with -GPUOffload");
        launcherCommands();
        libraryIsSelfContained();
        writesClassDataArchive();
    }

    private static void eachWayOfGivingSwitches() throws Exception {
        String always = "GPUOffloadPolicy=always";
        String cpu = "GPUOffloadDevice=cpu";
        String uncached = "GPUOffloadCache=off";
        offloads("a b.json", JAVA, AGENT + "= -XX:" + always + " , " + uncached + ",GPUOffloadDevice=CPU,GPUOffloadReport=a b.json,");
        offloads("c,d.json", SUNDA, "-XX:" + always, "-XX:" + cpu, "-XX:" + uncached, "-XX:GPUOffloadReport=c,d.json");
        // The agent is named twice, as it is when JAVA_TOOL_OPTIONS has it too.
        offloads("e.json", JAVA, AGENT + "=GPUOffloadDevice=cuda:99", AGENT + "=" + uncached,
                "-XX:+IgnoreUnrecognizedVMOptions", "-XX:" + always, "-XX:" + cpu, "-XX:GPUOffloadReport=e.json");

        Output quoted = Output.of(List.of(JAVA, "-cp", System.getProperty("test.class.path"), Program.class.getName()),
                Map.of("JAVA_TOOL_OPTIONS", "'" + AGENT + "=" + String.join(",", always, cpu, uncached, "GPUOffloadReport=\"f, g.json\"'")),
                Duration.ofMinutes(1));
        new Run("cpu", quoted.assertSuccess(), Path.of("f, g.json")).site("squares").items().assertOffloaded();

        Output output = Output.of(SUNDA, "-cp", System.getProperty("test.class.path"), Program.class.getName(), "-XX:+GPUOfload");
        Check.equal(new Output(0, "332833500 [-XX:+GPUOfload]\n", ""), output, "a word after the main class");
    }

    private static void offloads(String report, String... command) throws Exception {
        Output output = run(command).assertSuccess();
        Check.equal("", output.stderr(), "stderr without a trace");
        Check.contains(output.stdout(), "332833500");
        new Run("cpu", output, Path.of(report)).site("squares").items().assertOffloaded();
    }

    private static void mistakes() throws Exception {
        stops("Did you mean '+TraceGPUOffload'?", JAVA, AGENT + "=+TraceGPUOfload");
        stops("Did you mean '+TraceGPUOffload'?", SUNDA, "-XX:+TraceGPUOfload");
        stops("Did you mean 'always'?", JAVA, AGENT, "-XX:+IgnoreUnrecognizedVMOptions", "-XX:GPUOffloadPolicy=alwys");
        stops("Device cuda:99 is not available: ", SUNDA, "-XX:GPUOffloadDevice=cpu+cuda:99");
        stops("Device hsa:99 is not available: ", SUNDA, "-XX:GPUOffloadDevice=hsa:99");
        Output noGpu = Output.of(List.of(SUNDA, "-XX:GPUOffloadDevice=gpu", "-version"),
                Map.of("CUDA_VISIBLE_DEVICES", "", "ROCR_VISIBLE_DEVICES", ""), Duration.ofMinutes(1));
        Check.that(noGpu.exitCode() == 1 && noGpu.stderr().matches(".*Device gpu is not available: cuda: .*; hsa: .*\n"), noGpu.toString());
        Output noJava = Output.of(List.of(SUNDA, "Main"), Map.of("JAVA_HOME", "/no/jdk"), Duration.ofMinutes(1));
        Check.contains(noJava.stderr(), "Cannot run /no/jdk/bin/java (from JAVA_HOME)");
    }

    private static void stops(String message, String... command) throws Exception {
        Output output = run(command);
        Check.equal(1, output.exitCode(), "exit code");
        Check.equal("", output.stdout(), "stdout");
        Check.equal(1L, output.stderr().lines().count(), "lines in <" + output.stderr() + ">");
        Check.contains(output.stderr(), message);
    }

    private static void launcherCommands() throws Exception {
        Check.contains(Output.of(SUNDA, "--help").assertSuccess().stdout(), "-XX:GPUOffloadDevice=");
        Check.contains(Output.of(SUNDA, "--version").assertSuccess().stdout(), "sunda ");
        Check.equal(Machine.agent().toRealPath() + "\n", Output.of(SUNDA, "--library").assertSuccess().stdout(), "--library");
        Output missing = Output.of(SUNDA, "--check", "CUDA:99");
        Check.that(missing.exitCode() == 1 && missing.stdout().matches("cuda\\S* +none: .*\npage tracking .*\n"), missing.toString());
        String devices = Output.of(SUNDA, "--devices").assertSuccess().stdout();
        List.of("cpu ", "cuda", "hsa").forEach(name -> Check.contains(devices, name));
        Check.that(!devices.contains("cpu:mirrored"), "the test device is listed: " + devices);
        String verdicts = Output.of(SUNDA, "--check").assertSuccess().stdout();
        Check.that(verdicts.lines().anyMatch(line -> line.matches("cpu .*: passed")), verdicts);
    }

    private static void libraryIsSelfContained() throws Exception {
        for (String file : List.of(Machine.agent().toString(), SUNDA)) {
            Output.of("readelf", "--dynamic", file).assertSuccess().stdout().lines()
                    .filter(line -> line.contains("(NEEDED)") || line.contains("PATH)"))
                    .forEach(line -> Check.that(line.matches(".*\\[(lib(c|m|dl|rt|pthread|gcc_s)\\.so|ld-linux).*"), line));
            String symbols = Output.of("nm", "--dynamic", "--undefined-only", "--format=just-symbols", file).assertSuccess().stdout();
            Check.contains(symbols, "@GLIBC_2.2.5");
            // RHEL 8 has glibc 2.28 and the libgcc of GCC 8. cmake/OldGlibc.cmake is where to mend a failure.
            Check.equal(List.of(), symbols.lines().filter(symbol -> symbol.contains("@"))
                    .filter(symbol -> !symbol.matches(".*@(GLIBC_2\\.(1?[0-9]|2[0-8])(\\.[0-9]+)?|GCC_[3-7]\\..*)")).toList(),
                    "symbols of " + file + " that an old system lacks");
        }
        String exported = Output.of("nm", "--dynamic", "--defined-only", "--format=just-symbols", Machine.agent().toString()).stdout();
        Check.equal("Agent_OnAttach\nAgent_OnLoad\nJava_java_util_stream_SundaHook_start\n"
                + "Java_java_util_stream_SundaHook_watchesAll\nsunda_list_devices\n", exported, "exported symbols");
    }

    private static void writesClassDataArchive() throws Exception {
        Output output = Output.of(SUNDA, "-XX:ArchiveClassesAtExit=tool.jsa", "-Xlog:disable",
                "-m", "jdk.jartool/sun.tools.jar.Main", "--version");
        Check.contains(output.assertSuccess().stderr(), "This run is without Sunda");
        Check.that(Files.exists(Path.of("tool.jsa")), "no archive was written");
    }

    private static Output run(String... start) throws Exception {
        List<String> command = new ArrayList<>(List.of(start));
        command.addAll(List.of("-cp", System.getProperty("test.class.path"), Program.class.getName()));
        return Output.of(command.toArray(String[]::new));
    }
}

/*
 * @test
 * @summary The launcher loads Sunda into a JVM that is running streams, and fetches its report while it goes on
 * @library /lib
 * @build sunda.test.*
 * @run main AttachTest
 */

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Machine;
import sunda.test.Output;
import sunda.test.Run;

public class AttachTest {
    /** Runs streams all the time, so that the hook arrives among them. Answers each byte of input with a call of its own. */
    static class Service {
        static int squares() {
            return IntStream.range(0, 1000).parallel().map(i -> i * i).sum(); // site: squares
        }

        public static void main(String[] arguments) throws Exception {
            System.out.println(squares());
            while (true) {
                if (squares() != 332_833_500) throw new AssertionError();
                Thread.sleep(1);
                if (System.in.available() == 0) continue;
                if (System.in.read() == 'q') return;
                System.out.println(squares());
            }
        }
    }

    private static final class Running implements AutoCloseable {
        final Path stderr = Files.createTempFile(Path.of(""), "service", ".txt");
        final Process process;
        final BufferedReader answers;
        final String pid;

        Running(Path jdk, String... flags) throws IOException {
            List<String> command = new ArrayList<>(List.of(jdk.resolve("bin/java").toString()));
            command.addAll(List.of(flags));
            command.addAll(List.of("-cp", System.getProperty("test.class.path"), Service.class.getName()));
            process = new ProcessBuilder(command).redirectError(stderr.toFile()).start();
            answers = process.inputReader();
            pid = Long.toString(process.pid());
            Check.equal("332833500", answers.readLine(), "the first answer");
        }

        void send(char letter) throws IOException {
            process.getOutputStream().write(letter);
            process.getOutputStream().flush();
        }

        void assertAnswers() throws IOException {
            send('.');
            Check.equal("332833500", answers.readLine(), "an answer; stderr: " + Files.readString(stderr));
        }

        @Override
        public void close() {
            process.destroyForcibly();
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (Path jdk : Machine.jdks()) attaches(jdk);
        try (Running service = new Running(Machine.jdk(), "-XX:+DisableAttachMechanism")) {
            fails("DisableAttachMechanism", "--attach", service.pid);
            service.assertAnswers();
        }
        try (Running service = new Running(Machine.jdk(), "-agentpath:" + Machine.agent() + "=GPUOffloadCache=off")) {
            fails("runs Sunda already", "--attach", service.pid);
            sunda("--report", service.pid, "a, b.html").assertSuccess();
            Check.contains(Files.readString(Path.of("a, b.html")), "<html");
        }
        mistakes();
    }

    private static void attaches(Path jdk) throws Exception {
        try (Running service = new Running(jdk)) {
            fails("does not run Sunda", "--report", service.pid, "early.json");
            fails("cannot use a device that was named", "--attach", service.pid, "-XX:GPUOffloadDevice=cuda:99");
            Check.contains(Files.readString(service.stderr), "Device cuda:99 is not available");
            fails("does not run Sunda", "--report", service.pid, "early.json");
            sunda("--attach", service.pid, "-XX:GPUOffloadDevice=cpu", "-XX:GPUOffloadPolicy=always", "-XX:GPUOffloadCache=off")
                    .assertSuccess();
            service.assertAnswers();
            Path report = Path.of(service.pid + ".json");
            Output output = sunda("--report", service.pid, report.toString()).assertSuccess();
            new Run("cpu", output, report).site("squares").items().assertOffloaded();
            fails("cannot write that file", "--report", service.pid, "no/folder.json");
            service.assertAnswers();
            service.send('q');
            Check.equal(null, service.answers.readLine(), "further output");
            Check.equal(0, service.process.waitFor(), "exit code");
        }
    }

    private static void mistakes() throws Exception {
        Process other = new ProcessBuilder("cat").start();
        try {
            String pid = Long.toString(other.pid());
            fails("is not a JVM", "--attach", pid);
            fails("Did you mean '+TraceGPUOffload'?", "--attach", pid, "-XX:+TraceGPUOfload");
            fails("Unexpected '-Xmx1g'", "--attach", pid, "-Xmx1g");
            fails("Did you mean 'run.html'?", "--report", pid, "run.htm");
            Check.that(other.isAlive(), "a process that is no JVM was signalled");
        } finally {
            other.destroyForcibly();
        }
        fails("is not a process id", "--attach", "app");
        fails("There is no process", "--attach", Integer.toString(Integer.MAX_VALUE));
        fails("Usage: sunda --report PID FILE", "--report");
    }

    private static Output sunda(String... words) throws Exception {
        List<String> command = new ArrayList<>(List.of(Machine.launcher().toString()));
        command.addAll(List.of(words));
        return Output.of(command.toArray(String[]::new));
    }

    private static void fails(String message, String... words) throws Exception {
        Output output = sunda(words);
        Check.equal(1, output.exitCode(), "exit code");
        Check.equal(1L, output.stderr().lines().count(), "lines in <" + output.stderr() + ">");
        Check.contains(output.stderr(), message);
    }
}

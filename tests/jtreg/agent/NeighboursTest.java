/*
 * @test
 * @summary Sunda works beside a debugger, a coverage agent and virtual threads
 * @library /lib
 * @modules jdk.jdi
 * @build sunda.test.*
 * @run main NeighboursTest
 */

import com.sun.jdi.Bootstrap;
import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.VMDisconnectEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequestManager;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

public class NeighboursTest {
    private static final int ITEMS = 50;

    static class Debugged {
        static int square(int i) {
            return i * i;
        }

        static class Pause {
        }

        public static void main(String[] arguments) {
            for (int round = 0; round < 2; round++) {
                System.out.println(IntStream.range(0, ITEMS).parallel().map(Debugged::square).sum());
                System.out.println(new Pause().getClass());
            }
        }
    }

    static class OnVirtualThreads {
        static int sum(int[] counts) {
            return IntStream.range(0, counts.length).parallel().map(i -> {
                counts[i]++;
                return i % 500 == 0 && Thread.holdsLock(counts) ? 0 : counts[i] * i;
            }).sum();
        }

        public static void main(String[] arguments) throws Exception {
            ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            Callable<Integer> task = () -> {
                int[] counts = new int[2000];
                int first = sum(counts);
                Thread.sleep(1);
                return first + sum(counts);
            };
            for (Future<Integer> result : threads.invokeAll(Collections.nCopies(200, task))) System.out.println(result.get());
        }
    }

    /** Sets a breakpoint after the first stream, which has left a kernel behind, and counts its hits. */
    private static int debug(VirtualMachine debuggee) throws InterruptedException {
        EventRequestManager requests = debuggee.eventRequestManager();
        ClassPrepareRequest pause = requests.createClassPrepareRequest();
        pause.addClassFilter(Debugged.Pause.class.getName());
        pause.enable();
        for (int hits = 0;;) {
            EventSet events = debuggee.eventQueue().remove();
            for (Event event : events) {
                if (event instanceof VMDisconnectEvent) return hits;
                if (event instanceof BreakpointEvent) hits++;
                if (event instanceof ClassPrepareEvent) {
                    ReferenceType type = debuggee.classesByName(Debugged.class.getName()).get(0);
                    Method square = type.methodsByName("square").get(0);
                    requests.createBreakpointRequest(square.location()).enable();
                }
            }
            events.resume();
        }
    }

    static void aBreakpointKeepsItsStreamOnTheJvm(Path jdk) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(each -> each.transport().name().equals("dt_socket")).findFirst().orElseThrow();
        Map<String, Connector.Argument> settings = connector.defaultArguments();
        settings.get("localAddress").setValue("127.0.0.1");
        String port = connector.startListening(settings).replaceAll(".*:", "");
        FutureTask<Integer> hits = new FutureTask<>(() -> debug(connector.accept(settings)));
        new Thread(hits).start();
        Run run = Launch.of(Debugged.class).jdk(jdk).flags("-agentlib:jdwp=transport=dt_socket,address=127.0.0.1:" + port).on("cpu");
        run.output().assertSuccess().assertPrintedAs(Launch.of(Debugged.class).stock(), "debugged");
        Check.equal(ITEMS, hits.get(), "hits of the breakpoint");
        run.items().assertExactly(ITEMS, 0, ITEMS);
        Check.contains(run.sites().get(0).declined(), "a debugger has a breakpoint in NeighboursTest$Debugged");
        connector.stopListening(settings);
    }

    /** JaCoCo 0.8.6 reads no class file newer than Java 14's. From 11 on it finds its probes through a dynamic constant. */
    static Run withTheSameCoverage(String release) throws Exception {
        Files.writeString(Path.of("Covered.java"), """
                public class Covered {
                    static int step(int i) { return i % 2 == 0 ? i / 2 : i < 0 ? 0 : 3 * i + 1; }
                    public static void main(String[] arguments) {
                        System.out.println(java.util.stream.IntStream.range(0, 1000).parallel().map(i -> step(i)).sum());
                    }
                }
                """);
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        Check.equal(0, javac.run(System.out, System.err, "--release", release, "-d", release, "Covered.java"), "javac");
        Launch launch = Launch.of("Covered").classPath(release)
                .flags("-javaagent:jacocoagent.jar=includes=Covered,append=false,sessionid=one");
        launch.stock().assertSuccess();
        List<Byte> expected = probes();
        Run run = launch.compareOn("cpu");
        Check.equal(expected, probes(), "coverage");
        return run;
    }

    /** What follows the file's header and the session's times. */
    private static List<Byte> probes() throws Exception {
        byte[] file = Files.readAllBytes(Path.of("jacoco.exec"));
        byte[] classes = Arrays.copyOfRange(file, 5 + 6 + 16, file.length);
        Check.that(classes.length > 0, "no class was instrumented");
        return IntStream.range(0, classes.length).mapToObj(i -> classes[i]).toList();
    }

    public static void main(String[] arguments) throws Exception {
        for (Path jdk : Machine.jdks()) {
            aBreakpointKeepsItsStreamOnTheJvm(jdk);
            if (Files.readString(jdk.resolve("release")).contains("JAVA_VERSION=\"17")) continue;
            for (Run run : Launch.of(OnVirtualThreads.class).jdk(jdk).compareOnEachDevice()) {
                run.items().assertOffloaded().assertSomeResumed();
            }
        }
        try (FileSystem jar = FileSystems.newFileSystem(Path.of("/usr/share/java/org.jacoco.agent.jar"))) {
            Files.copy(jar.getPath("jacocoagent.jar"), Path.of("jacocoagent.jar"));
        }
        withTheSameCoverage("8").items().assertOffloaded();
        Check.contains(withTheSameCoverage("11").sites().get(0).declined(), "loads a dynamic constant");
    }
}

/*
 * @test
 * @summary The JVM can collect, dump and stop while a kernel runs, even one whose items never end
 * @library /lib
 * @build sunda.test.*
 * @run main SafepointTest
 */
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Items;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Output;
import sunda.test.Run;

public class SafepointTest {
    static final int COLLECTIONS = 20;

    interface Action {
        void run() throws Exception;
    }

    /** Acts once the stream's thread has been seen inside the agent for a while, after its kernel was compiled. */
    static Thread duringKernel(Action action) {
        Thread caller = Thread.currentThread();
        Thread thread = new Thread(() -> {
            try {
                for (int seen = 0, tries = 0; seen < 3 && tries < 50; tries++) {
                    Thread.sleep(5);
                    StackTraceElement[] frames = caller.getStackTrace();
                    if (frames.length > 0 && frames[0].isNativeMethod() && frames[0].getClassName().startsWith("sunda.")) seen++;
                }
                action.run();
            } catch (Exception | AssertionError e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        thread.start();
        return thread;
    }

    /** Odd states stay odd, so an item with the goal zero never ends. */
    static void seek(long[] states, long goal) {
        IntStream.range(0, states.length).parallel().forEach(i -> {
            long state = states[i]++ | 1; // site: seek
            while (state != goal) state = state * 6364136223846793005L + 2;
            states[i] = state;
        });
    }

    static class Endless {
        public static void main(String[] args) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
            seek(new long[64], 1);
            duringKernel(() -> {
                if (args[0].equals("collect")) System.gc();
                if (!args[0].equals("interrupt")) System.exit(3);
                new ProcessBuilder("sh", "-c", "kill -INT " + ProcessHandle.current().pid()).start().waitFor();
            });
            seek(new long[64], 0);
        }
    }

    static class Busy {
        private static volatile boolean released;

        static void spin() {
            int[] visits = new int[64];
            IntStream.range(0, visits.length).parallel().forEach(i -> {
                visits[i]++; // site: spin
                while (!released) continue;
                visits[i] += 10;
            });
            System.out.println(Arrays.toString(visits));
        }

        /** The first call compiles the kernel, which would look to the other thread as if it ran. */
        static void spinUntilCollected() throws InterruptedException {
            released = true;
            spin();
            released = false;
            Thread releaser = duringKernel(() -> {
                System.gc();
                released = true;
            });
            spin();
            releaser.join();
        }

        /** The rows are new, so that every collection moves them. */
        static int churn(int rounds) {
            long[][] rows = new long[400][2];
            IntStream.range(0, rows.length).parallel().forEach(i -> {
                long[] row = rows[i]; // site: churn
                row[0]++;
                for (int k = 0; k < rounds; k++) row[1] = row[1] * 31 + (row[1] >>> 9) + k + i;
            });
            return Arrays.deepHashCode(rows);
        }

        /** Repeats the stream until the action is over, so that the two meet however short a kernel is. */
        static void churnDuring(Action action) {
            Thread other = duringKernel(action);
            Set<Integer> results = new TreeSet<>();
            do {
                results.add(churn(300_000));
            } while (other.isAlive());
            System.out.println(results);
        }

        public static void main(String[] args) throws Exception {
            HotSpotDiagnosticMXBean diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            Path dump = Files.createTempDirectory(Path.of(""), "dump").resolve("heap.hprof");
            spinUntilCollected();
            churn(1);
            churnDuring(() -> {
                for (int i = 0; i < COLLECTIONS; i++, Thread.sleep(2)) System.gc();
            });
            churnDuring(() -> {
                Check.that(ManagementFactory.getThreadMXBean().dumpAllThreads(true, true).length > 1, "no threads");
                diagnostics.dumpHeap(dump.toString(), true);
            });
            System.out.println("heap dump: " + (Files.size(dump) > 0));
            Files.delete(dump);
        }
    }

    static void stops(String how, int exitCode) throws Exception {
        for (String device : Machine.devices()) {
            Run run = Launch.of(Endless.class, how).limit(Duration.ofSeconds(30)).on(device);
            Output output = run.output();
            Check.equal(exitCode, output.exitCode(), device + ", exit code after " + how);
            Check.equal("hook ran\n", output.stdout(), device + ", output");
            Check.that(run.site("seek").items().device() >= 64, device + ": the kernel never ran");
        }
    }

    /** A JVM leaves SIGINT alone if it was started with that ignored, as a shell's background jobs are. */
    static boolean ignoresInterrupts() throws Exception {
        String mask = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("SigIgn:")).findFirst().get();
        return (Long.parseUnsignedLong(mask.substring(7).trim(), 16) & 2) != 0;
    }

    public static void main(String[] args) throws Exception {
        stops("exit", 3);
        stops("collect", 3);
        if (ignoresInterrupts()) {
            Machine.leaveOut("Ctrl-C", "this process ignores SIGINT");
        } else {
            stops("interrupt", 130);
        }
        for (String collector : new String[] {"-XX:+UseSerialGC", "-XX:+UseG1GC"}) {
            // On some JVMs a heap dump that meets a kernel warns, on standard output, that it skipped its collection.
            Launch launch = Launch.of(Busy.class).flags(collector, "-Xmx64m", "-Xlog:disable", "-XX:+DisplayVMOutputToStderr");
            for (Run run : launch.compareOnEachDevice()) {
                Items spin = run.site("spin").items();
                Check.equal(128L, spin.total(), "items counted");
                // A mirror could never see the store, so only a device that works in place may wait for it.
                if (run.device().equals("cpu")) Check.that(spin.device() + spin.resumed() > 64, "the kernel never ran: " + spin);
                Check.that(run.site("churn").items().device() > 400, run.device() + ": the kernel ran for one call at most");
                Check.that(run.report().getAsJsonObject("gate").get("collections").getAsLong() > 1, "no collection met the GC lock");
            }
        }
    }
}

/*
 * @test
 * @summary Recordings hold compilations, dispatches and resumed items; without one no class of JFR is loaded, or needed
 * @library /lib
 * @build sunda.test.*
 * @run main FlightRecorderTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

public class FlightRecorderTest {
    static class Program {
        static int quotient(int i) {
            try {
                return (int) Math.sqrt(i) / (i % 1000);
            } catch (ArithmeticException e) {
                return e.getMessage().length();
            }
        }

        static void streams() {
            System.out.println(IntStream.range(0, 5000).parallel().map(i -> quotient(i)).sum()); // site: quotients
        }

        public static void main(String[] arguments) {
            streams();
            System.out.println(IntStream.range(0, 9).parallel().map(i -> (int) (System.nanoTime() & 0)).sum()); // site: clock
        }
    }

    /** Records only the second of three calls. */
    static class LateRecording {
        public static void main(String[] arguments) throws Exception {
            Program.streams();
            try (Recording recording = new Recording()) {
                recording.disable("sunda.Deoptimization");
                recording.start();
                Program.streams();
                recording.stop();
                Program.streams();
                recording.dump(Path.of(arguments[0]));
            }
        }
    }

    private static List<RecordedEvent> events(Path recording, String name, String site) throws Exception {
        return RecordingFile.readAllEvents(recording).stream()
                .filter(event -> event.getEventType().getName().equals(name) && event.getString("site").equals(site)).toList();
    }

    private static RecordedEvent only(Path recording, String name, String site) throws Exception {
        List<RecordedEvent> events = events(recording, name, site);
        Check.equal(1, events.size(), name + " at " + site + " in " + events);
        Check.equal("cpu:mirrored", events.get(0).getString("device"), "device");
        return events.get(0);
    }

    private static Run offloaded(Launch launch) throws Exception {
        Run run = launch.on("cpu:mirrored");
        Check.equal("", run.output().assertSuccess().stderr(), "stderr");
        run.site("quotients").items().assertOffloaded();
        return run;
    }

    private static void fromTheStart(Path jdk) throws Exception {
        Path file = Files.createTempFile(Path.of(""), "start", ".jfr");
        Run run = offloaded(Launch.of(Program.class).jdk(jdk).flags("-XX:StartFlightRecording=filename=" + file, "-Xcheck:jni"));
        Check.that(!run.output().stdout().contains("WARNING"), run.output().stdout());
        String site = run.site("quotients").name();

        RecordedEvent compilation = only(file, "sunda.Compilation", site);
        Check.that(compilation.getString("declined").isEmpty() && compilation.getDuration().toNanos() > 0, compilation.toString());
        Check.contains(only(file, "sunda.Compilation", run.site("clock").name()).getString("declined"), "System.nanoTime");

        RecordedEvent dispatch = only(file, "sunda.Dispatch", site);
        Check.equal(List.of(4995L, 5L, 0L),
                List.of(dispatch.getLong("itemsOnDevice"), dispatch.getLong("itemsResumed"), dispatch.getLong("itemsOnJvm")), "items");
        long kernel = dispatch.getDuration("kernelTime").toNanos();
        Check.that(kernel > 0 && kernel < dispatch.getDuration().toNanos(), dispatch.toString());
        Check.that(dispatch.getStackTrace().getFrames().stream().anyMatch(frame -> frame.getMethod().getName().equals("streams")),
                dispatch.toString());

        RecordedEvent exit = only(file, "sunda.Deoptimization", site);
        Check.equal("5 zero", exit.getLong("items") + " " + exit.getString("reason"), "exit");
        Check.equal(run.site("quotients").json().getAsJsonArray("exits").get(0).getAsJsonObject().get("line").getAsString(),
                exit.getString("line"), "line");
    }

    private static void startedLater() throws Exception {
        Path file = Files.createTempFile(Path.of(""), "late", ".jfr");
        String site = offloaded(Launch.of(LateRecording.class, file.toString())).site("quotients").name();
        Check.equal(4995L, only(file, "sunda.Dispatch", site).getLong("itemsOnDevice"), "items");
        Check.equal(List.of(), events(file, "sunda.Deoptimization", site), "disabled events");
    }

    private static void withoutRecording(Path jdk) throws Exception {
        String loaded = offloaded(Launch.of(Program.class).jdk(jdk).flags("-Xlog:class+load")).output().stdout();
        Check.contains(loaded, "sunda.runtime.TargetRunner");
        Check.equal(List.of(), loaded.lines().filter(line -> line.matches(".* (jdk\\.jfr|sunda\\.events)\\..*")).toList(), "loaded");
        offloaded(Launch.of(Program.class).jdk(jdk).flags("--limit-modules", "java.base"));
    }

    public static void main(String[] arguments) throws Exception {
        for (Path jdk : Machine.jdks()) {
            fromTheStart(jdk);
            withoutRecording(jdk);
        }
        startedLater();
    }
}

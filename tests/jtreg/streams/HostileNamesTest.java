/*
 * @test
 * @summary Markup and control characters in class names and exception messages stay text in the page, the JSON and the trace
 * @library /lib
 * @build sunda.test.*
 * @run main HostileNamesTest
 */

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

public class HostileNamesTest {
    /** As long as the names that they replace in the class files. */
    private static final String CLASS = "<img src=x onerror=\"a\">&\n'";
    private static final String SOURCE = "</summary><script>\u001b\"\\";
    private static final String MESSAGE = "</div><script>alert(\"&\")</script>";

    @SuppressWarnings("serial")
    public static class Disguised extends RuntimeException implements Runnable {
        @Override
        public void run() {
            try {
                IntStream.range(0, 3000).parallel().forEach(i -> {
                    if (i == 7) throw new Disguised();
                });
            } catch (Disguised e) {
                System.out.println("caught");
            }
        }
    }

    /** Sunda reads this class's methods for the sake of the annotation that it mentions, and the loader then throws. */
    public static class Annotated implements Runnable {
        static final String MENTION = "Lsunda/Offload;";

        void take(Absent absent) {}

        @Override
        public void run() {
            System.out.println(IntStream.range(0, 3000).parallel().map(i -> i + 1).sum());
        }
    }

    public static class Absent {}

    static class Program extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith("Absent")) throw new IllegalStateException(MESSAGE);
            return super.loadClass(name, resolve);
        }

        void run(String name) throws Exception {
            String text = new String(getResourceAsStream(name + ".class").readAllBytes(), StandardCharsets.ISO_8859_1);
            byte[] bytes = text.replace("HostileNamesTest$Disguised", CLASS).replace("HostileNamesTest.java", SOURCE)
                    .getBytes(StandardCharsets.ISO_8859_1);
            ((Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance()).run();
        }

        public static void main(String[] arguments) throws Exception {
            new Program().run("HostileNamesTest$Disguised");
            new Program().run("HostileNamesTest$Annotated");
        }
    }

    private static String escaped(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }

    public static void main(String[] arguments) throws Exception {
        Run run = Launch.of(Program.class).switches("+TraceGPUOffload").compareOn("cpu");
        Check.contains(run.sites().get(0).name(), SOURCE);
        run.sites().get(0).items().assertOffloaded();
        Check.equal(CLASS, run.sites().get(0).json().getAsJsonArray("thrown").get(0).getAsJsonObject().get("exception").getAsString(),
                "exception");
        Check.contains(run.sites().get(1).declined(), MESSAGE);
        String trace = run.output().stderr();
        Check.that(trace.lines().allMatch(line -> line.startsWith("[sunda] ")) && trace.contains("<script>\\x1b"), trace);

        Launch.of(Program.class).switches("GPUOffloadReport=page.html").on("cpu").output().assertSuccess();
        String page = Files.readString(Path.of("page.html"));
        for (String text : new String[] {CLASS, SOURCE, MESSAGE}) Check.contains(page, escaped(text));
        Check.that(!page.contains("<script") && !page.contains("<img"), page);
    }
}

/*
 * @test
 * @summary A resumed item's exception has the stock JVM's class, message and frames, on every JDK
 * @library /lib
 * @build sunda.test.*
 * @run main ExceptionTest
 */
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;
import sunda.test.Site;

public class ExceptionTest {
    static class Program {
        private static final int N = 3000;
        private static final int BAD = 1234;
        private static final int[] VISITS = new int[N];

        record Result(int value, String[] notes) {}

        /** The frames above the stream's own. The pool may wrap an exception that crosses threads in a copy of it. */
        static void describe(Throwable thrown) {
            Throwable e = thrown.getCause() != null && thrown.getCause().getClass() == thrown.getClass() ? thrown.getCause() : thrown;
            System.out.println(e);
            Arrays.stream(e.getStackTrace()).takeWhile(frame -> !frame.getClassName().matches("(java.util.stream|sunda.runtime)\\..*"))
                    .forEach(frame -> System.out.println("  at " + frame));
            if (e.getCause() != null) describe(e.getCause());
        }

        static void fails(Runnable stream) {
            VISITS[BAD] = 0;
            try {
                stream.run();
            } catch (Throwable e) {
                describe(e);
            }
            System.out.println("visits: " + VISITS[BAD]);
        }

        static IntStream items() {
            return IntStream.range(0, N).parallel();
        }

        static int visit(int i) {
            VISITS[i]++;
            return i == BAD ? 1 : 0;
        }

        static int descend(int i, int depth) {
            return depth == 0 ? 1 / (1 - visit(i)) : 1 + descend(i, depth - 1);
        }

        static int wrap(int[][] rows, int i) {
            try {
                return rows[visit(i)][0];
            } catch (NullPointerException e) {
                throw new IllegalStateException("row of " + i,
                        e);
            }
        }

        @SuppressWarnings("unchecked")
        static <T extends Throwable> void sneak(Throwable e) throws T {
            throw (T) e;
        }

        public static void main(String[] args) {
            int[][] rows = {{1}, null};
            String[] texts = {"text", null};
            Object[] mixed = {"text", 1};
            List<Integer> list = new ArrayList<>(List.of(1));
            ToIntFunction<String> length = String::length;
            fails(() -> items().forEach(i -> wrap(rows, i)));
            fails(() -> items().map(i -> descend(i, 3 + i % 3)).sum());
            fails(() -> items().mapToObj(i -> new Result(rows[visit(i)].length, texts)).toList());
            fails(() -> items().map(i -> length.applyAsInt(texts[visit(i)])).sum());
            fails(() -> items().map(i -> ((String) mixed[visit(i)]).length()).sum());
            fails(() -> items().map(i -> list.get(visit(i))).sum());
            fails(() -> items().map(i -> new int[-visit(i)].length).sum());
            fails(() -> items().map(i -> Math.addExact(Integer.MAX_VALUE, visit(i))).sum());
            fails(() -> items().map(i -> "x".charAt(visit(i))).sum());
            fails(() -> items().forEach(i -> System.arraycopy(rows[0], visit(i), new int[1], 0, 1)));
            fails(() -> items().forEach(i -> {
                Object[] narrow = new String[1];
                narrow[0] = mixed[visit(i)];
            }));
            fails(() -> items().forEach(i -> {
                if (visit(i) == 1) sneak(new Exception("checked"));
            }));
        }
    }

    public static void main(String[] args) throws Exception {
        for (Path jdk : Machine.jdks()) {
            Run run = Launch.of(Program.class).jdk(jdk).compareOn(jdk.equals(Machine.jdk()) ? "cpu:mirrored" : "cpu");
            Check.equal(12, run.sites().size(), "sites");
            for (Site site : run.sites()) site.items().assertSomeResumed();
        }
    }
}

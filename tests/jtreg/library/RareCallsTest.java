/*
 * @test
 * @summary A kernel starts without the JDK's code for rare cases, and gets it once items meet them
 * @library /lib
 * @build sunda.test.* Rows
 * @run main RareCallsTest
 */
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Machine;
import sunda.test.Run;

public class RareCallsTest {
    static class Program {
        static final String[] WORDS = {"parallel", "\u00e9t\u00e9", "stream"};
        static final Object[] NUMBERS = {1, 2, null, 4, "five"};

        /** With a step of 1024 all keys are in one bucket. */
        static int table(int i, int step) {
            Map<Integer, Integer> counts = new HashMap<>();
            for (int k = 0; k < 14; k++) counts.merge((k * 5 + i) % 13 * step, k, Integer::sum);
            int hash = 0;
            for (int value : counts.values()) hash = 31 * hash + value;
            return hash;
        }

        /** The comparator never finds two equal, so the order of ties shows each step of the JDK's sort. */
        static int sort(int i, int length) {
            Integer[] values = new Integer[length];
            for (int k = 0; k < length; k++) values[k] = (k * 37 + i) % 101;
            Arrays.sort(values, (a, b) -> a / 3 < b / 3 ? -1 : 1);
            return values[length / 2] * 101 + values[1];
        }

        static long range(int i, long from) {
            return LongStream.rangeClosed(from, i).limit(5).sum();
        }

        static int copy(int i, int count) {
            List<Object[]> targets = new ArrayList<>();
            for (int k = 0; k <= i % 3; k++) targets.add(k == 0 ? new Integer[5] : new Number[5]);
            Object[] target = targets.get(i % 3);
            try {
                System.arraycopy(NUMBERS, 0, target, 0, count);
                return Arrays.copyOfRange(target, 1, 4).getClass() == target.getClass() ? (Integer) target[3] + i : -1;
            } catch (ArrayStoreException mismatch) {
                return mismatch.getMessage().hashCode() + (Integer) target[3];
            }
        }

        static IntStream few() {
            return IntStream.range(0, 3000).parallel();
        }

        /** The first kernel guesses the array's length. */
        static void arrays(int length) {
            Rows.show("arrays", few().map(i -> IntStream.range(0, length).map(k -> k + i).toArray()[length / 2])); // site: arrays
        }

        /** The first kernel knows only the first call's class of key. */
        static void keys(Object[] keys) {
            Rows.show("keys", few().map(i -> {
                Map<Object, Integer> counts = new HashMap<>(); // site: keys
                for (int k = 0; k < 3; k++) counts.merge(keys[(i + k) % keys.length], k, Integer::sum);
                return counts.size();
            }));
        }

        public static void main(String[] args) {
            keys(new Object[] {1, 2});
            keys(new Object[] {1L, 2, 3L});
            arrays(1);
            arrays(40);
            Rows.show("table", few().map(i -> table(i, 1))); // site: table
            Rows.show("sort", few().map(i -> sort(i, 5 + i % 27))); // site: sort
            Rows.show("text", few().mapToLong(i -> WORDS[i % 3].chars().distinct().count())); // site: text
            Rows.show("range", few().mapToLong(i -> range(i, i % 7))); // site: range
            if (args.length > 0) return;
            Rows.show("trees", few().map(i -> table(i, 1024))); // device
            Rows.show("merges", few().map(i -> sort(i, 33 + i % 5))); // device
            Rows.show("wide", few().map(i -> (WORDS[i % 3] + (char) (i + 200) + 'x').hashCode())); // device
            Rows.show("checked", few().map(i -> copy(i, 4))); // device
            Rows.show("mismatch", few().map(i -> copy(i, i % 100 == 0 ? 5 : 4))); // resumes
            Rows.show("huge", few().mapToLong(i -> range(i, i == 2000 ? Long.MIN_VALUE : 0))); // resumes
        }
    }

    public static void main(String[] args) throws Exception {
        Run usual = Launch.of(Program.class, "usual").switches("+TraceGPUOffload").compareOn("cpu:mirrored");
        for (String label : List.of("table", "sort", "text", "range", "arrays", "keys")) {
            usual.site(label).items().assertOffloaded();
            Pattern line = Pattern.compile(Pattern.quote(usual.site(label).name()) + ": compiled .* (\\d+) exits");
            List<MatchResult> kernels = line.matcher(usual.output().stderr()).results().toList();
            Check.equal(label.equals("arrays") || label.equals("keys") ? 2 : 1, kernels.size(), "the kernels of " + label);
            for (MatchResult kernel : kernels) Check.that(Integer.parseInt(kernel.group(1)) < 200, "a large kernel: " + kernel.group());
        }
        Run all = Launch.of(Program.class).compareOn("cpu:mirrored");
        Rows.check(Path.of(System.getProperty("test.file")), List.of(all), Machine.jdk());
    }
}

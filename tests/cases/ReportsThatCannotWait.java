// expect: any
// Items that could tell if their calls of a collection or a stream were made after them. Only the first leaf's items make any.
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IllegalFormatException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Consumer;
import java.util.stream.IntStream;

public class ReportsThatCannotWait {
    static final int N = 3000;

    static void readsTheMap() {
        Map<Integer, Integer> firsts = new ConcurrentHashMap<>(Map.of(-1, -1));
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int j = 0; j < 6; j++) {
                if (i < 1 && !firsts.containsKey(j % 2)) firsts.put(j % 2, j);
            }
        });
        System.out.println(new TreeMap<>(firsts));
    }

    static void readsTheListBehind() {
        List<Integer> plain = new ArrayList<>();
        List<Integer> sizes = Collections.synchronizedList(plain);
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int j = 0; j < 3; j++) {
                if (i < 4) sizes.add(plain.size());
            }
        });
        System.out.println(plain);
    }

    static void changesTheKey() {
        Set<List<Integer>> keys = ConcurrentHashMap.newKeySet();
        IntStream.range(0, N).parallel().forEach(i -> {
            List<Integer> key = new ArrayList<>();
            for (int j = 0; j < 3; j++) {
                key.add(j);
                if (i == 0) keys.add(key);
            }
        });
        System.out.println(keys.size());
    }

    static void changesWhatItPrinted() {
        IntStream.range(0, N).parallel().forEach(i -> {
            StringBuilder text = new StringBuilder("before");
            Object[] values = {i};
            System.out.print("");
            if (i == 0) System.out.println(text);
            if (i == 1) System.out.printf("%d%n", values);
            text.append(" after");
            values[0] = -1;
        });
    }

    static void catchesWhatItThrows() {
        List<Integer> fixed = Collections.synchronizedList(List.of());
        System.out.println(IntStream.range(0, N).parallel().map(i -> {
            int refused = 0;
            for (int j = 0; j < 3; j++) {
                try {
                    if (i < 4) fixed.add(j);
                } catch (UnsupportedOperationException expected) {
                    refused++;
                }
            }
            return refused;
        }).sum());
    }

    static void callsCodeOfTheProgram() {
        int[] steps = new int[N];
        List<Integer> noted = Collections.synchronizedList(new ArrayList<>() {
            @Override
            public boolean add(Integer item) {
                return super.add(steps[item]);
            }
        });
        report(noted, steps);
        Set<Integer> ranked = new ConcurrentSkipListSet<>(Comparator.comparingInt(item -> steps[item]));
        report(ranked, steps);
        System.out.println(noted + " " + ranked);

        StringBuilder log = new StringBuilder();
        PrintStream out = new PrintStream(new OutputStream() {
            @Override
            public void write(int letter) {
                log.append(steps[0]).append((char) letter);
            }
        });
        IntStream.range(0, N).parallel().forEach(i -> {
            out.print(i == 0 ? "x" : "");
            steps[i] = Integer.bitCount(i) - 7;
        });
        System.out.println(log);
    }

    static void report(Collection<Integer> reports, int[] steps) {
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int j = 0; j < 3; j++) {
                if (i < 3) reports.add(i);
                steps[i] += 1 + j * (2 - i);
            }
        });
    }

    static void isRefused(Consumer<int[]> stream) {
        int[] steps = new int[N];
        try {
            stream.accept(steps);
        } catch (UnsupportedOperationException | IllegalFormatException expected) {
            System.out.println(steps[0]);
        }
    }

    static void printsAmiss(int[] steps) {
        PrintStream out = new PrintStream(new ByteArrayOutputStream());
        IntStream.range(0, N).parallel().forEach(i -> {
            out.printf(i == 0 ? "%d" : "%f", 1.5);
            steps[i] = Integer.bitCount(i) - 7;
        });
    }

    static void searches() {
        List<Integer> seen = Collections.synchronizedList(new ArrayList<>());
        boolean isFound = IntStream.range(0, N).parallel().anyMatch(i -> {
            for (int j = 0; j < 2; j++) {
                if (i < 8) seen.add(i);
            }
            return i == 3;
        });
        System.out.println(isFound + " " + seen);
    }

    public static void main(String[] args) {
        readsTheMap();
        readsTheListBehind();
        changesTheKey();
        changesWhatItPrinted();
        catchesWhatItThrows();
        callsCodeOfTheProgram();
        isRefused(steps -> report(Collections.synchronizedList(Arrays.asList(1)), steps));
        isRefused(steps -> report(new ConcurrentHashMap<Integer, Integer>().keySet(), steps));
        isRefused(ReportsThatCannotWait::printsAmiss);
        searches();
    }
}

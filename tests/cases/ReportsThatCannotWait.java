// expect: any
// Items that could tell if their calls of a collection or a stream were made after them. Only the first leaf's items make any.
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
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
        searches();
    }
}

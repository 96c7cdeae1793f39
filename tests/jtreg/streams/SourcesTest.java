import java.util.AbstractCollection;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.Vector;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import sunda.test.Check;
import sunda.test.Launch;
import sunda.test.Run;

/*
 * @test
 * @summary Every kind of source gives its own elements, once and in order, and keeps its own rules.
 * @library /lib
 * @build sunda.test.*
 * @run main SourcesTest
 */
public class SourcesTest {
    static final int N = 5000;

    static class Program {
        record Cell(int value) { }

        static final class Squares extends AbstractList<Cell> implements RandomAccess {
            @Override
            public Cell get(int index) {
                return new Cell(index * index);
            }

            @Override
            public int size() {
                return N;
            }
        }

        /** As libraries have them. It splits unevenly, and its last part is empty. */
        static final class Numbers extends AbstractCollection<Integer> {
            final class Part implements Spliterator.OfInt {
                int from;
                final int to;

                Part(int from, int to) {
                    this.from = from;
                    this.to = to;
                }

                @Override
                public OfInt trySplit() {
                    return to - from < 3 ? null : new Part(from, from += (to - from) / 3);
                }

                @Override
                public boolean tryAdvance(IntConsumer action) {
                    if (from >= Math.min(to, N)) return false;
                    action.accept(from * from++);
                    return true;
                }

                @Override
                public long estimateSize() {
                    return to - from;
                }

                @Override
                public int characteristics() {
                    return ORDERED;
                }
            }

            @Override
            public Spliterator.OfInt spliterator() {
                return new Part(0, 2 * N);
            }

            @Override
            public Iterator<Integer> iterator() {
                return Spliterators.iterator(spliterator());
            }

            @Override
            public int size() {
                return N;
            }
        }

        static void ints(IntStream source) {
            System.out.println(Arrays.hashCode(source.parallel().map(i -> i ^ 3).toArray())); // site: ints
        }

        static void longs(LongStream source) {
            System.out.println(Arrays.hashCode(source.parallel().map(i -> i / 3).toArray())); // site: longs
        }

        static void cells(Stream<Cell> source) {
            System.out.println(Arrays.hashCode(source.parallel().mapToInt(cell -> cell.value + 1).toArray())); // site: cells
        }

        static void primitives() {
            ints(IntStream.range(-7, N - 7));
            ints(IntStream.range(Integer.MIN_VALUE, Integer.MIN_VALUE + N));
            ints(IntStream.rangeClosed(Integer.MAX_VALUE - N + 1, Integer.MAX_VALUE));
            ints(Arrays.stream(IntStream.range(0, 2 * N).toArray(), 9, N + 9));
            Spliterator.OfInt begun = IntStream.rangeClosed(0, N).spliterator();
            begun.tryAdvance((int first) -> System.out.println(first));
            ints(StreamSupport.intStream(begun, true));
            System.out.println(begun.tryAdvance((int left) -> System.out.println(left)));

            IntStream squares = StreamSupport.intStream(new Numbers().spliterator(), true);
            System.out.println(squares.mapToDouble(i -> 1.0 / (i + 1)).sum()); // site: numbers
            System.out.println(new Numbers().parallelStream().map(i -> i / 7.0).reduce(0.0, Double::sum)); // site: boxes

            longs(LongStream.range(Long.MIN_VALUE, Long.MIN_VALUE + N));
            longs(LongStream.rangeClosed(Long.MAX_VALUE - N + 1, Long.MAX_VALUE));
            longs(Arrays.stream(LongStream.range(0, 2 * N).toArray(), N, 2 * N));
            double[] halves = IntStream.range(0, N).mapToDouble(i -> i / 2.0).toArray();
            System.out.println(Arrays.stream(halves).parallel().map(x -> x * 3).sum()); // site: doubles
        }

        static void objects(Cell[] all) {
            Cell[] some = Arrays.copyOf(all, N);
            cells(Arrays.stream(all, 3, N + 3));
            cells(Arrays.asList(some).stream());
            cells(List.of(some).stream());
            cells(new ArrayList<>(List.of(all)).subList(5, N + 5).stream());
            cells(new Vector<>(List.of(some)).stream());
            cells(new CopyOnWriteArrayList<>(some).stream());
            cells(new Squares().stream());

            List<Cell> growing = new ArrayList<>();
            Stream<Cell> late = growing.stream();
            growing.addAll(List.of(some));
            cells(late);

            Spliterator<Cell> secondHalf = new ArrayList<>(List.of(all)).spliterator();
            secondHalf.trySplit();
            cells(StreamSupport.stream(secondHalf, true));

            System.out.println(new HashSet<>(List.of(some)).parallelStream().mapToInt(cell -> cell.value).sum()); // site: set
            Map<Integer, Cell> map = new HashMap<>();
            for (Cell cell : some) map.put(cell.value, cell);
            for (Map<Integer, Cell> view : List.of(Collections.unmodifiableMap(map), new ConcurrentSkipListMap<>(map))) {
                System.out.println(view.entrySet().parallelStream().mapToDouble(e -> 1.0 / (e.getKey() + 1)).sum()); // site: maps
            }
            Spliterator<Cell> unsized = Spliterators.spliteratorUnknownSize(List.of(some).iterator(), 0);
            System.out.println(StreamSupport.stream(unsized, true).mapToInt(cell -> cell.value).sum()); // site: iterator
        }

        static void modify(List<Cell> list) {
            try {
                list.parallelStream().forEach(cell -> {
                    if (cell.value == 77) list.add(cell); // site: modified
                });
                System.out.println("not noticed");
            } catch (ConcurrentModificationException e) {
                System.out.println("noticed");
            }
        }

        public static void main(String[] args) {
            primitives();
            Cell[] all = IntStream.range(0, 2 * N).mapToObj(Cell::new).toArray(Cell[]::new);
            objects(all);
            modify(new ArrayList<>(List.of(all)));
        }
    }

    public static void main(String[] args) throws Exception {
        for (Run run : Launch.of(Program.class).compareOnEachDevice()) {
            run.site("ints").items().assertExactly(5 * N, 0, 0);
            run.site("longs").items().assertExactly(3 * N, 0, 0);
            run.site("doubles").items().assertExactly(N, 0, 0);
            run.site("cells").items().assertExactly(9 * N, 0, 0);
            Check.equal(9L, run.site("cells").calls(), "calls");
            run.site("set").items().assertExactly(N, 0, 0);
            run.site("numbers").items().assertExactly(N, 0, 0);
            run.site("maps").items().assertExactly(2 * N, 0, 0);
            run.site("boxes").items().assertExactly(N, 0, 0);
            Check.contains(run.site("iterator").declined(), "IteratorSpliterator");
            run.site("modified").items().assertOffloaded();
            Check.equal(10, run.sites().size(), "sites, of which sequential streams have none");
        }
    }
}

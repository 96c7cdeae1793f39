package java.util.stream;

import java.util.function.BiConsumer;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import sunda.runtime.Fields;

/** The step of a sum, an average or statistics. A copy of the JDK's own accumulator adds the terms, with a function that reads them. */
abstract class SundaTerm extends SundaStep {
    final SundaTotals totals;
    private final Object accumulator;

    SundaTerm(Place place, Object accumulator) {
        totals = place.totals();
        this.accumulator = accumulator;
    }

    /** An integer, or the bits of a double. */
    abstract long wordAt(int place);

    @Override
    final Reader reader(int items) {
        return new Adding();
    }

    private final class Adding extends Reader implements ToIntFunction<Object>, ToLongFunction<Object>, ToDoubleFunction<Object> {
        private final BiConsumer<Object, Object> adder = Fields.lambdaLike(accumulator, this);
        private long word;

        @Override
        void add(Object container, int place, int group) {
            word = wordAt(place);
            adder.accept(container, null);
        }

        @Override
        public int applyAsInt(Object nothing) {
            return (int) word;
        }

        @Override
        public long applyAsLong(Object nothing) {
            return word;
        }

        @Override
        public double applyAsDouble(Object nothing) {
            return SundaFold.real(word);
        }
    }

    static final class OfInt extends SundaTerm {
        private final ToIntFunction<Object> function;
        private final int[] terms;

        OfInt(Place place, Object accumulator, ToIntFunction<Object> function) {
            super(place, accumulator);
            this.function = function;
            terms = place.room().column(int[].class);
        }

        @Override
        void store(Object element, int group) {
            int term = function.applyAsInt(element);
            if (SundaTotals.areOn(totals)) {
                totals.add(group, term);
            } else {
                terms[place()] = term;
            }
        }

        @Override
        long wordAt(int place) {
            return terms[place];
        }
    }

    static final class OfLong extends SundaTerm {
        private final ToLongFunction<Object> function;
        private final long[] terms;

        OfLong(Place place, Object accumulator, ToLongFunction<Object> function) {
            super(place, accumulator);
            this.function = function;
            terms = place.room().column(long[].class);
        }

        @Override
        void store(Object element, int group) {
            long term = function.applyAsLong(element);
            if (SundaTotals.areOn(totals)) {
                totals.add(group, term);
            } else {
                terms[place()] = term;
            }
        }

        @Override
        long wordAt(int place) {
            return terms[place];
        }
    }

    static final class OfDouble extends SundaTerm {
        private final ToDoubleFunction<Object> function;
        private final double[] terms;

        OfDouble(Place place, Object accumulator, ToDoubleFunction<Object> function) {
            super(place, accumulator);
            this.function = function;
            terms = place.room().column(double[].class);
        }

        @Override
        void store(Object element, int group) {
            terms[place()] = function.applyAsDouble(element);
        }

        @Override
        long wordAt(int place) {
            return SundaFold.bits(terms[place]);
        }
    }

    /** Its term is always one, and needs no column. */
    static final class Counting extends SundaStep {
        private final SundaTotals totals;

        Counting(Place place) {
            totals = place.totals();
        }

        @Override
        void store(Object element, int group) {
            if (SundaTotals.areOn(totals)) {
                totals.add(group, 1);
            }
        }

        @Override
        Reader reader(int items) {
            return new Reader() {
                @Override
                void add(Object container, int place, int group) {
                    ((long[]) container)[0]++;
                }
            };
        }
    }
}

package sunda.substitutes;

/**
 * What bytecode lacks for a translation of machine code. The compiler knows each method by name, and needs no branch
 * or check for it. A condition is 1 or 0.
 */
public interface Instructions {
    static int equal(int a, int b) {
        return a == b ? 1 : 0;
    }

    static int equal(long a, long b) {
        return a == b ? 1 : 0;
    }

    static int equal(double a, double b) {
        return a == b ? 1 : 0;
    }

    static int less(int a, int b) {
        return a < b ? 1 : 0;
    }

    static int less(long a, long b) {
        return a < b ? 1 : 0;
    }

    static int less(double a, double b) {
        return a < b ? 1 : 0;
    }

    static int below(int a, int b) {
        return less(a + Integer.MIN_VALUE, b + Integer.MIN_VALUE);
    }

    static int below(long a, long b) {
        return less(a + Long.MIN_VALUE, b + Long.MIN_VALUE);
    }

    static int select(int condition, int a, int b) {
        return condition != 0 ? a : b;
    }

    static long select(int condition, long a, long b) {
        return condition != 0 ? a : b;
    }

    /** The translator has proved that the index is within the table. */
    static int element(int[] table, int index) {
        return table[index];
    }

    static long element(long[] table, int index) {
        return table[index];
    }

    /** Like {@code equal}, but a kernel exits where it would give 0, until that has happened often. */
    static int expect(int condition, int expected) {
        return equal(condition, expected);
    }
}

// expect: offload
import java.util.stream.IntStream;

/** Loops of divisions and roots. Each item has exponents of its own, so that some are ordinary and some extreme. */
public class ExactDivisionsAndRoots {
    static final int TERMS = 64;

    static long mix(long z) {
        z = (z ^ (z >>> 30)) * 0xBF58476D1CE4E5B9L;
        z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
        return z ^ (z >>> 31);
    }

    /** Long runs of ones or of zeros are the hardest to round. */
    static long digits(long random, int style) {
        return (random | -(style & 1) << 3) & ~(-(style >> 1 & 1) << 3);
    }

    static long floats(int item) {
        int style = (int) mix(item);
        long hash = 0;
        for (int i = 0; i < TERMS; i++) {
            long random = mix((long) item * TERMS + i);
            float a = Float.intBitsToFloat((item & 0x1FF) << 23 | (int) digits(random, style) & 0x7FFFFF);
            float b = Float.intBitsToFloat(style & 0xFF800000 | (int) digits(random >> 32, style >> 2) & 0x7FFFFF);
            hash = hash * 31 + Float.hashCode(a / b) + 7L * Float.hashCode((float) Math.sqrt(Math.abs(a)));
        }
        return hash;
    }

    static long doubles(int item) {
        long style = mix(item);
        long hash = 0;
        for (int i = 0; i < TERMS; i++) {
            long random = mix((long) item * TERMS + i);
            double a = Double.longBitsToDouble((long) item << 52 | digits(random, (int) style) & (1L << 52) - 1);
            double b = Double.longBitsToDouble(style & -1L << 52 | digits(mix(random), (int) style >> 2) & (1L << 52) - 1);
            hash = hash * 31 + Double.hashCode(a / b) + 7L * Double.hashCode(Math.sqrt(Math.abs(a)));
        }
        return hash;
    }

    public static void main(String[] args) {
        int items = 100_000;
        System.out.println(IntStream.range(0, items).parallel().mapToLong(ExactDivisionsAndRoots::floats).sum());
        System.out.println(IntStream.range(0, items).parallel().mapToLong(ExactDivisionsAndRoots::doubles).sum());
    }
}

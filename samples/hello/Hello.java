import java.util.stream.IntStream;

/** Counts the primes below a limit. Nothing here knows of Sunda. */
public final class Hello {
    private Hello() {}

    private static boolean isPrime(int n) {
        for (int divisor = 2; divisor <= n / divisor; divisor++) {
            if (n % divisor == 0) return false;
        }
        return true;
    }

    public static void main(String[] arguments) {
        int limit = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 10_000_000;
        long primes = IntStream.range(2, limit).parallel().filter(n -> isPrime(n)).count();
        System.out.println(primes + " primes below " + limit);
    }
}

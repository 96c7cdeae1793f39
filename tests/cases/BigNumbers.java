// expect: offload
// BigInteger's arithmetic on operands with extreme digits, where long division must correct its guess; and BigDecimal's rounding.
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public class BigNumbers {
    static final int COUNT = 4000;

    static BigInteger draw(Random random) {
        BigInteger number = BigInteger.ZERO;
        for (int digits = random.nextInt(6); digits > 0; digits--) {
            int[] choices = {0, 1, -1, -2, 1 << 31, Integer.MAX_VALUE, random.nextInt(), random.nextInt() >>> random.nextInt(32)};
            number = number.shiftLeft(32).add(BigInteger.valueOf(Integer.toUnsignedLong(choices[random.nextInt(choices.length)])));
        }
        return random.nextBoolean() ? number : number.negate();
    }

    static void show(IntToLongFunction item) {
        System.out.println(Arrays.hashCode(IntStream.range(0, COUNT).parallel().mapToLong(item).toArray()));
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        BigInteger[] a = new BigInteger[COUNT + 1];
        BigInteger[] m = new BigInteger[COUNT];
        Arrays.setAll(a, i -> draw(random));
        Arrays.setAll(m, i -> draw(random).abs().max(BigInteger.ONE));
        show(i -> {
            BigInteger[] both = a[i].multiply(a[i + 1]).divideAndRemainder(m[i]);
            return both[0].toString().hashCode() + 31L * both[1].hashCode() + (both[1] == BigInteger.ZERO ? 7 : 0) + a[i].bitLength()
                    + 1000 * a[i].bitCount();
        });
        show(i -> a[i].modPow(m[COUNT - 1 - i].shiftRight(i % 150), m[i]).hashCode());
        show(i -> a[i].gcd(a[i + 1]).hashCode() + 31L * a[i].pow(i % 7).hashCode());
        BigDecimal rate = new BigDecimal("1.0375");
        show(i -> {
            BigDecimal price = BigDecimal.valueOf(i * 25L - 5000, i % 4).multiply(rate).setScale(2, RoundingMode.HALF_EVEN);
            return price.hashCode() + 31L * price.precision() + price.compareTo(rate);
        });
        BigDecimal[] fees = new BigDecimal[COUNT];
        Arrays.setAll(fees, i -> BigDecimal.valueOf(random.nextLong() >> (i % 500 == 0 ? 2 : 21), i % 700 == 0 ? 15 : i % 9 - 2));
        System.out.println(Arrays.stream(fees).parallel().reduce(new BigDecimal("0.5"), BigDecimal::add));
    }
}

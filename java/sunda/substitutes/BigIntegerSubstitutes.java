package sunda.substitutes;

import java.math.BigInteger;
import jdk.internal.misc.Unsafe;

/**
 * One short algorithm for each operation, where the JDK has several that take seconds to compile, and no store into a number's caches.
 * Zero is the shared constant, as in the JDK's results. Huge operands are left to its better algorithms.
 */
public final class BigIntegerSubstitutes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long MAGNITUDE = UNSAFE.objectFieldOffset(BigInteger.class, "mag");
    private static final long SIGNUM = UNSAFE.objectFieldOffset(BigInteger.class, "signum");
    private static final int MOST_DIGITS = 1024;
    private static final int BILLION = 1_000_000_000;
    private static final int ZEROS_OF_BILLION = 9;

    private BigIntegerSubstitutes() {
    }

    public static BigInteger multiply(BigInteger a, BigInteger b) {
        if (isHuge(a) || isHuge(b)) return a.multiply(b);
        int[] product = new int[lengthOf(a) + lengthOf(b)];
        Magnitudes.multiply(digitsOf(a, 0), lengthOf(a), digitsOf(b, 0), lengthOf(b), product);
        return numberOf(product, product.length, a.signum() * b.signum());
    }

    public static BigInteger divide(BigInteger a, BigInteger b) {
        if (b.signum() == 0 || isHuge(a) || isHuge(b)) return a.divide(b);
        int[] quotient = new int[lengthOf(a)];
        Magnitudes.divide(digitsOf(a, 1), lengthOf(a), digitsOf(b, 0), lengthOf(b), quotient);
        return numberOf(quotient, quotient.length, a.signum() * b.signum());
    }

    public static BigInteger remainder(BigInteger a, BigInteger b) {
        if (b.signum() == 0 || isHuge(a) || isHuge(b)) return a.remainder(b);
        int[] rest = digitsOf(a, 1);
        Magnitudes.divide(rest, lengthOf(a), digitsOf(b, 0), lengthOf(b), null);
        return numberOf(rest, lengthOf(a), a.signum());
    }

    public static BigInteger[] divideAndRemainder(BigInteger a, BigInteger b) {
        if (b.signum() == 0 || isHuge(a) || isHuge(b)) return a.divideAndRemainder(b);
        int[] rest = digitsOf(a, 1);
        int[] quotient = new int[lengthOf(a)];
        Magnitudes.divide(rest, lengthOf(a), digitsOf(b, 0), lengthOf(b), quotient);
        return new BigInteger[] {numberOf(quotient, quotient.length, a.signum() * b.signum()), numberOf(rest, lengthOf(a), a.signum())};
    }

    public static BigInteger gcd(BigInteger a, BigInteger b) {
        if (isHuge(a) || isHuge(b)) return a.gcd(b);
        if (a.signum() == 0 || b.signum() == 0) return (b.signum() == 0 ? a : b).abs();
        int[] larger = digitsOf(a, 1);
        int[] smaller = digitsOf(b, 1);
        int length = lengthOf(a);
        for (int smallerLength = lengthOf(b); smallerLength > 0;) {
            Magnitudes.divide(larger, length, smaller, smallerLength, null);
            int[] rest = larger;
            int restLength = Magnitudes.trimmed(rest, length);
            larger = smaller;
            length = smallerLength;
            smaller = rest;
            smallerLength = restLength;
        }
        return numberOf(larger, length, 1);
    }

    public static BigInteger pow(BigInteger base, int exponent) {
        long bits = (long) magBitLength(base) * exponent;
        if (exponent < 0 || bits > MOST_DIGITS * Integer.SIZE) return base.pow(exponent);
        if (exponent == 0 || magBitLength(base) == 1 && (base.signum() > 0 || (exponent & 1) == 0)) return BigInteger.ONE;
        if (exponent == 1 || base.signum() == 0) return base;
        int[] factor = digitsOf(base, 0);
        int[] power = new int[(int) (bits / Integer.SIZE) + 2];
        int[] next = new int[power.length];
        power[0] = 1;
        int length = 1;
        // Each bit of the exponent has a step that squares, and one that may multiply.
        for (int step = 2 * (Integer.SIZE - Integer.numberOfLeadingZeros(exponent)) - 1; step >= 0; step--) {
            boolean squares = (step & 1) != 0;
            if (squares || (exponent >> step / 2 & 1) != 0) {
                int otherLength = squares ? length : factor.length;
                Magnitudes.multiply(power, length, squares ? power : factor, otherLength, next);
                length = Magnitudes.trimmed(next, length + otherLength);
                int[] free = power;
                power = next;
                next = free;
            }
        }
        return numberOf(power, length, (exponent & 1) == 0 ? 1 : base.signum());
    }

    public static BigInteger modPow(BigInteger base, BigInteger exponent, BigInteger modulus) {
        if (modulus.signum() <= 0 || exponent.signum() < 0 || isHuge(base) || isHuge(modulus)) return base.modPow(exponent, modulus);
        boolean isOne = magBitLength(base) == 1 && (base.signum() > 0 || !isSet(exponent, 0));
        if (exponent.signum() == 0 || isOne) return magBitLength(modulus) == 1 ? BigInteger.ZERO : BigInteger.ONE;
        int length = lengthOf(modulus);
        int[] divisor = digitsOf(modulus, 0);
        boolean isOdd = (divisor[0] & 1) != 0;
        // Montgomery's form of the base has as many zeros below it as the modulus has digits.
        int zeros = isOdd ? length : 0;
        int[] factor = new int[length + lengthOf(base) + 1];
        copy(base, factor, zeros);
        Magnitudes.divide(factor, zeros + lengthOf(base), divisor, length, null);
        int[] power = power(factor, exponent, divisor, isOdd);
        BigInteger result = numberOf(power, length, 1);
        return base.signum() < 0 && isSet(exponent, 0) && result.signum() != 0 ? modulus.subtract(result) : result;
    }

    /** The last step multiplies by one, which ends Montgomery's form. */
    private static int[] power(int[] factor, BigInteger exponent, int[] modulus, boolean isOdd) {
        int length = modulus.length;
        int inverse = Magnitudes.negativeInverse(modulus[0]);
        int[] power = new int[length];
        int[] one = new int[length];
        int[] product = new int[2 * length + 1];
        for (int k = 0; k < length; k++) power[k] = factor[k];
        one[0] = 1;
        for (int step = 2 * magBitLength(exponent) - 3; step >= -1; step--) {
            boolean squares = step >= 0 && (step & 1) != 0;
            if (step < 0 || squares || isSet(exponent, step / 2)) {
                Magnitudes.multiply(power, length, squares ? power : step < 0 ? one : factor, length, product);
                if (isOdd) {
                    Magnitudes.reduce(product, modulus, length, inverse, power);
                } else {
                    Magnitudes.divide(product, 2 * length, modulus, length, null);
                    for (int k = 0; k < length; k++) power[k] = product[k];
                }
            }
        }
        return power;
    }

    public static String toString(BigInteger number) {
        if (isHuge(number)) return number.toString();
        if (number.signum() == 0) return "0";
        int[] digits = digitsOf(number, 0);
        byte[] text = new byte[(ZEROS_OF_BILLION + 1) * digits.length + 1];
        int at = text.length;
        for (int length = digits.length; length > 0;) {
            long rest = 0;
            for (int k = length - 1; k >= 0; k--) {
                rest = rest << Integer.SIZE | Integer.toUnsignedLong(digits[k]);
                digits[k] = (int) (rest / BILLION);
                rest %= BILLION;
            }
            length = Magnitudes.trimmed(digits, length);
            for (int k = 0; k < ZEROS_OF_BILLION && (length > 0 || rest > 0); k++, rest /= 10) text[--at] = (byte) ('0' + rest % 10);
        }
        if (number.signum() < 0) text[--at] = '-';
        return StringSubstitutes.ofAscii(text, at);
    }

    public static int bitLength(BigInteger number) {
        int bits = magBitLength(number);
        return number.signum() < 0 && getLowestSetBit(number) == bits - 1 ? bits - 1 : bits;
    }

    public static int bitCount(BigInteger number) {
        int count = 0;
        for (int digit : magnitudeOf(number)) count += Integer.bitCount(digit);
        return number.signum() < 0 ? count + getLowestSetBit(number) - 1 : count;
    }

    public static int getLowestSetBit(BigInteger number) {
        int[] magnitude = magnitudeOf(number);
        int zeros = firstNonzeroIntNum(number);
        return magnitude.length == 0 ? -1 : zeros * Integer.SIZE + Integer.numberOfTrailingZeros(magnitude[magnitude.length - 1 - zeros]);
    }

    public static int magBitLength(BigInteger number) {
        int[] magnitude = magnitudeOf(number);
        return magnitude.length == 0 ? 0 : magnitude.length * Integer.SIZE - Integer.numberOfLeadingZeros(magnitude[0]);
    }

    public static int firstNonzeroIntNum(BigInteger number) {
        int[] magnitude = magnitudeOf(number);
        int zeros = 0;
        while (zeros < magnitude.length && magnitude[magnitude.length - 1 - zeros] == 0) zeros++;
        return zeros;
    }

    /** The same, as JDK 25 names it. */
    public static int numberOfTrailingZeroInts(BigInteger number) {
        return firstNonzeroIntNum(number);
    }

    private static int[] magnitudeOf(BigInteger number) {
        return (int[]) UNSAFE.getReference(number, MAGNITUDE);
    }

    private static int lengthOf(BigInteger number) {
        return magnitudeOf(number).length;
    }

    private static boolean isHuge(BigInteger number) {
        return lengthOf(number) > MOST_DIGITS;
    }

    /** A bit of the magnitude. */
    private static boolean isSet(BigInteger number, int bit) {
        int[] magnitude = magnitudeOf(number);
        return bit / Integer.SIZE < magnitude.length && (magnitude[magnitude.length - 1 - bit / Integer.SIZE] >> bit & 1) != 0;
    }

    /** For {@link Magnitudes}, with so many zeros on top. */
    private static int[] digitsOf(BigInteger number, int zeros) {
        int[] digits = new int[lengthOf(number) + zeros];
        copy(number, digits, 0);
        return digits;
    }

    private static void copy(BigInteger number, int[] digits, int start) {
        int[] magnitude = magnitudeOf(number);
        for (int k = 0; k < magnitude.length; k++) digits[start + k] = magnitude[magnitude.length - 1 - k];
    }

    /** No public constructor takes digits, so a new number is given others. */
    private static BigInteger numberOf(int[] digits, int length, int sign) {
        int[] magnitude = new int[Magnitudes.trimmed(digits, length)];
        if (magnitude.length == 0) return BigInteger.ZERO;
        for (int k = 0; k < magnitude.length; k++) magnitude[k] = digits[magnitude.length - 1 - k];
        BigInteger number = BigInteger.ONE.negate();
        UNSAFE.putInt(number, SIGNUM, sign);
        UNSAFE.putReference(number, MAGNITUDE, magnitude);
        return number;
    }
}

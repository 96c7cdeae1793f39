package sunda.substitutes;

/** Schoolbook arithmetic on natural numbers, as arrays of 32-bit digits. The lowest digit comes first, unlike in a BigInteger. */
final class Magnitudes {
    private static final long MASK = 0xFFFF_FFFFL;

    private Magnitudes() {
    }

    /** The number of digits among the first {@code length}, without leading zeros. */
    static int trimmed(int[] a, int length) {
        int left = length;
        while (left > 0 && a[left - 1] == 0) left--;
        return left;
    }

    /** Fills the first {@code aLength + bLength} digits of {@code product}, which is neither factor. */
    static void multiply(int[] a, int aLength, int[] b, int bLength, int[] product) {
        for (int k = 0; k < bLength; k++) product[k] = 0;
        for (int i = 0; i < aLength; i++) {
            long carry = 0;
            for (int j = 0; j < bLength; j++) {
                carry += (a[i] & MASK) * (b[j] & MASK) + (product[i + j] & MASK);
                product[i + j] = (int) carry;
                carry >>>= Integer.SIZE;
            }
            product[i + bLength] = (int) carry;
        }
    }

    /**
     * Long division, which leaves the remainder in {@code a}. That has a zero beyond its {@code aLength} digits, and {@code b} has no
     * leading zero. Each digit is estimated from the top 64 and 32 bits, at most two too high, so neither number has to be shifted.
     *
     * @param quotient null, or room for {@code aLength} digits
     */
    static void divide(int[] a, int aLength, int[] b, int bLength, int[] quotient) {
        int shift = Integer.numberOfLeadingZeros(b[bLength - 1]);
        long divisor = shifted(b, bLength - 1, shift);
        for (int at = aLength - bLength; at >= 0; at--) {
            long top = shifted(a, at + bLength, shift) << Integer.SIZE | shifted(a, at + bLength - 1, shift);
            long digit = Math.min(divideUnsigned(top, divisor), MASK);
            long carry = 0;
            long borrow = 0;
            for (int j = 0; j <= bLength; j++) {
                carry += j < bLength ? digit * (b[j] & MASK) : 0;
                borrow += (a[at + j] & MASK) - (carry & MASK);
                a[at + j] = (int) borrow;
                borrow >>= Integer.SIZE;
                carry >>>= Integer.SIZE;
            }
            for (; borrow < 0; digit--) {
                carry = 0;
                for (int j = 0; j <= bLength; j++) {
                    carry += (a[at + j] & MASK) + (j < bLength ? b[j] & MASK : 0);
                    a[at + j] = (int) carry;
                    carry >>>= Integer.SIZE;
                }
                borrow += carry;
            }
            if (quotient != null) quotient[at] = (int) digit;
        }
    }

    /** A digit of the number shifted to the left by less than 32 bits. */
    private static long shifted(int[] a, int index, int shift) {
        long pair = (long) a[index] << Integer.SIZE | (index > 0 ? a[index - 1] & MASK : 0);
        return pair << shift >>> Integer.SIZE;
    }

    /** For a divisor of 32 bits. */
    private static long divideUnsigned(long dividend, long divisor) {
        long quotient = (dividend >>> 1) / divisor << 1;
        return dividend - quotient * divisor >= divisor ? quotient + 1 : quotient;
    }

    /** Minus the inverse of an odd digit, modulo 2^32, by Newton's iteration. */
    static int negativeInverse(int digit) {
        int inverse = digit;
        for (int bits = 3; bits < Integer.SIZE; bits *= 2) inverse *= 2 - digit * inverse;
        return -inverse;
    }

    /**
     * Montgomery's reduction of a product of two numbers below the odd {@code modulus}: divides it by 2^32 for each of that one's digits.
     * The product is spoilt.
     */
    static void reduce(int[] product, int[] modulus, int length, int negativeInverse, int[] result) {
        long overflow = 0;
        for (int i = 0; i < length; i++) {
            long factor = product[i] * negativeInverse & MASK;
            long carry = 0;
            for (int j = 0; j < length; j++) {
                carry += factor * (modulus[j] & MASK) + (product[i + j] & MASK);
                product[i + j] = (int) carry;
                carry >>>= Integer.SIZE;
            }
            overflow += carry + (product[i + length] & MASK);
            product[i + length] = (int) overflow;
            overflow >>>= Integer.SIZE;
        }
        long borrow = 0;
        for (int j = 0; j < length; j++) {
            borrow += (product[length + j] & MASK) - (modulus[j] & MASK);
            result[j] = (int) borrow;
            borrow >>= Integer.SIZE;
        }
        for (int j = 0; overflow + borrow < 0 && j < length; j++) result[j] = product[length + j];
    }
}
